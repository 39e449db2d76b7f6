#pragma once

// Writes a function's LLVM IR as text, while the evaluator walks its body.

#include <map>
#include <string>
#include <vector>

#include "tilevm/assembler/csl/values/value.hpp"

namespace tilevm::csl {

enum class BasicBlock : std::uint32_t {};

inline std::string name_of(Register value) {
  return "%v" + std::to_string(static_cast<std::uint32_t>(value));
}
inline std::string label_of(BasicBlock block) {
  return "label %b" + std::to_string(static_cast<std::uint32_t>(block));
}

// The body of one function in LLVM IR. A block may be left open and continued later, which is how the ends of
// an `if` get their conversions once the type of the whole is known.
class FunctionBuilder {
 public:
  // Each instruction is attributed to what `here` holds at that moment. Without a scope, nothing of the body
  // will be kept.
  FunctionBuilder(const ast::Span& here, std::string debug_scope)
      : scope(std::move(debug_scope)), here_(here), blocks_(1) {}

  bool is_discarded() const { return scope.empty(); }

  // Appends an instruction without a result. `compute` appends one with a result, and returns its register.
  template <class... Args>
  void perform(fmt::format_string<Args...> instruction, Args&&... args) {
    append("", instruction, fmt::make_format_args(args...));
  }

  template <class... Args>
  Register compute(fmt::format_string<Args...> instruction, Args&&... args) {
    const Register result = new_register();
    append(name_of(result) + " = ", instruction, fmt::make_format_args(args...));
    return result;
  }

  Register new_register() { return static_cast<Register>(registers_++); }
  // The address of a new place on the stack.
  Register allocate(std::uint32_t size, std::uint32_t alignment);

  BasicBlock new_block();
  BasicBlock current() const { return current_; }
  void enter(BasicBlock block) { current_ = block; }
  void jump(BasicBlock block) { perform("br {}", label_of(block)); }
  void jump_back(BasicBlock head, std::string_view loop) {
    perform("br {}, !llvm.loop {}", label_of(head), loop);
  }

  // Tells LLVM where a variable is from the next instruction on. `start` is a debug record without its last
  // operand, which is the location.
  void record(const std::string& start);
  std::uint32_t instruction_count() const { return instructions_; }

  // The present place as metadata. It must end its line.
  std::string location() const;
  std::string subprogram() const { return scope.substr(0, scope.find(',')); }
  std::string innermost_scope() const;

  std::string body() const;

  // A subprogram, followed by ", inlinedAt: " and a call site if it is inlined.
  std::string scope;
  // The number of the innermost lexical block's node within that subprogram, or 0.
  std::uint32_t lexical_block = 0;

 private:
  void append(const std::string& result, fmt::string_view instruction, fmt::format_args args);
  std::string start_of_location() const;
  std::string scope_with_block() const;

  const ast::Span& here_;
  std::string allocations_;
  std::vector<std::string> blocks_;
  // Debug records that wait for their block's next instruction.
  std::map<BasicBlock, std::string> records_;
  BasicBlock current_{};
  std::uint32_t registers_ = 0;
  std::uint32_t instructions_ = 0;
};

}  // namespace tilevm::csl
