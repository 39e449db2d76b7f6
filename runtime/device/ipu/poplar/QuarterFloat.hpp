// 8-bit floats, converted in software. A quarter's format and scale are its tensor's *metadata*.
#pragma once

#include "../ipudef.h"
#include "TileConstants.hpp"

struct quarter {
  unsigned char value;
};

struct quarter_metadata {
  // The digits count the bits of the sign, the exponent and the fraction.
  enum format { f152, f143 } fmt;
  // Every value is multiplied by 2 to this power.
  signed char scale;
};

#if __IPU_ARCH_VERSION__ == 21
// Sets the format and the scale with which this worker's instructions convert quarters. Both directions
// multiply by the scale, so a conversion to quarters needs the opposite of its tensor's.
inline void setQuarterConfig(quarter_metadata metadata) {
  const bool is_f143 = metadata.fmt == quarter_metadata::f143;
  __builtin_ipu_uput(is_f143 << CSR_W_FP_NFMT__ARF_FMT__SHIFT, CSR_W_FP_NFMT__INDEX);
  __builtin_ipu_uput(metadata.scale & CSR_W_FP_SCL__SCALE__MASK, CSR_W_FP_SCL__INDEX);
}
#endif

namespace poplar {

using ::quarter;
using ::quarter_metadata;
#if __IPU_ARCH_VERSION__ == 21
using ::setQuarterConfig;
#endif

// The top bit is set for f143, and the low 6 bits are the signed scale.
using MetadataType = unsigned char;

inline quarter_metadata unpackMetadata(const MetadataType* metadata) {
  return {*metadata >> 7 != 0 ? quarter_metadata::f143 : quarter_metadata::f152,
          static_cast<signed char>((*metadata & 0x1f) - (*metadata & 0x20))};
}

namespace detail {

// Neither format has an infinity or a negative zero. The bits of that zero are the one NaN.
constexpr unsigned char quarter_nan = 0x80;

constexpr int fraction_bits(quarter_metadata metadata) {
  return metadata.fmt == quarter_metadata::f143 ? 3 : 2;
}

// The exponent of the least normal quarter, with the scale.
constexpr int least_exponent(quarter_metadata metadata) {
  return (metadata.fmt == quarter_metadata::f143 ? -7 : -15) + metadata.scale;
}

inline float power_of_two(int exponent) { return __builtin_bit_cast(float, (exponent + 127) << 23); }

}  // namespace detail

inline float toFloat(quarter source, quarter_metadata metadata) {
  if (source.value == detail::quarter_nan) return __builtin_nanf("");
  const int bits = detail::fraction_bits(metadata);
  const int magnitude = source.value & 0x7f;
  // Subnormal quarters lie as far apart as the least normal ones.
  const int doublings = __builtin_elementwise_max((magnitude >> bits) - 1, 0);
  const float value = float(magnitude - (doublings << bits)) *
                      detail::power_of_two(detail::least_exponent(metadata) + doublings - bits);
  return source.value > 0x7f ? -value : value;
}

inline half toHalf(quarter source, quarter_metadata metadata) { return toFloat(source, metadata); }

// Rounds to nearest. A value that is too large gives the greatest quarter or, on request, NaN.
inline quarter toQuarter(float source, quarter_metadata metadata, bool nan_on_overflow = false) {
  if (!__builtin_isfinite(source)) return {detail::quarter_nan};
  const int bits = detail::fraction_bits(metadata);
  const int least = detail::least_exponent(metadata);
  const int exponent = __builtin_elementwise_max((__builtin_bit_cast(int, source) >> 23 & 0xff) - 127, least);
  const int steps = int(__builtin_rintf(__builtin_fabsf(source) * detail::power_of_two(bits - exponent)));
  const int magnitude = ((exponent - least) << bits) + steps;
  if (magnitude > 0x7f && nan_on_overflow) return {detail::quarter_nan};
  const int sign = source < 0 && magnitude != 0 ? 0x80 : 0;
  return {static_cast<unsigned char>(sign | __builtin_elementwise_min(magnitude, 0x7f))};
}

}  // namespace poplar
