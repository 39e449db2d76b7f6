// IEEE 754 arithmetic for one format, rounding to nearest even, with subnormals.
//
// The including file defines the types `real` and `word`, FRACTION_BITS, NAME(prefix, suffix), and the two
// steps that differ between formats: `wide_multiply` and `estimate_quotient`.

#define QUOTED(name) QUOTED_AFTER_EXPANSION(name)
#define QUOTED_AFTER_EXPANSION(name) #name

#define WIDTH ((int)sizeof(word) * 8)
#define SIGN ((word)1 << (WIDTH - 1))
#define LEADING_ONE ((word)1 << FRACTION_BITS)
#define FRACTION (LEADING_ONE - 1)
#define INFINITE (SIGN - LEADING_ONE)
#define QUIET (LEADING_ONE >> 1)
#define NOT_A_NUMBER (INFINITE | QUIET)
#define MAX_EXPONENT ((int)(INFINITE >> FRACTION_BITS))
#define BIAS (MAX_EXPONENT / 2)
// Kept below a significand until it is rounded. The lowest is sticky: it is set if anything was shifted out.
#define EXTRA_BITS 3

typedef union {
  real value;
  word bits;
} real_or_bits;

// The value is significand * 2^(exponent - BIAS - FRACTION_BITS), with the leading one in its place.
typedef struct {
  int exponent;
  word significand;
} unpacked;

HELPER word bits_of(real value) { return (real_or_bits){.value = value}.bits; }
HELPER real real_of(word bits) { return (real_or_bits){.bits = bits}.value; }
HELPER int leading_zeros(word bits) { return WIDTH == 32 ? __builtin_clz(bits) : __builtin_clzll(bits); }
HELPER int is_zero_or_not_finite(word magnitude) { return magnitude - 1 >= INFINITE - 1; }

HELPER word shift_right_sticky(word bits, int count) {
  if (count >= WIDTH) return bits != 0;
  return bits >> count | (bits << (WIDTH - count) != 0);
}

HELPER unpacked unpack(word magnitude) {
  const int exponent = (int)(magnitude >> FRACTION_BITS);
  if (exponent != 0) return (unpacked){exponent, (magnitude & FRACTION) | LEADING_ONE};
  const int shift = leading_zeros(magnitude) - leading_zeros(LEADING_ONE);
  return (unpacked){1 - shift, magnitude << shift};
}

// `significand` has EXTRA_BITS. A carry out of rounding moves into the exponent, and on to infinity.
// Inlined, this would make every operation some instructions faster than the SDK's.
static __attribute__((noinline)) real round_and_pack(word sign, int exponent, word significand) {
  if (exponent >= MAX_EXPONENT) return real_of(sign | INFINITE);
  if (exponent <= 0) {
    significand = shift_right_sticky(significand, 1 - exponent);
    exponent = 0;
  }
  const unsigned rest = (unsigned)significand % (1 << EXTRA_BITS);
  const unsigned half = 1 << (EXTRA_BITS - 1);
  word result = sign | (word)exponent << FRACTION_BITS | (significand >> EXTRA_BITS & FRACTION);
  if (rest > half) result += 1;
  if (rest == half) result += result & 1;
  return real_of(result);
}

