#pragma once

#include <string>

#include "tilevm/assembler/csl/ir/debug_nodes.hpp"
#include "tilevm/assembler/csl/ir/debug_variables.hpp"

namespace tilevm::csl {

class FunctionBuilder;

// The metadata from which LLVM writes DWARF. Each method returns a reference such as "!7".
class DebugMetadata {
 public:
  // `file` is the program's own.
  explicit DebugMetadata(const SourceFile& file);

  std::string subprogram(std::string_view name, const ast::Span& declared);
  std::string global_variable(const Object& object);
  // The call through which the builder's present function inlines another.
  std::string call_site(const FunctionBuilder& caller);
  // What `!llvm.loop` takes, for a loop with one property.
  std::string loop(std::string_view property);

  std::string text() const;

  DebugVariables variables;

 private:
  DebugNodes nodes_;
  std::string main_file_;
  std::string globals_;
};

}  // namespace tilevm::csl
