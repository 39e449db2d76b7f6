#pragma once

// Expressions in the program's language, C or CSL, with these additions:
//
//   $r0        a register
//   *0x100     the word at an address
//   X:f32      at the end, X's bytes as another type, or as an array of it if X is larger
//   X@8        X and the 7 elements after it in memory, as an array

#include <memory>

#include "tilevm/runtime/inspect/values/value.hpp"

namespace tilevm::values {

struct Node;

// It is parsed once, and can then be evaluated in any frame of any program in the same language.
class Expression {
 public:
  // `variables` gives the language, and tells C's casts from its other brackets.
  Expression(std::string_view text, const Variables& variables);

  // Whether it has `=`, `+=` or the like. An assignment's value is what it stored.
  bool assigns() const;
  Value evaluate(const Frame& frame) const;
  // Whether it is true or not zero, as a breakpoint's condition.
  bool holds(const Frame& frame) const;
  // The memory that it stands for, as the `x` command takes it: where a pointer points, where any other
  // variable lies, or the address that a number or a register gives.
  Address address(const Frame& frame) const;

 private:
  std::shared_ptr<const Node> root_;
};

// Converts a value as the language's `=` does, and stores it.
void assign(const Frame& frame, const Value& target, const Value& source);

}  // namespace tilevm::values