__attribute__((noinline)) real NAME(__add, 3)(real x, real y) {
  word large = bits_of(x), small = bits_of(y);
  const word x_size = large & ~SIGN, y_size = small & ~SIGN;
  if (is_zero_or_not_finite(x_size) || is_zero_or_not_finite(y_size)) {
    if (x_size > INFINITE) return real_of(large | QUIET);
    if (y_size > INFINITE) return real_of(small | QUIET);
    if (x_size == y_size && large != small) return real_of(x_size == 0 ? 0 : NOT_A_NUMBER);
    return x_size > y_size ? x : y;
  }
  if (y_size > x_size) large = bits_of(y), small = bits_of(x);

  const unpacked a = unpack(large & ~SIGN), b = unpack(small & ~SIGN);
  int exponent = a.exponent;
  word sum = a.significand << EXTRA_BITS, addend = b.significand << EXTRA_BITS;
  if (a.exponent != b.exponent) addend = shift_right_sticky(addend, a.exponent - b.exponent);
  if ((large ^ small) & SIGN) {
    sum -= addend;
    if (sum == 0) return real_of(0);
    if (sum < LEADING_ONE << EXTRA_BITS) {
      const int shift = leading_zeros(sum) - leading_zeros(LEADING_ONE << EXTRA_BITS);
      sum <<= shift;
      exponent -= shift;
    }
  } else {
    sum += addend;
    if (sum & LEADING_ONE << (EXTRA_BITS + 1)) {
      sum = shift_right_sticky(sum, 1);
      exponent += 1;
    }
  }
  return round_and_pack(large & SIGN, exponent, sum);
}

real NAME(__neg, 2)(real x) { return real_of(bits_of(x) ^ SIGN); }
real NAME(__sub, 3)(real x, real y) { return NAME(__add, 3)(x, real_of(bits_of(y) ^ SIGN)); }

real NAME(__mul, 3)(real x, real y) {
  const word sign = (bits_of(x) ^ bits_of(y)) & SIGN;
  const word x_size = bits_of(x) & ~SIGN, y_size = bits_of(y) & ~SIGN;
  if (is_zero_or_not_finite(x_size) || is_zero_or_not_finite(y_size)) {
    if (x_size > INFINITE) return real_of(bits_of(x) | QUIET);
    if (y_size > INFINITE) return real_of(bits_of(y) | QUIET);
    if (x_size != INFINITE && y_size != INFINITE) return real_of(sign);
    return real_of(x_size == 0 || y_size == 0 ? NOT_A_NUMBER : sign | INFINITE);
  }
  const unpacked a = unpack(x_size), b = unpack(y_size);
  int exponent = a.exponent + b.exponent - BIAS;
  // Scaled so that the high word is the significand with its extra bits, or twice that.
  word low;
  word product =
      wide_multiply(a.significand << (EXTRA_BITS + 1), b.significand << (WIDTH - 1 - FRACTION_BITS), &low);
  product |= low != 0;
  if (product & LEADING_ONE << (EXTRA_BITS + 1)) {
    product = shift_right_sticky(product, 1);
    exponent += 1;
  }
  return round_and_pack(sign, exponent, product);
}

real NAME(__div, 3)(real x, real y) {
  const word sign = (bits_of(x) ^ bits_of(y)) & SIGN;
  const word x_size = bits_of(x) & ~SIGN, y_size = bits_of(y) & ~SIGN;
  if (is_zero_or_not_finite(x_size) || is_zero_or_not_finite(y_size)) {
    if (x_size > INFINITE) return real_of(bits_of(x) | QUIET);
    if (y_size > INFINITE) return real_of(bits_of(y) | QUIET);
    if (x_size == y_size) return real_of(NOT_A_NUMBER);
    return real_of(x_size > y_size ? sign | INFINITE : sign);
  }
  unpacked a = unpack(x_size);
  const unpacked b = unpack(y_size);
  if (a.significand < b.significand) a.significand <<= 1, a.exponent -= 1;
  // The estimate is a little low at worst, so the remainder fits a word although its terms do not.
  word quotient = estimate_quotient(a.significand, b.significand);
  word remainder = (a.significand << (FRACTION_BITS + 1)) - quotient * b.significand;
  while (remainder >= b.significand) {
    remainder -= b.significand;
    quotient += 1;
    // Stops the optimiser from turning the loop into a division.
    __asm__("" : "+r"(remainder));
  }
  return round_and_pack(sign, a.exponent - b.exponent + BIAS,
                        quotient << (EXTRA_BITS - 1) | (remainder != 0));
}

