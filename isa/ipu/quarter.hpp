#pragma once

// Mk21's 8-bit floats, or quarters. They have denormals, but no infinity and no negative zero: 0x80 stands
// for every error.

#include "tilevm/isa/ipu/float_unit.hpp"

namespace tilevm::ipu {

inline constexpr std::uint8_t quarter_error = 0x80;

struct QuarterFormat {
  int fraction_bits = 0;
  int bias = 0;

  // With four bits of exponent and three of fraction, or else with five and two.
  static QuarterFormat of(bool is_143) { return is_143 ? QuarterFormat{3, 8} : QuarterFormat{2, 16}; }
  // `which` is fp::weights_are_143 or fp::registers_are_143.
  static QuarterFormat of(const FloatUnit& unit, Word which) {
    return of((unit.quarter_formats & which) != 0);
  }

  // The value of `quarter_error` is a NaN.
  float value_of(std::uint8_t quarter) const;
};

// The power of two that $FP_SCL selects.
float quarter_scale_factor(const FloatUnit& unit);

// The quarters of a register pair as arithmetic takes them: the error is invalid.
std::array<float, 8> quarter_operands(FloatUnit& unit, Pair quarters, QuarterFormat format);

// Both conversions multiply by quarter_scale_factor.
Pair quarters_to_halves(FloatUnit& unit, Word quarters);
Pair halves_to_quarters(FloatUnit& unit, Quad halves);

}  // namespace tilevm::ipu
