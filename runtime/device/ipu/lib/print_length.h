// How many characters a conversion of printf gives. The host makes the text later, but printf returns its
// length now. This follows emulator/print_records.cpp.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  // The flag `+` or a space, and the flag `#`.
  bool has_sign, is_alternative;
  // A precision is negative if there is none.
  int width, precision;
  // The width of an integer.
  int bits;
  char letter;
} Conversion;

static int larger(int a, int b) { return a > b ? a : b; }

static __attribute__((noinline)) int digits_in(uint64_t value, unsigned base) {
  int digits = 0;
  for (; value != 0; value /= base) ++digits;
  return digits;
}

static int integer_length(const Conversion* conversion, uint64_t raw) {
  const char letter = conversion->letter;
  const int unused = 64 - conversion->bits;
  const bool is_signed = letter == 'd' || letter == 'i';
  const bool is_negative = is_signed && (int64_t)(raw << unused) < 0;
  const uint64_t magnitude = (is_negative ? -raw : raw) << unused >> unused;
  const unsigned base = is_signed || letter == 'u' ? 10 : letter == 'o' ? 8 : 16;
  const int digits = digits_in(magnitude, base);
  const int padded = larger(digits, conversion->precision < 0 ? 1 : conversion->precision);
  if (letter == 'p') return magnitude == 0 ? (int)sizeof "(nil)" - 1 : conversion->has_sign + 2 + padded;
  if (is_signed) return (is_negative || conversion->has_sign) + padded;
  if (!conversion->is_alternative || base == 10) return padded;
  return base == 8 ? larger(padded, digits + 1) : padded + (magnitude != 0 ? 2 : 0);
}

// A double's exact value is a whole number of at most 767 digits, times a power of ten.
#define LIMB_DIGITS 4
#define LIMB 10000
typedef struct {
  // The least significant comes first.
  uint16_t limbs[192];
  int count;
  int power;
} Decimal;

// A limb times the factor must fit a word.
static __attribute__((noinline)) void multiply_add(Decimal* number, uint32_t factor, uint32_t carry) {
  for (int at = 0; at < number->count || carry != 0; ++at) {
    if (at == number->count) number->limbs[number->count++] = 0;
    carry += number->limbs[at] * factor;
    number->limbs[at] = carry % LIMB;
    carry /= LIMB;
  }
}

static void set_decimal(Decimal* number, uint64_t significand, int power_of_two) {
  number->count = 0;
  for (; significand % 2 == 0; significand /= 2) ++power_of_two;
  for (int shift = 48; shift >= 0; shift -= 16)
    multiply_add(number, 1 << 16, (uint16_t)(significand >> shift));
  number->power = power_of_two < 0 ? power_of_two : 0;
  // Halving is multiplying by 5 and moving the point.
  for (int left = power_of_two < 0 ? -power_of_two : power_of_two; left > 0;) {
    uint32_t factor = 1;
    for (; left > 0 && factor < 1 << 16; --left) factor *= power_of_two < 0 ? 5 : 2;
    multiply_add(number, factor, 0);
  }
}

// The digit that counts in units of 10 to this power.
static __attribute__((noinline)) unsigned digit_at(const Decimal* number, int power) {
  static const unsigned units[LIMB_DIGITS] = {1, 10, 100, 1000};
  const unsigned at = (unsigned)(power - number->power);
  if (at >= (unsigned)number->count * LIMB_DIGITS) return 0;
  return number->limbs[at / LIMB_DIGITS] / units[at % LIMB_DIGITS] % 10;
}

// The powers of ten of a number's first and last digits that are not 0.
typedef struct {
  int first, last;
} Extent;

static Extent extent_of(const Decimal* number) {
  Extent extent = {number->power + number->count * LIMB_DIGITS, number->power};
  while (digit_at(number, extent.first) == 0) --extent.first;
  while (digit_at(number, extent.last) == 0) ++extent.last;
  return extent;
}

// After rounding to a multiple of 10 to the power `kept`. A tie goes to the even one.
static Extent rounded(const Decimal* number, Extent exact, int kept) {
  if (exact.last >= kept) return exact;
  const unsigned next = digit_at(number, kept - 1);
  const bool goes_up = next > 5 || (next == 5 && (exact.last < kept - 1 || digit_at(number, kept) % 2 != 0));
  while (kept <= exact.first && digit_at(number, kept) == (goes_up ? 9 : 0)) ++kept;
  return (Extent){larger(exact.first, kept), kept};
}

static int point_and(const Conversion* conversion, int decimals) {
  return decimals > 0 ? 1 + decimals : conversion->is_alternative;
}

static int exponent_length(int exponent, int least_digits) {
  return 2 + larger(digits_in((uint64_t)larger(exponent, -exponent), 10), least_digits);
}

static int decimal_length(const Conversion* conversion, uint64_t significand, int power_of_two) {
  const char style = conversion->letter | 32;
  int precision = conversion->precision < 0 ? 6 : conversion->precision;
  if (style == 'g') precision = larger(precision - 1, 0);
  Extent extent = {0, 0};
  if (significand != 0) {
    Decimal number;
    set_decimal(&number, significand, power_of_two);
    extent = extent_of(&number);
    extent = rounded(&number, extent, (style == 'f' ? 0 : extent.first) - precision);
  }
  const bool is_fixed = style == 'f' || (style == 'g' && extent.first >= -4 && extent.first <= precision);
  if (style == 'g') {
    // The precision counts from the first digit, and zeros at the end are dropped.
    if (!conversion->is_alternative) precision = extent.first - extent.last;
    if (is_fixed) precision -= extent.first;
  }
  return point_and(conversion, precision) +
         (is_fixed ? 1 + larger(extent.first, 0) : 1 + exponent_length(extent.first, 2));
}

static int float_length(const Conversion* conversion, uint64_t bits) {
  const int sign = bits >> 63 != 0 || conversion->has_sign;
  const int biased = bits >> 52 & 0x7ff;
  const uint64_t fraction = bits << 12 >> 12;
  if (biased == 0x7ff) return sign + (int)sizeof "inf" - 1;
  const uint64_t significand = fraction | (uint64_t)(biased != 0) << 52;
  const int exponent = significand == 0 ? 0 : larger(biased, 1) - 1023;
  if ((conversion->letter | 32) != 'a') return sign + decimal_length(conversion, significand, exponent - 52);
  const int needed = fraction == 0 ? 0 : 13 - __builtin_ctzll(fraction) / 4;
  return sign + (int)sizeof "0x1" - 1 + exponent_length(exponent, 1) +
         point_and(conversion, conversion->precision < 0 ? needed : conversion->precision);
}
