// Exponentials, logarithms, powers, and the functions that are made from them.
#pragma once

#include "real.hpp"

namespace {

template <class T>
constexpr Wide<T> ln2 = wide<T>(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56);
template <class T>
constexpr Wide<T> log2_e = wide<T>(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56);
template <class T>
constexpr Wide<T> log10_e = wide<T>(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57);

// Beyond this, e^x is infinite or zero.
template <class T>
constexpr T exponent_limit = bias<T>;

constexpr double exp_coefficient(int n) { return 1 / factorial(n + 2); }

// e^x as (1 + *excess) * 2^result, where the excess is small.
template <class T>
int reduced_exponential(Wide<T> x, T* excess) {
  const T doublings = nearest_whole(x.high * log2_e<T>.high);
  const Wide<T> rest = x + Wide<T>{-doublings} * ln2<T>;
  *excess =
      rest.high + (rest.low + rest.high * (rest.low + rest.high * series<7, 13, exp_coefficient>(rest.high)));
  return int(doublings);
}

// e^x * 2^doublings.
template <class T>
T exponential(Wide<T> x, int doublings = 0) {
  if (!(magnitude(x.high) < exponent_limit<T>)) return x.high < 0 ? 0 : x.high * infinity<T>;
  T excess;
  doublings += reduced_exponential(x, &excess);
  return scaled(1 + excess, doublings);
}

template <class T>
T exponential_less_one(T x) {
  if (magnitude(x) < negligible<T>) return x;
  if (!(magnitude(x) < fraction_bits<T>)) return exponential<T>({x}) - 1;
  T excess;
  const T power = power_of_two<T>(reduced_exponential<T>({x}, &excess));
  return power * excess + (power - 1);
}

constexpr double log_coefficient(int n) { return 2.0 / (2 * n + 5); }

// For a positive finite x. With s = (m - 1) / (m + 1), the logarithm of m is 2s + 2s^3/3 + 2s^5/5 + ...
template <class T>
Wide<T> wide_logarithm(T x) {
  int exponent;
  T m = split_exponent(x, &exponent);
  if (m < T(0.7071)) m *= 2, --exponent;
  const Wide<T> s = (m - 1) / exact_sum(m, T(1));
  const Wide<T> square = s * s;
  const T later_terms = square.high * series<5, 11, log_coefficient>(square.high);
  const Wide<T> factor =
      Wide<T>{2} + square * (wide<T>(0x1.5555555555555p-1, 0x1.5555555555555p-55) + Wide<T>{later_terms});
  return Wide<T>{T(exponent)} * ln2<T> + s * factor;
}

// `scale` is the logarithm of e in the base that is wanted.
template <class T>
T logarithm(T x, Wide<T> scale = {1}) {
  if (x == 0) return -infinity<T>;
  if (x < 0) return not_a_number<T>;
  return is_finite(x) ? (wide_logarithm(x) * scale).high : x;
}

template <class T>
T logarithm_of_one_plus(T x) {
  if (magnitude(x) < negligible<T>) return x;
  if (!(x > -1) || !is_finite(x)) return logarithm(1 + x);
  const Wide<T> sum = exact_sum(T(1), x);
  return (wide_logarithm(sum.high) + Wide<T>{sum.low / sum.high}).high;
}

// Repeated squaring gives an exact result wherever there is one.
template <class T>
T whole_power(T x, int n) {
  int exponent;
  Wide<T> base{split_exponent(x, &exponent)};
  Wide<T> result{1};
  for (int rest = n < 0 ? -n : n; rest != 0; rest /= 2) {
    if (rest % 2 != 0) result = result * base;
    if (rest > 1) base = base * base;
  }
  return scaled(n < 0 ? (T(1) / result).high : result.high, exponent * n);
}

// For an x that is not negative, and neither operand a NaN.
template <class T>
T power_of_magnitude(T x, T y) {
  if (x == 1) return 1;
  // Any power this large overflows or vanishes.
  if (x == 0 || !is_finite(x) || magnitude(y) > power_of_two<T>(2 * fraction_bits<T>))
    return (x > 1) == (y > 0) ? infinity<T> : 0;
  if (y == T(0.5)) return root(x);
  if (magnitude(y) <= 64 && y == whole_part(y)) return whole_power(x, int(y));
  return exponential(wide_logarithm(x) * Wide<T>{y});
}

template <class T>
T power(T x, T y) {
  if (y == 0 || x == 1) return 1;
  if (is_nan(x) || is_nan(y)) return not_a_number<T>;
  const bool is_whole = y == whole_part(y);
  if (x < 0 && is_finite(x) && !is_whole) return not_a_number<T>;
  const T result = power_of_magnitude(magnitude(x), y);
  return is_negative(x) && is_whole && y / 2 != whole_part(y / 2) ? -result : result;
}

template <class T>
T cube_root(T x) {
  if (x == 0 || !is_finite(x)) return x;
  return with_sign(exponential(wide_logarithm(magnitude(x)) * (T(1) / Wide<T>{3})), x);
}

// From here on, e^-x is negligible beside e^x.
template <class T>
constexpr T one_sided = fraction_bits<T> / 2;

template <class T>
T hyperbolic_sine(T x) {
  if (!(magnitude(x) < one_sided<T>)) return with_sign(exponential<T>({magnitude(x)}, -1), x);
  const T t = exponential_less_one(magnitude(x));
  return with_sign((t + t / (t + 1)) / 2, x);
}

template <class T>
T hyperbolic_cosine(T x) {
  const T half = exponential<T>({magnitude(x)}, -1);
  return half + T(0.25) / half;
}

template <class T>
T hyperbolic_tangent(T x) {
  if (magnitude(x) > one_sided<T>) return with_sign(T(1), x);
  const T t = exponential_less_one(2 * magnitude(x));
  return with_sign(t / (t + 2), x);
}

template <class T>
T inverse_hyperbolic_sine(T x) {
  const T a = magnitude(x);
  if (a > 1 / negligible<T>) return with_sign(logarithm(a) + ln2<T>.high, x);
  return with_sign(logarithm_of_one_plus(a + a * a / (1 + root(1 + a * a))), x);
}

template <class T>
T inverse_hyperbolic_cosine(T x) {
  if (x > 1 / negligible<T>) return logarithm(x) + ln2<T>.high;
  return x < 1 ? not_a_number<T> : logarithm_of_one_plus((x - 1) + root((x - 1) * (x + 1)));
}

template <class T>
T inverse_hyperbolic_tangent(T x) {
  const T a = magnitude(x);
  return a > 1 ? not_a_number<T> : with_sign(logarithm_of_one_plus(2 * a / (1 - a)) / 2, x);
}

template <class T>
constexpr T inverse_root_pi = T(0x1.20dd750429b6dp-1);

constexpr double erf_coefficient(int n) { return (n % 2 == 0 ? 1 : -1) / (factorial(n) * (2 * n + 1)); }

// The series serves up to this, and a continued fraction for the complement from there on.
template <class T>
constexpr T erf_series_limit = T(0.75);

template <class T>
T small_error_function(T x) {
  return x * (2 * inverse_root_pi<T>)*series<9, 16, erf_coefficient>(x * x);
}

// e^(-x^2) / sqrt(pi) / (x + (1/2) / (x + (2/2) / (x + (3/2) / ...))), from as far out as the precision
// needs.
template <class T>
T large_error_complement(T x) {
  if (!(x < 28)) return is_nan(x) ? x : 0;
  T fraction = x;
  for (int n = 12 + int((is_single<T> ? 45 : 200) / (x * x)); n > 0; --n)
    fraction = x + T(n) / (2 * fraction);
  return exponential(exact_product(-x, x)) * inverse_root_pi<T> / fraction;
}

template <class T>
T error_function(T x) {
  return magnitude(x) < erf_series_limit<T> ? small_error_function(x)
                                            : with_sign(1 - large_error_complement(magnitude(x)), x);
}

template <class T>
T error_complement(T x) {
  return x < erf_series_limit<T> ? 1 - error_function(x) : large_error_complement(x);
}

}  // namespace
