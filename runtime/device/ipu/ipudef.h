// The tile's types, with what C++ says of `half`.
#pragma once

#ifndef __ASSEMBLER__
#include "arch/types.h"
#endif

#ifdef __cplusplus
#include <limits>

constexpr half operator""_h(long double value) { return half(value); }

template <>
class std::numeric_limits<half> {
  static constexpr half of(unsigned short bits) { return __builtin_bit_cast(half, bits); }

 public:
  static constexpr bool is_specialized = true, is_signed = true, is_bounded = true, has_quiet_NaN = true;
  // The tile's arithmetic has no infinite half.
  static constexpr bool is_integer = false, is_exact = false, is_iec559 = false, is_modulo = false,
                        has_infinity = false, has_signaling_NaN = false, has_denorm_loss = false,
                        traps = false, tinyness_before = false;
  static constexpr int radix = 2, digits = 11, digits10 = 3, max_digits10 = 5;
  static constexpr int min_exponent = -13, max_exponent = 16, min_exponent10 = -4, max_exponent10 = 4;
  static constexpr float_denorm_style has_denorm = denorm_present;
  // Rounding may be stochastic.
  static constexpr float_round_style round_style = round_indeterminate;

  // Graphcore's header gives 0 here, and not the least normal half.
  static constexpr half min() noexcept { return of(0); }
  static constexpr half max() noexcept { return of(0x7bff); }
  static constexpr half lowest() noexcept { return of(0xfbff); }
  static constexpr half epsilon() noexcept { return of(0x1400); }
  static constexpr half round_error() noexcept { return of(0x3c00); }
  static constexpr half denorm_min() noexcept { return of(1); }
  static constexpr half infinity() noexcept { return of(0x7c00); }
  static constexpr half quiet_NaN() noexcept { return of(0x7e00); }
  static constexpr half signaling_NaN() noexcept { return quiet_NaN(); }
};
#endif
