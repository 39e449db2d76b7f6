// The functions of <math.h>. Each is written once for floats and doubles, except where a tile has an
// instruction.

#include "angles.hpp"
#include "exponentials.hpp"

namespace {

double truncated(double x) {
  const int exponent = int(bits_of(magnitude(x)) >> fraction_bits<double>) - bias<double>;
  if (exponent >= fraction_bits<double>) return x;
  if (exponent < 0) return with_sign(0.0, x);
  return __builtin_bit_cast(double, bits_of(x) & UINT64_MAX << (fraction_bits<double> - exponent));
}

// Adding a number this large leaves no bits for a fraction.
double rounded_to_even(double x) {
  constexpr double large = power_of_two<double>(fraction_bits<double>);
  return magnitude(x) < large ? with_sign(magnitude(x) + large - large, x) : x;
}

// Finds the root bit by bit, and one bit more for rounding. No root lies just between two doubles.
double square_root(double x) {
  if (x < 0) return not_a_number<double>;
  if (x == 0 || !is_finite(x)) return x;
  const Unpacked<double> parts(x);
  uint64_t rest = parts.significand << (1 + (parts.exponent & 1));
  uint64_t result = 0;
  for (uint64_t bit = parts.one * 2; bit != 0; bit /= 2, rest *= 2) {
    if (rest < 2 * result + bit) continue;
    rest -= 2 * result + bit;
    result += bit;
  }
  return scaled(double((result + 1) / 2), (parts.exponent >> 1) - fraction_bits<double> / 2);
}

// As fmod, by long division. Also says whether the quotient is odd.
template <class T>
T modulo(T x, T y, bool* is_odd) {
  *is_odd = false;
  if (y == 0 || !is_finite(x) || is_nan(y)) return not_a_number<T>;
  if (magnitude(x) < magnitude(y)) return x;
  const Unpacked<T> dividend(magnitude(x)), divisor(magnitude(y));
  Bits<T> rest = dividend.significand;
  for (int shifts = dividend.exponent - divisor.exponent;; --shifts, rest *= 2) {
    *is_odd = rest >= divisor.significand;
    if (*is_odd) rest -= divisor.significand;
    if (shifts == 0) return with_sign(scaled(T(rest), divisor.exponent), x);
  }
}

template <class T>
T modulo(T x, T y) {
  bool is_odd;
  return modulo(x, y, &is_odd);
}

template <class T>
T nearest_remainder(T x, T y) {
  bool is_odd;
  const T rest = modulo(x, y, &is_odd);
  const T twice = 2 * magnitude(rest);
  return twice > magnitude(y) || (twice == magnitude(y) && is_odd && is_finite(y)) ? rest - with_sign(y, x)
                                                                                   : rest;
}

// Scaling keeps the squares in range.
template <class T>
T hypotenuse(T x, T y) {
  if (magnitude(x) == infinity<T> || magnitude(y) == infinity<T>) return infinity<T>;
  int exponent;
  split_exponent(magnitude(x) > magnitude(y) ? x : y, &exponent);
  x = scaled(x, -exponent);
  y = scaled(y, -exponent);
  return scaled(root(x * x + y * y), exponent);
}

template <class T>
T neighbour(T x, T towards) {
  if (is_nan(x) || is_nan(towards)) return not_a_number<T>;
  if (x == towards) return towards;
  if (x == 0) return with_sign(__builtin_bit_cast(T, Bits<T>(1)), towards);
  return __builtin_bit_cast(T, (x < towards) == (x > 0) ? bits_of(x) + 1 : bits_of(x) - 1);
}

template <class T>
T exponent_of(T x) {
  if (x == 0 || !is_finite(x)) return x == 0 ? -infinity<T> : magnitude(x);
  return T(Unpacked<T>(magnitude(x)).exponent + fraction_bits<T>);
}

template <class T>
T fraction_of(T x, T* whole) {
  *whole = whole_part(x);
  return with_sign(magnitude(x) == infinity<T> ? 0 : x - *whole, x);
}

}  // namespace

// Defines a function for floats and for doubles, by one expression or by one for each. A long double is a
// double.
#define SPLIT(name, parameters, on_floats, on_doubles)             \
  extern "C" float name##f parameters(float) { return on_floats; } \
  extern "C" double name parameters(double) { return on_doubles; } \
  extern "C" long double name##l parameters(long double) __attribute__((alias(#name)));
