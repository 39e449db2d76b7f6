#include "tilevm/assembler/csl/ir/function_builder.hpp"

#include "tilevm/assembler/csl/ir/debug_notes.hpp"
#include "tilevm/assembler/csl/ir/program.hpp"

namespace tilevm::csl {

void FunctionBuilder::append(const std::string& result, fmt::string_view instruction, fmt::format_args args) {
  if (is_discarded()) return;
  std::string& block = blocks_[static_cast<std::size_t>(current_)];
  if (const auto waiting = records_.extract(current_)) block += as_note(waiting.mapped());
  block += "  " + result + fmt::vformat(instruction, args) + ", !dbg " + location() + '\n';
  ++instructions_;
}

void FunctionBuilder::record(const std::string& start) {
  records_[current_] += fmt::format("    {}, {}{}))\n", start, start_of_location(), scope_with_block());
}

std::string FunctionBuilder::innermost_scope() const {
  return lexical_block == 0 ? subprogram() : fmt::format("!{}", lexical_block);
}

std::string FunctionBuilder::scope_with_block() const {
  return innermost_scope() + scope.substr(std::min(scope.find(','), scope.size()));
}

std::string FunctionBuilder::start_of_location() const {
  // LLVM keeps a column in 16 bits, and 0 stands for an unknown one.
  const SourceLocation place = ast::locate(here_);
  return fmt::format("!DILocation(line: {}, column: {}, scope: ", place.line,
                     place.column > 0xffff ? 0 : place.column);
}

// The lexical block is a note, which turns the scope without it into a comment.
std::string FunctionBuilder::location() const {
  return start_of_location() + (lexical_block == 0 ? "" : as_note(scope_with_block() + ") ; ")) + scope + ')';
}

Register FunctionBuilder::allocate(std::uint32_t size, std::uint32_t alignment) {
  const Register address = new_register();
  allocations_ += fmt::format("  {} = alloca [{} x i8], align {}\n", name_of(address), size, alignment);
  if (size <= largest_analysable_object) return address;
  // An empty instruction hides from LLVM which object the address belongs to.
  const Register opaque = new_register();
  allocations_ +=
      fmt::format("  {} = call ptr asm \"\", \"=r,0\"(ptr {})\n", name_of(opaque), name_of(address));
  return opaque;
}

BasicBlock FunctionBuilder::new_block() {
  blocks_.emplace_back();
  return static_cast<BasicBlock>(blocks_.size() - 1);
}

std::string FunctionBuilder::body() const {
  std::string text = "{\n";
  for (std::size_t i = 0; i < blocks_.size(); ++i)
    text += fmt::format("b{}:\n{}{}", i, i == 0 ? allocations_ : "",
                        blocks_[i].empty() ? "  unreachable\n" : blocks_[i]);
  return text + "}\n";
}

}  // namespace tilevm::csl
