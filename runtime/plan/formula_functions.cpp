#include "tilevm/runtime/plan/formula_functions.hpp"

#include <cmath>
#include <functional>

namespace tilevm {
namespace {

using Arguments = std::span<const Number>;
using Where = const SourceLocation&;
using Kind = ElementType::Kind;

bool any_real(Arguments in) { return in[0].is_real || in[1].is_real; }

// The result of arithmetic. The sign and payload of a computed NaN depend on the host, so all become one.
Number computed(double value) { return Number::fraction(std::isnan(value) ? NAN : value); }

template <class Operator>
Number arithmetic(Arguments in, Where) {
  if (any_real(in)) return computed(Operator()(in[0].real, in[1].real));
  return Number::whole(
      Operator()(static_cast<std::uint64_t>(in[0].integer), static_cast<std::uint64_t>(in[1].integer)));
}

template <class Operator>
Number compare(Arguments in, Where) {
  return Number::whole(any_real(in) ? Operator()(in[0].real, in[1].real)
                                    : Operator()(in[0].integer, in[1].integer));
}

template <class Operator>
Number bitwise(Arguments in, Where where) {
  return Number::whole(Operator()(whole_number(in[0], where), whole_number(in[1], where)));
}

template <bool left>
Number shift(Arguments in, Where where) {
  const std::int64_t value = whole_number(in[0], where);
  const std::int64_t count = whole_number(in[1], where);
  if (count < 0 || count > 63) fail(where, "cannot shift by {} bits", count);
  return Number::whole(left ? value << count : value >> count);
}

template <bool remainder>
Number divide(Arguments in, Where where) {
  if (any_real(in)) return computed(remainder ? std::fmod(in[0].real, in[1].real) : in[0].real / in[1].real);
  if (in[1].integer == 0) fail(where, "the formula divides by zero");
  // Dividing the most negative integer by -1 would trap on the host.
  if (in[1].integer == -1) return Number::whole(remainder ? 0 : -static_cast<std::uint64_t>(in[0].integer));
  return Number::whole(remainder ? in[0].integer % in[1].integer : in[0].integer / in[1].integer);
}

template <double (*function)(double)>
Number real(Arguments in, Where) {
  return computed(function(in[0].real));
}

template <Kind kind, std::uint32_t bytes>
Number convert(Arguments in, Where) {
  std::uint8_t stored[8];
  store_element({kind, bytes}, in[0], stored);
  return load_element({kind, bytes}, stored);
}

template <class Operator>
Number choose_by(Arguments in, Where where) {
  return compare<Operator>(in, where).integer != 0 ? in[0] : in[1];
}

Number negate(Arguments in, Where) {
  return in[0].is_real ? Number::fraction(-in[0].real)
                       : Number::whole(-static_cast<std::uint64_t>(in[0].integer));
}

// A fraction from 0 up to 1, from the top 53 bits of SplitMix64's output function. It is the same on every
// host, unlike the standard distributions.
Number random(Arguments in, Where where) {
  std::uint64_t bits = (static_cast<std::uint64_t>(whole_number(in[0], where)) + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return Number::fraction(static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53);
}

// packed(value, unit, bits) is value / unit, which must be exact and fit in so many bits.
Number packed(Arguments in, Where where) {
  const std::int64_t value = whole_number(in[0], where);
  const std::int64_t unit = whole_number(in[1], where);
  const std::int64_t bits = whole_number(in[2], where);
  if (unit <= 0 || value % unit != 0) fail(where, "{:#x} is not a multiple of {}", value, unit);
  if (bits < 0 || bits > 63 || value / unit >> bits != 0)
    fail(where, "{} does not fit in a field of {} bits", value / unit, bits);
  return Number::whole(value / unit);
}

constexpr FormulaFunction functions[] = {
    {"-", 1, negate},
    {"~", 1, [](Arguments in, Where where) { return Number::whole(~whole_number(in[0], where)); }},
    {"!", 1, [](Arguments in, Where) { return Number::whole(in[0].real == 0); }},
    {"abs", 1,
     [](Arguments in, Where where) { return std::signbit(in[0].real) ? negate(in, where) : in[0]; }},
    {"min", 2, choose_by<std::less<>>},
    {"max", 2, choose_by<std::greater<>>},
    {"pow", 2, [](Arguments in, Where) { return computed(std::pow(in[0].real, in[1].real)); }},
    {"sqrt", 1, real<std::sqrt>},
    {"exp", 1, real<std::exp>},
    {"log", 1, real<std::log>},
    {"sin", 1, real<std::sin>},
    {"cos", 1, real<std::cos>},
    {"tanh", 1, real<std::tanh>},
    {"erf", 1, real<std::erf>},
    {"floor", 1, real<std::floor>},
    {"ceil", 1, real<std::ceil>},
    {"random", 1, random},
    {"packed", 3, packed},
    {"i8", 1, convert<Kind::signed_integer, 1>},
    {"i16", 1, convert<Kind::signed_integer, 2>},
    {"i32", 1, convert<Kind::signed_integer, 4>},
    {"i64", 1, convert<Kind::signed_integer, 8>},
    {"u8", 1, convert<Kind::unsigned_integer, 1>},
    {"u16", 1, convert<Kind::unsigned_integer, 2>},
    {"u32", 1, convert<Kind::unsigned_integer, 4>},
    {"f16", 1, convert<Kind::floating, 2>},
    {"f32", 1, convert<Kind::floating, 4>},
    {"f64", 1, convert<Kind::floating, 8>},
};

// The precedences are C's.
constexpr BinaryOperator operators[] = {
    {"||", 1},
    {"&&", 2},
    {"==", 6, compare<std::equal_to<>>},
    {"!=", 6, compare<std::not_equal_to<>>},
    {"<=", 7, compare<std::less_equal<>>},
    {">=", 7, compare<std::greater_equal<>>},
    {"<<", 8, shift<true>},
    {">>", 8, shift<false>},
    {"|", 3, bitwise<std::bit_or<>>},
    {"^", 4, bitwise<std::bit_xor<>>},
    {"&", 5, bitwise<std::bit_and<>>},
    {"<", 7, compare<std::less<>>},
    {">", 7, compare<std::greater<>>},
    {"+", 9, arithmetic<std::plus<>>},
    {"-", 9, arithmetic<std::minus<>>},
    {"*", 10, arithmetic<std::multiplies<>>},
    {"/", 10, divide<false>},
    {"%", 10, divide<true>},
};

}  // namespace

std::span<const FormulaFunction> formula_functions() { return functions; }
std::span<const BinaryOperator> formula_operators() { return operators; }

std::int64_t whole_number(Number value, const SourceLocation& where) {
  if (!value.is_real) return value.integer;
  if (!fits({Kind::signed_integer, 8}, value))
    fail(where, "expected a whole number, but the formula gives {}", value.real);
  return static_cast<std::int64_t>(value.real);
}

}  // namespace tilevm
