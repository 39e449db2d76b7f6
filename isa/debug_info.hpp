#pragma once

#include <memory>
#include <optional>

#include "tilevm/isa/element_type.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// Whether a source file is a device header or library, whose lines mean little to a user.
bool is_device_library(const std::string& file);

// Where this installation has a device library's source, which may have been compiled in another. Other paths
// stay.
std::string installed_path(const std::string& path);

// A path from line information, made relative when it lies below the working folder, as users write it.
std::string shown_path(const std::string& file);

// A scalar, an array of its one part, or a structure of its parts.
struct DataType {
  std::uint32_t size = 0;
  std::optional<ElementType> scalar;
  std::vector<DataType> parts;
  bool is_array = false;
  // The name and offset of a structure's member.
  std::string name;
  std::uint32_t offset = 0;
};

// A call whose function's code the compiler has put in its place.
struct InlinedCall {
  std::string function;
  SourceLocation where;
  // The code address at which this copy begins.
  std::uint32_t entry = 0;
  // The function is one of a device library's.
  bool calls_library = false;
  // The file that defines the function.
  std::string file;
};

// A program's DWARF. Opening it takes a millisecond or so: do that on a fault or for an observer, not for
// each run.
class DebugInfo {
 public:
  explicit DebugInfo(const Program& program);
  DebugInfo(DebugInfo&&) noexcept;
  ~DebugInfo();

  // The user's line behind an instruction: code inlined from our device headers counts as the line that
  // called it. Without line information the location is empty.
  SourceLocation source_of(std::uint32_t code_address) const;
  // The inlined calls that an instruction is within, outermost first. As above, our device headers' functions
  // count as their caller.
  std::vector<InlinedCall> inlined_calls(std::uint32_t code_address) const;
  // The names of the device libraries' functions that have been inlined at an instruction.
  std::vector<std::string> inlined_library_functions(std::uint32_t code_address) const;

  std::optional<DataType> type_of(const Symbol& variable) const;

 private:
  struct Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace tilevm
