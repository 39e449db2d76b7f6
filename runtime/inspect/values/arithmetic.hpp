#pragma once

// The operators and conversions of C and CSL on scalars. Integers wrap, as they do on the machines. What a
// language leaves undefined in other ways, such as dividing by zero, is an error.

#include "tilevm/runtime/inspect/values/syntax.hpp"

namespace tilevm::values {

struct Scalar {
  const Type* type = nullptr;
  // As `read_bits` gives them.
  std::uint64_t bits = 0;
};

bool is_true(const Scalar& value);
// As a cast does it.
Scalar convert(const Scalar& value, const Type* to);
// As an assignment does it. CSL refuses to lose any of an integer's value.
Scalar coerce(Language language, const Scalar& value, const Type* to);
// An `int` in C, and a `bool` in CSL.
Scalar truth_value(TypeTable& types, bool truth);

Scalar apply_unary(TypeTable& types, Operator op, const Scalar& operand);
// The logical operators are left to the caller, since they may skip their right operand.
Scalar apply_binary(TypeTable& types, Operator op, const Scalar& left, const Scalar& right);

}  // namespace tilevm::values
