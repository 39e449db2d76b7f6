#include "tilevm/runtime/inspect/values/arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace tilevm::values {
namespace {

// It holds every value of every integer type, and the sum or the product of two comptime integers.
__extension__ using Exact = __int128;

bool is_float(const Scalar& value) { return value.type->is(Type::Kind::floating); }
bool is_pointer(const Scalar& value) { return value.type->is(Type::Kind::pointer); }
bool is_comparison(Operator op) { return op >= Operator::equal && op <= Operator::greater_equal; }

Exact exact(const Scalar& value) {
  return value.type->is_signed ? Exact{static_cast<std::int64_t>(value.bits)} : Exact{value.bits};
}

double real(const Scalar& value) {
  return is_float(value) ? decode_float(*value.type, value.bits) : static_cast<double>(exact(value));
}

Scalar wrap(const Type* type, Exact number) {
  return {type, wrapped(static_cast<std::uint64_t>(number), type->bits, type->is_signed)};
}

bool can_hold(const Type* type, Exact number) { return exact(wrap(type, number)) == number; }

Scalar integer_result(const Type* type, Exact number) {
  if (type->is_comptime && !can_hold(type, number))
    fail({}, "computing with integers of more than 64 bits is not implemented");
  return wrap(type, number);
}

// C's integer promotion. In CSL only an enumeration or a `bool` changes, to its integer.
Scalar promote(TypeTable& types, const Scalar& value) {
  const Type& type = *value.type;
  if (!type.is_integral() || type.is_comptime) return value;
  if (types.language() == Language::c && type.bits < 32) return {types.integer(32, true), value.bits};
  return {types.integer(type.bits, type.is_signed), value.bits};
}

// The type in which two promoted numbers are combined.
const Type* common_type(TypeTable& types, const Scalar& left, const Scalar& right) {
  const Type* a = left.type;
  const Type* b = right.type;
  if (is_float(left) != is_float(right)) return is_float(left) ? a : b;
  if (a->is_comptime != b->is_comptime) return a->is_comptime ? b : a;
  if (a->bits != b->bits) return a->bits > b->bits ? a : b;
  if (a->is_signed == b->is_signed) return a;
  if (types.language() == Language::csl)
    throw Error(Diagnostic::error({}, "a '{}' and a '{}' have no common type", a->name, b->name)
                    .help("convert one with @as"));
  return a->is_signed ? b : a;
}

template <class Number>
bool compare(Operator op, Number a, Number b) {
  switch (op) {
    case Operator::equal: return a == b;
    case Operator::not_equal: return a != b;
    case Operator::less: return a < b;
    case Operator::less_equal: return a <= b;
    case Operator::greater: return a > b;
    default: return a >= b;
  }
}

Scalar on_floats(Operator op, const Type* type, double a, double b) {
  switch (op) {
    case Operator::add: return {type, encode_float(*type, a + b)};
    case Operator::subtract: return {type, encode_float(*type, a - b)};
    case Operator::multiply: return {type, encode_float(*type, a * b)};
    case Operator::divide: return {type, encode_float(*type, a / b)};
    default: fail({}, "this operator takes integers, not a '{}'", type->name);
  }
}

Scalar on_integers(Operator op, const Scalar& left, const Scalar& right) {
  const Type* type = left.type;
  const Exact a = exact(left);
  const Exact b = exact(right);
  switch (op) {
    case Operator::add: return integer_result(type, a + b);
    case Operator::subtract: return integer_result(type, a - b);
    case Operator::multiply:
      return integer_result(type, type->is_signed ? a * b : static_cast<Exact>(left.bits * right.bits));
    case Operator::bit_and: return wrap(type, a & b);
    case Operator::bit_or: return wrap(type, a | b);
    case Operator::bit_xor: return wrap(type, a ^ b);
    default: break;
  }
  if (b == 0) fail({}, "division by zero");
  return integer_result(type, op == Operator::divide ? a / b : a % b);
}

Scalar shift(Operator op, const Scalar& value, const Scalar& count) {
  if (!value.type->is_integral() || !count.type->is_integral()) fail({}, "a shift takes integers");
  if (exact(count) < 0 || exact(count) >= value.type->bits)
    fail({}, "a '{}' can be shifted by 0 to {} bits", value.type->name, value.type->bits - 1);
  if (op == Operator::shift_right) return wrap(value.type, exact(value) >> count.bits);
  return integer_result(value.type, exact(value) * (Exact{1} << count.bits));
}

Scalar on_pointers(TypeTable& types, Operator op, const Scalar& left, const Scalar& right) {
  const Scalar& pointer = is_pointer(left) ? left : right;
  const Scalar& other = is_pointer(left) ? right : left;
  const Exact size = std::max(pointer.type->element->size, 1U);
  if (!is_float(other)) {
    if (is_comparison(op))
      return truth_value(types,
                         compare(op, convert(left, pointer.type).bits, convert(right, pointer.type).bits));
    if (op == Operator::subtract && is_pointer(other))
      return wrap(types.integer(pointer.type->bits, true), (exact(left) - exact(right)) / size);
    if (op == Operator::add && !is_pointer(other))
      return wrap(pointer.type, exact(pointer) + exact(other) * size);
    if (op == Operator::subtract && is_pointer(left))
      return wrap(pointer.type, exact(pointer) - exact(other) * size);
  }
  fail({}, "this operator cannot take a '{}' and a '{}'", left.type->name, right.type->name);
}

}  // namespace

