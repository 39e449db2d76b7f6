// A half with access to its bits. It computes as a float.
#pragma once

#include "../ipudef.h"

namespace poplar {

class IeeeHalf {
 public:
  IeeeHalf() = default;
  IeeeHalf(float value) : value_(value) {}

  static IeeeHalf fromBits(unsigned short bits) { return __builtin_bit_cast(IeeeHalf, bits); }
  unsigned short bit16() const { return __builtin_bit_cast(unsigned short, value_); }
  operator float() const { return value_; }

 private:
  half value_;
};

}  // namespace poplar
