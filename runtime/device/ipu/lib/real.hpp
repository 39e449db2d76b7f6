// What the mathematical functions share: the bits of floats and doubles, pairs of them, and series.
#pragma once

#include <stdint.h>

namespace {

template <class T>
struct Format;

template <>
struct Format<float> {
  using Bits = uint32_t;
  static constexpr int fraction_bits = 23, bias = 127;
};

template <>
struct Format<double> {
  using Bits = uint64_t;
  static constexpr int fraction_bits = 52, bias = 1023;
};

template <class T>
using Bits = typename Format<T>::Bits;
template <class T>
constexpr int fraction_bits = Format<T>::fraction_bits;
template <class T>
constexpr int bias = Format<T>::bias;
template <class T>
constexpr bool is_single = sizeof(T) == sizeof(float);
template <class T>
constexpr T infinity = __builtin_inff();
template <class T>
constexpr T not_a_number = __builtin_nanf("");

template <class T>
constexpr Bits<T> bits_of(T x) {
  return __builtin_bit_cast(Bits<T>, x);
}
template <class T>
constexpr T power_of_two(int exponent) {
  return __builtin_bit_cast(T, Bits<T>(exponent + bias<T>) << fraction_bits<T>);
}
// Adding this to 1 changes nothing.
template <class T>
constexpr T negligible = power_of_two<T>(-fraction_bits<T> - 2);

// For a double, the compiler makes most of these into calls of math.cpp's own functions.
template <class T>
T magnitude(T x) {
  return __builtin_elementwise_abs(x);
}
template <class T>
T with_sign(T x, T sign) {
  return __builtin_elementwise_copysign(x, sign);
}
template <class T>
T nearest_whole(T x) {
  return __builtin_elementwise_rint(x);
}
template <class T>
T whole_part(T x) {
  return __builtin_elementwise_trunc(x);
}
template <class T>
T root(T x) {
  return __builtin_elementwise_sqrt(x);
}
template <class T>
bool is_negative(T x) {
  return bits_of(x) >> (sizeof x * 8 - 1) != 0;
}
template <class T>
bool is_nan(T x) {
  return bits_of(magnitude(x)) > bits_of(infinity<T>);
}
template <class T>
bool is_finite(T x) {
  return bits_of(magnitude(x)) < bits_of(infinity<T>);
}

// A positive finite number as significand * 2^exponent, with the leading one just above the fraction's bits.
template <class T>
struct Unpacked {
  explicit Unpacked(T x)
      : significand(bits_of(x) & (one - 1)), exponent(int(bits_of(x) >> fraction_bits<T>)) {
    if (exponent != 0)
      significand |= one;
    else
      for (exponent = 1; significand < one; significand *= 2) --exponent;
    exponent -= bias<T> + fraction_bits<T>;
  }

  static constexpr Bits<T> one = Bits<T>(1) << fraction_bits<T>;
  Bits<T> significand;
  int exponent;
};

// x * 2^exponent. The steps down are short enough that only the last can round.
template <class T>
T scaled(T x, int exponent) {
  constexpr int down = 1 - bias<T> + fraction_bits<T> + 1;
  exponent = __builtin_elementwise_min(__builtin_elementwise_max(exponent, -3 * bias<T>), 3 * bias<T>);
  for (; exponent > bias<T>; exponent -= bias<T>) x *= power_of_two<T>(bias<T>);
  for (; exponent < 1 - bias<T>; exponent -= down) x *= power_of_two<T>(down);
  return x * power_of_two<T>(exponent);
}

// As frexp: gives x's fraction, from 1/2 up to 1.
template <class T>
T split_exponent(T x, int* exponent) {
  *exponent = 0;
  if (x == 0 || !is_finite(x)) return x;
  const Unpacked<T> parts(magnitude(x));
  *exponent = parts.exponent + fraction_bits<T> + 1;
  return with_sign(__builtin_bit_cast(T, bits_of(T(0.5)) + (parts.significand - parts.one)), x);
}

// A number of about twice the precision: `high` is the nearest to it, and `low` is the rest.
template <class T>
struct Wide {
  T high;
  T low = 0;
};

template <class T>
Wide<T> exact_sum(T a, T b) {
  const T sum = a + b;
  const T b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

// Dekker's method: products of the factors' halves are exact.
template <class T>
Wide<T> exact_product(T a, T b) {
  const auto upper_half = [](T x) {
    const T spread = x * (power_of_two<T>(fraction_bits<T> / 2 + 1) + 1);
    return spread - (spread - x);
  };
  const T product = a * b;
  const T a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1;
  return {product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2};
}

template <class T>
Wide<T> operator+(Wide<T> a, Wide<T> b) {
  const Wide<T> sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + a.low + b.low);
}

template <class T>
Wide<T> operator*(Wide<T> a, Wide<T> b) {
  const Wide<T> product = exact_product(a.high, b.high);
  return exact_sum(product.high, product.low + a.high * b.low + a.low * b.high);
}

template <class T>
Wide<T> operator/(T a, Wide<T> b) {
  const T quotient = a / b.high;
  const Wide<T> product = exact_product(quotient, b.high);
  return exact_sum(quotient, (((a - product.high) - product.low) - quotient * b.low) / b.high);
}

// A constant, from the nearest double and what is left over.
template <class T>
constexpr Wide<T> wide(double nearest, double rest) {
  return {T(nearest), T(nearest - double(T(nearest)) + rest)};
}

// The sum of coefficient(n) * x^n over the first terms. A float needs fewer than a double.
template <int float_terms, int double_terms, double coefficient(int), class T>
T series(T x) {
  constexpr int terms = is_single<T> ? float_terms : double_terms;
  static constexpr struct Table {
    constexpr Table() {
      for (int n = 0; n < terms; ++n) values[n] = T(coefficient(n));
    }
    T values[terms] = {};
  } table;
  T sum = table.values[terms - 1];
  for (int n = terms - 2; n >= 0; --n) sum = sum * x + table.values[n];
  return sum;
}

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

}  // namespace
