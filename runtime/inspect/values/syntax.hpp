#pragma once

// The tree of a parsed expression. It names types and variables, and so belongs to no one program.

#include "tilevm/runtime/inspect/values/variables.hpp"

namespace tilevm::values {

enum class Operator : std::uint8_t {
  // clang-format off
  none, add, subtract, multiply, divide, remainder, bit_and, bit_or, bit_xor, shift_left, shift_right,
  equal, not_equal, less, less_equal, greater, greater_equal, logical_and, logical_or,
  negate, complement, logical_not,
  // clang-format on
};

// A named type, and the pointers and arrays that are made of it, innermost first.
struct TypeName {
  struct Layer {
    // An array has a count, and a pointer has none.
    std::optional<std::uint32_t> count;
    bool is_many = false;
    bool is_mram = false;
  };

  std::string base;
  std::vector<Layer> layers;
};

struct Node {
  enum class Kind : std::uint8_t {
    // `bits` as a `type`.
    literal,
    // These three have a `name`.
    variable,
    machine_register,
    member,
    index,
    dereference,
    address_of,
    // These three have an `op`, which for a plain assignment is `none`.
    unary,
    binary,
    assignment,
    conditional,
    // These three have a `type`. `size_of` has either that or an operand.
    convert,
    reinterpret,
    size_of,
    // `X:f32`, with the type as its `name`, and `X@8`.
    view,
    repeat,
  };

  Kind kind = Kind::literal;
  std::vector<Node> operands;
  Operator op = Operator::none;
  std::string name;
  TypeName type;
  std::uint64_t bits = 0;
};

Node parse_expression(std::string_view text, const Variables& variables);

}  // namespace tilevm::values