#define BOTH(name, parameters, ...) SPLIT(name, parameters, (__VA_ARGS__), (__VA_ARGS__))
#define X(T) (T x)
#define XY(T) (T x, T y)
#define X_AND_POWER(T) (T x, int n)
#define X_AND_POINTER(T) (T x, T * whole)
#define X_AND_EXPONENT(T) (T x, int* exponent)

// clang-format off
SPLIT(trunc, X, __builtin_truncf(x), truncated(x))
SPLIT(floor, X, __builtin_floorf(x), x < truncated(x) ? truncated(x) - 1 : truncated(x))
SPLIT(ceil, X, __builtin_ceilf(x), -floor(-x))
SPLIT(round, X, __builtin_roundf(x),
      magnitude(x - truncated(x)) >= 0.5 ? truncated(x) + with_sign(1.0, x) : truncated(x))
SPLIT(rint, X, __builtin_rintf(x), rounded_to_even(x))
BOTH(nearbyint, X, nearest_whole(x))
SPLIT(sqrt, X, __builtin_sqrtf(x), square_root(x))
SPLIT(exp, X, __builtin_expf(x), exponential<double>({x}))
SPLIT(exp2, X, __builtin_exp2f(x), power(2.0, x))
SPLIT(log, X, __builtin_logf(x), logarithm(x))
SPLIT(log2, X, __builtin_log2f(x), logarithm(x, log2_e<double>))
SPLIT(tanh, X, __builtin_ipu_tanh(x), hyperbolic_tangent(x))
SPLIT(fmax, XY, __builtin_fmaxf(x, y), x < y || is_nan(x) ? y : x)
SPLIT(fmin, XY, __builtin_fminf(x, y), x > y || is_nan(x) ? y : x)

BOTH(fabs, X, magnitude(x))
BOTH(copysign, XY, with_sign(x, y))
BOTH(fdim, XY, x <= y ? 0 : x - y)
BOTH(fmod, XY, modulo(x, y))
BOTH(remainder, XY, nearest_remainder(x, y))
BOTH(nextafter, XY, neighbour(x, y))
BOTH(ldexp, X_AND_POWER, scaled(x, n))
BOTH(scalbn, X_AND_POWER, scaled(x, n))
BOTH(frexp, X_AND_EXPONENT, split_exponent(x, exponent))
BOTH(modf, X_AND_POINTER, fraction_of(x, whole))
BOTH(logb, X, exponent_of(x))
BOTH(hypot, XY, hypotenuse(x, y))
BOTH(cbrt, X, cube_root(x))
BOTH(pow, XY, power(x, y))
BOTH(expm1, X, exponential_less_one(x))
BOTH(log1p, X, logarithm_of_one_plus(x))
BOTH(log10, X, logarithm(x, log10_e<decltype(x)>))
BOTH(sinh, X, hyperbolic_sine(x))
BOTH(cosh, X, hyperbolic_cosine(x))
BOTH(asinh, X, inverse_hyperbolic_sine(x))
BOTH(acosh, X, inverse_hyperbolic_cosine(x))
BOTH(atanh, X, inverse_hyperbolic_tangent(x))
BOTH(erf, X, error_function(x))
BOTH(erfc, X, error_complement(x))
BOTH(sin, X, sine(x))
BOTH(cos, X, cosine(x))
BOTH(tan, X, tangent(x))
BOTH(asin, X, arctangent(x, complement(x)))
BOTH(acos, X, arctangent(complement(x), x))
BOTH(atan, X, arctangent<decltype(x)>(x, 1))
BOTH(atan2, XY, arctangent(x, y))
// clang-format on

extern "C" {

long lrint(double x) { return long(rint(x)); }
long lrintf(float x) { return long(rintf(x)); }
long lround(double x) { return long(round(x)); }
long lroundf(float x) { return long(roundf(x)); }
long long llrint(double x) { return static_cast<long long>(rint(x)); }
long long llrintf(float x) { return static_cast<long long>(rintf(x)); }
long long llround(double x) { return static_cast<long long>(round(x)); }
long long llroundf(float x) { return static_cast<long long>(roundf(x)); }
float __powisf2(float x, int n) { return power(x, float(n)); }

// A double holds the product exactly. An inexact sum is made odd, so that rounding it again does no harm.
float fmaf(float a, float b, float c) {
  const Wide<double> sum = exact_sum(double(a) * double(b), double(c));
  const bool is_settled = !is_finite(sum.high) || sum.low == 0 || bits_of(sum.high) % 2 != 0;
  return float(is_settled ? sum.high : neighbour(sum.high, with_sign(infinity<double>, sum.low)));
}
}