real NAME(__powi, 2)(real base, int power) {
  real result = 1;
  for (unsigned rest = power < 0 ? -(unsigned)power : (unsigned)power; rest != 0; rest /= 2) {
    if (rest % 2) result *= base;
    if (rest > 1) base *= base;
  }
  return power < 0 ? 1 / result : result;
}

// -1, 0 or 1, or `unordered` if either is a NaN.
HELPER int compare(real x, real y, int unordered) {
  const word a = bits_of(x), b = bits_of(y);
  if ((a & ~SIGN) > INFINITE || (b & ~SIGN) > INFINITE) return unordered;
  if (a == b || ((a | b) & ~SIGN) == 0) return 0;
  return (a < b) != (((a | b) & SIGN) != 0) ? -1 : 1;
}

int NAME(__le, 2)(real x, real y) { return compare(x, y, 1); }
int NAME(__lt, 2)(real x, real y) __attribute__((alias(QUOTED(NAME(__le, 2)))));
int NAME(__eq, 2)(real x, real y) __attribute__((alias(QUOTED(NAME(__le, 2)))));
int NAME(__ne, 2)(real x, real y) __attribute__((alias(QUOTED(NAME(__le, 2)))));
int NAME(__ge, 2)(real x, real y) { return compare(x, y, -1); }
int NAME(__gt, 2)(real x, real y) __attribute__((alias(QUOTED(NAME(__ge, 2)))));
int NAME(__unord, 2)(real x, real y) { return compare(x, y, 2) == 2; }

// Defines the four conversions to and from integers of one size. Those to an integer cut off the fraction,
// and saturate where C leaves the result undefined.
#define CONVERSIONS(mode, bits, clz)                                                                      \
  HELPER real from_##mode(word sign, uint##bits##_t size) {                                               \
    if (size == 0) return real_of(0);                                                                     \
    const int top = bits - 1 - clz(size), excess = top - FRACTION_BITS;                                   \
    if (excess <= 0)                                                                                      \
      return real_of(sign | (((word)(top + BIAS - 1) << FRACTION_BITS) + ((word)size << -excess)));       \
    const int shift = excess - EXTRA_BITS;                                                                \
    if (shift <= 0) return round_and_pack(sign, top + BIAS, (word)size << -shift);                        \
    return round_and_pack(sign, top + BIAS, (word)(size >> shift) | (size << (bits - shift) != 0));       \
  }                                                                                                       \
  HELPER uint##bits##_t to_##mode(word magnitude, int usable_bits, uint##bits##_t too_large) {            \
    const int top = (int)(magnitude >> FRACTION_BITS) - BIAS;                                             \
    if (top < 0) return 0;                                                                                \
    if (top >= usable_bits) return too_large;                                                             \
    const word significand = (magnitude & FRACTION) | LEADING_ONE;                                        \
    if (top <= FRACTION_BITS) return significand >> (FRACTION_BITS - top);                                \
    return (uint##bits##_t)significand << (top - FRACTION_BITS);                                          \
  }                                                                                                       \
  real NAME(__floatun##mode, )(uint##bits##_t value) { return from_##mode(0, value); }                    \
  real NAME(__float##mode, )(int##bits##_t value) {                                                       \
    return from_##mode(value < 0 ? SIGN : 0, value < 0 ? -(uint##bits##_t)value : (uint##bits##_t)value); \
  }                                                                                                       \
  uint##bits##_t NAME(__fixuns, mode)(real x) {                                                           \
    return bits_of(x) & SIGN ? 0 : to_##mode(bits_of(x), bits, UINT##bits##_MAX);                         \
  }                                                                                                       \
  int##bits##_t NAME(__fix, mode)(real x) {                                                               \
    const uint##bits##_t negative = bits_of(x) >> (WIDTH - 1);                                            \
    const uint##bits##_t size = to_##mode(bits_of(x) & ~SIGN, bits - 1, INT##bits##_MAX + negative);      \
    return negative ? -size : size;                                                                       \
  }

CONVERSIONS(si, 32, __builtin_clz)
CONVERSIONS(di, 64, __builtin_clzll)
