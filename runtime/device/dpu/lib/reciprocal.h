// Floating-point division multiplies by a reciprocal found with Newton's method. Long division would be
// several times faster on a DPU, but this is the method of the SDK's library, and cycle counts must match it.
#pragma once

#include <stdint.h>

#define HELPER static inline __attribute__((always_inline))

// A little less than 2^63 / divisor, for a divisor whose top bit is set.
HELPER uint32_t reciprocal_of(uint32_t divisor) {
  // The straight line 3/4 + 1/sqrt(2) - x/2 is within 9% of 1/x from 1 to 2, and each round squares the
  // error.
  uint32_t estimate = 0x7504f333 - divisor;
#pragma unroll
  for (int round = 0; round < 3; ++round) {
    const uint32_t two_minus_product = -(uint32_t)((uint64_t)estimate * divisor >> 32);
    estimate = (uint32_t)((uint64_t)estimate * two_minus_product >> 31);
  }
  // Rounding can leave the estimate slightly high, and the result must not be.
  return estimate - 2;
}
