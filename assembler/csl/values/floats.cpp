#include "tilevm/assembler/csl/values/floats.hpp"

#include <bit>
#include <cmath>

#include "tilevm/isa/wse/half_format.hpp"
#include "tilevm/isa/wse/vector.hpp"

namespace tilevm::csl {

double decode_float(FloatFormat format, std::int64_t bits) {
  if (format == FloatFormat::f64) return std::bit_cast<double>(bits);
  if (format == FloatFormat::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return wse::HalfFormat::numbered(static_cast<unsigned>(format)).decode(static_cast<std::uint32_t>(bits));
}

std::int64_t encode_float(FloatFormat format, double value) {
  // Every format has one NaN, since the sign and payload of a computed one depend on the host.
  if (format == FloatFormat::f64) return std::bit_cast<std::int64_t>(std::isnan(value) ? NAN : value);
  if (format == FloatFormat::f32) return wse::float_result(static_cast<float>(value));
  return wse::HalfFormat::numbered(static_cast<unsigned>(format)).encode(value);
}

}  // namespace tilevm::csl