bool is_true(const Scalar& value) { return is_float(value) ? real(value) != 0 : value.bits != 0; }

Scalar convert(const Scalar& value, const Type* to) {
  const bool to_float = to->is(Type::Kind::floating);
  if (!to->is_scalar() || to->bits > 64 || (is_float(value) && to->is(Type::Kind::pointer)) ||
      (is_pointer(value) && to_float))
    fail({}, "a '{}' cannot be converted to a '{}'", value.type->name, to->name);
  if (to->is(Type::Kind::boolean)) return {to, is_true(value) ? 1U : 0U};
  // Going through a double would round a 64-bit integer twice.
  if (to_float && to->bits == 32 && !is_float(value))
    return {to, encode_float(*to, static_cast<float>(exact(value)))};
  if (to_float) return {to, encode_float(*to, real(value))};
  if (!is_float(value)) return wrap(to, exact(value));
  const double whole = std::trunc(real(value));
  if (!(std::abs(whole) < 0x1p65) || !can_hold(to, static_cast<Exact>(whole)))
    fail({}, "{} does not fit in a '{}'", real(value), to->name);
  return wrap(to, static_cast<Exact>(whole));
}

Scalar coerce(Language language, const Scalar& value, const Type* to) {
  const Scalar result = convert(value, to);
  if (language == Language::csl && to->is_integral() && (is_float(value) || exact(result) != exact(value)))
    throw Error(Diagnostic::error({}, "a '{}' cannot hold this value", to->name).help("convert it with @as"));
  return result;
}

Scalar truth_value(TypeTable& types, bool truth) {
  return {types.language() == Language::c ? types.integer(32, true) : types.boolean(), truth ? 1U : 0U};
}

Scalar apply_unary(TypeTable& types, Operator op, const Scalar& operand) {
  if (op == Operator::logical_not) return truth_value(types, !is_true(operand));
  if (is_pointer(operand) || (is_float(operand) && op == Operator::complement))
    fail({}, "this operator cannot take a '{}'", operand.type->name);
  const Scalar value = promote(types, operand);
  if (op == Operator::add) return value;
  if (is_float(value)) return {value.type, value.bits ^ std::uint64_t{1} << (value.type->bits - 1)};
  return integer_result(value.type, op == Operator::negate ? -exact(value) : ~exact(value));
}

Scalar apply_binary(TypeTable& types, Operator op, const Scalar& left, const Scalar& right) {
  if (is_pointer(left) || is_pointer(right)) return on_pointers(types, op, left, right);
  const Scalar a = promote(types, left);
  const Scalar b = promote(types, right);
  if (op == Operator::shift_left || op == Operator::shift_right) return shift(op, a, b);
  // CSL never changes an integer's value in order to compare it.
  if (is_comparison(op) && types.language() == Language::csl && !is_float(a) && !is_float(b))
    return truth_value(types, compare(op, exact(a), exact(b)));
  const Type* type = common_type(types, a, b);
  const Scalar x = coerce(types.language(), a, type);
  const Scalar y = coerce(types.language(), b, type);
  if (is_comparison(op))
    return truth_value(types, is_float(x) ? compare(op, real(x), real(y)) : compare(op, exact(x), exact(y)));
  return is_float(x) ? on_floats(op, type, real(x), real(y)) : on_integers(op, x, y);
}

}  // namespace tilevm::values
