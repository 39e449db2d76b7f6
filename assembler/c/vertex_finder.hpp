#pragma once

// Finds the classes that derive from Poplar's vertices, and describes their fields.

#include <memory>

#include "tilevm/isa/ipu/vertex.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace clang {
class ASTConsumer;
class CodeGenerator;
class Preprocessor;
}  // namespace clang

namespace tilevm {

struct FoundVertex {
  ipu::Vertex description;
  SourceLocation where;
  // The symbol of `compute`. Empty if the class is external, or another file defines the function.
  std::string compute;
  // Where the class that has `compute` lies in the state. Absent for a static function.
  std::optional<std::uint32_t> this_offset;
};

// Fills `found` at the end of the file, and has the generator emit each `compute`. Mistakes are reported as
// clang's own are.
std::unique_ptr<clang::ASTConsumer> make_vertex_finder(clang::Preprocessor& preprocessor,
                                                       clang::CodeGenerator& generator,
                                                       std::vector<FoundVertex>& found);

}  // namespace tilevm
