#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "tilevm/assembler/csl/values/value.hpp"

namespace tilevm::csl {

// Numbered nodes of LLVM's metadata, with those that describe files and types. Each method returns a
// reference such as "!7".
class DebugNodes {
 public:
  explicit DebugNodes(std::uint32_t first) : first_(first) {}

  std::uint32_t next_number() const { return first_ + static_cast<std::uint32_t>(nodes_.size()); }
  // A node without text is left for the caller to define.
  std::string add(std::string node);
  std::string file(const SourceFile& source);
  // The type must be a scalar, or exist at run time.
  std::string type(const Type& described);
  // The offset and the size are in bits.
  std::string member(std::string_view name, const std::string& type, std::uint32_t offset, std::uint32_t size,
                     bool is_bit_field = false);

  // A comptime number is described as 64 bits wide.
  static std::uint32_t size_of(const Type& type);

  std::string text() const;

 private:
  std::string describe(const Type& described);
  std::string describe_array(const Type& array);
  std::string members(const Type& container);

  std::uint32_t first_;
  std::vector<std::string> nodes_;
  std::unordered_map<const void*, std::string> made_;
};

// Appends to a list that is separated by commas.
void append_item(std::string& list, const std::string& item);

}  // namespace tilevm::csl
