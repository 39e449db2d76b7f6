#pragma once

// What the evaluator keeps for one function: its locals, and the jumps that have yet to be joined.

#include <vector>

#include "tilevm/assembler/csl/ir/function_builder.hpp"
#include "tilevm/assembler/csl/values/module.hpp"

namespace tilevm::csl {

// An expression before its value is read: a value, or a place that may be assigned or have its address taken.
struct Reference {
  // The value itself, or the place's address if `is_place`.
  Value value;
  const Type* type = nullptr;
  bool is_place = false;
  bool is_const = true;
  // For a field of a packed type: the whole that lies at the address, and the field's first bit.
  const Type* packed_in = nullptr;
  std::uint32_t bit_offset = 0;
};

// One way of reaching a point, such as a `break` or the end of a branch, with the value that it brings. Its
// block is left open, so that the value can be converted there once all the ways are known.
struct Arrival {
  BasicBlock block;
  Value value;
  ast::Span where;
};

using Arrivals = std::vector<Arrival>;

// A loop or a labelled block.
struct JumpTarget {
  std::string_view label;
  bool is_loop = false;
  // The type that a block's value will be coerced to, if that is known.
  const Type* hint = nullptr;
  JumpTarget* outer = nullptr;
  Arrivals breaks;
  Arrivals continues;
  // A property that the code generator is told of the loop, if it has one.
  std::string_view loop_property;
};

struct Local {
  ast::Name name;
  Reference reference;
  // A `const`, a parameter or a capture that needs memory of its own if its address is taken.
  bool is_constant = false;
};

// A function being run at comptime, inlined or generated; or a top-level declaration being evaluated.
struct Frame {
  Module* module = nullptr;
  std::vector<Local> locals;
  // Where the innermost block's locals begin.
  std::size_t scope_start = 0;
  // Whether the debugger has been told of the innermost block.
  bool is_scope_described = false;
  JumpTarget* target = nullptr;
  // Null outside a function.
  const Type* result = nullptr;
  Arrivals returns;
  // How many `break`, `continue` and `return` statements have been evaluated.
  std::uint64_t jumps = 0;
};

}  // namespace tilevm::csl
