// The routines that convert between half, single and double precision.
#include "float_formats.h"

// Floating-point values travel in integer registers, so these take and give their bits.
uint64_t __extendsfdf2(uint32_t bits) { return convert(bits, binary32, binary64); }
uint32_t __truncdfsf2(uint64_t bits) { return convert(bits, binary64, binary32); }
uint32_t __extendhfsf2(uint32_t bits) { return convert((uint16_t)bits, binary16, binary32); }
uint32_t __truncsfhf2(uint32_t bits) { return convert(bits, binary32, binary16); }
uint32_t __truncdfhf2(uint64_t bits) { return convert(bits, binary64, binary16); }
uint32_t __gnu_h2f_ieee(uint32_t bits) __attribute__((alias("__extendhfsf2")));
uint32_t __gnu_f2h_ieee(uint32_t bits) __attribute__((alias("__truncsfhf2")));
