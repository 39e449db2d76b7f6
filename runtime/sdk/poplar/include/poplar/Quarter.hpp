#pragma once

// The format and scale of 8-bit floats. Hosts may name them, but tensors of QUARTER are not implemented.

#include <poplar/Core.hpp>

namespace poplar {

class QuarterMetadata {
 public:
  enum class Format { F152, F143 };

  QuarterMetadata() = default;
  QuarterMetadata(Format format, signed char scale) : format_(format), scale_(scale) {}

  Format getFormat() const { return format_; }
  signed char getScale() const { return scale_; }
  void setFormat(Format format) { format_ = format; }
  void setScale(signed char scale) { scale_ = scale; }
  std::uint8_t getBinary() const { throwNotImplemented("the type quarter"); }

  bool operator==(const QuarterMetadata& other) const {
    return format_ == other.format_ && scale_ == other.scale_;
  }
  bool operator!=(const QuarterMetadata& other) const { return !(*this == other); }

 private:
  Format format_ = Format::F152;
  signed char scale_ = 0;
};

}  // namespace poplar
