// The conversions that a tile has no instruction for: those between singles or halves, and doubles or 64-bit
// integers.

#include "../../dpu/lib/float_formats.h"

#define BITS_OF(value, Bits) __builtin_bit_cast(Bits, value)

double __extendsfdf2(float x) { return BITS_OF(convert(BITS_OF(x, uint32_t), binary32, binary64), double); }
float __truncdfsf2(double x) {
  return BITS_OF((uint32_t)convert(BITS_OF(x, uint64_t), binary64, binary32), float);
}

// As in the tile's own conversions, a finite value that is too large gives the greatest half.
__fp16 __truncdfhf2(double x) {
  const uint16_t bits = convert(BITS_OF(x, uint64_t), binary64, binary16);
  const int overflows = (bits & 0x7fff) == 0x7c00 && __builtin_isfinite(x);
  return BITS_OF((uint16_t)(bits - overflows), __fp16);
}

// The top 32 bits round as the whole would, if the lowest of them is set when any below is.
float __floatundisf(uint64_t value) {
  if (value >> 32 == 0) return (float)(uint32_t)value;
  const int dropped = 32 - __builtin_clz((uint32_t)(value >> 32));
  const uint32_t top = (uint32_t)(value >> dropped) | (value << (64 - dropped) != 0);
  return (float)top * BITS_OF((127 + dropped) << 23, float);
}

float __floatdisf(int64_t value) {
  return value < 0 ? -__floatundisf(-(uint64_t)value) : __floatundisf((uint64_t)value);
}

uint64_t __fixunssfdi(float x) {
  const uint32_t high = (uint32_t)(x * 0x1p-32f);
  return (uint64_t)high << 32 | (uint32_t)(x - (float)high * 0x1p32f);
}

int64_t __fixsfdi(float x) { return (int64_t)(x < 0 ? -__fixunssfdi(-x) : __fixunssfdi(x)); }

// Every finite half is below 2^16, so a single holds exactly whatever matters.
__fp16 __floatundihf(uint64_t value) { return __floatundisf(value); }
__fp16 __floatdihf(int64_t value) { return __floatdisf(value); }
uint64_t __fixunshfdi(__fp16 x) { return (uint32_t)x; }
int64_t __fixhfdi(__fp16 x) { return (int32_t)x; }
