#pragma once

// Declaring the variables and constants of a function or a comptime block.

#include "tilevm/assembler/csl/evaluate/context.hpp"

namespace tilevm::csl {

// Locals that are declared while a Scope lives end with it.
class Scope {
 public:
  explicit Scope(Context& context)
      : frame_(*context.frame),
        builder_(*context.builder),
        variables_(context.emitter.debug.variables),
        start_(frame_.scope_start, frame_.locals.size()),
        is_described_(frame_.is_scope_described, false),
        block_(builder_.lexical_block, builder_.lexical_block) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    frame_.locals.resize(frame_.scope_start);
    if (frame_.is_scope_described) variables_.end_block(builder_);
  }

 private:
  Frame& frame_;
  FunctionBuilder& builder_;
  DebugVariables& variables_;
  Restore<std::size_t> start_;
  Restore<bool> is_described_;
  Restore<std::uint32_t> block_;
};

// Adds a name to the innermost scope. For `is_constant`, see Local.
void declare(Context& context, const ast::Name& name, Reference reference, bool is_constant = false);
// Tell the debugger of a name that has just been declared, or of all the frame's names as parameters.
void describe_local(Context& context, const ast::Name& name);
void describe_parameters(Context& context);
Value declare_local(Context& context, const ast::Variable& node);
// The value of a variable that is declared without one.
Value initial_value(Context& context, const Type* type);
// What a variable's `align(n)` asks for, or 1.
std::uint32_t evaluate_alignment(Context& context, const ast::Attributes& attributes);

}  // namespace tilevm::csl
