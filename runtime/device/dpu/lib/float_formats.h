// Conversions between half, single and double precision, on their bits.
#pragma once

#include <stdint.h>

#define HELPER static inline __attribute__((always_inline))

typedef struct {
  int exponent_bits;
  int fraction_bits;
} format;

static const format binary16 = {5, 10}, binary32 = {8, 23}, binary64 = {11, 52};

HELPER int max_exponent(format of) { return (1 << of.exponent_bits) - 1; }
HELPER int width(format of) { return 1 + of.exponent_bits + of.fraction_bits; }

HELPER uint64_t convert_magnitude(int exponent, uint64_t fraction, format from, format to) {
  const uint64_t leading_one = (uint64_t)1 << from.fraction_bits;
  const uint64_t infinite = (uint64_t)max_exponent(to) << to.fraction_bits;
  const int gained = to.fraction_bits - from.fraction_bits;
  if (exponent == max_exponent(from)) {
    if (fraction != 0) fraction |= leading_one / 2;
    return infinite | (gained > 0 ? fraction << gained : fraction >> -gained);
  }
  if (exponent == 0) {
    // A subnormal is normal in a wider format, and far too small for a narrower one.
    if (fraction == 0 || gained < 0) return 0;
    const int shift = __builtin_clzll(fraction) - __builtin_clzll(leading_one);
    fraction <<= shift;
    exponent = 1 - shift;
  }
  // The leading one adds 1 to the exponent's field.
  const uint64_t significand = fraction | leading_one;
  int field = exponent - max_exponent(from) / 2 + max_exponent(to) / 2 - 1;
  if (gained > 0) return ((uint64_t)field << to.fraction_bits) + (significand << gained);

  if (field >= max_exponent(to) - 1) return infinite;
  int lost = -gained;
  if (field < 0) lost -= field, field = 0;
  if (lost > from.fraction_bits + 1) return 0;
  // Rounds to nearest, with ties to even.
  const uint64_t just_under_half = ((uint64_t)1 << (lost - 1)) - 1, is_odd = significand >> lost & 1;
  return ((uint64_t)field << to.fraction_bits) + ((significand + just_under_half + is_odd) >> lost);
}

HELPER uint64_t convert(uint64_t bits, format from, format to) {
  const int exponent = (int)(bits >> from.fraction_bits) & max_exponent(from);
  const uint64_t fraction = bits & (((uint64_t)1 << from.fraction_bits) - 1);
  return bits >> (width(from) - 1) << (width(to) - 1) | convert_magnitude(exponent, fraction, from, to);
}
