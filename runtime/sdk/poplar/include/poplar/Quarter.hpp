#pragma once

// The format and scale of 8-bit floats. Each tensor of QUARTER has a one-byte tensor with these, its
// *metadata*.

#include <ostream>
#include <poplar/Core.hpp>

namespace poplar {

class QuarterMetadata {
 public:
  // The digits count the bits of the sign, the exponent and the fraction.
  enum class Format { F152, F143 };

  QuarterMetadata() = default;
  // Every value is multiplied by 2 to the power `scale`. Throws poplar_error unless that is -32 to 31.
  QuarterMetadata(Format format, signed char scale);
  explicit QuarterMetadata(unsigned char bits) : bits_(bits) {}

  Format getFormat() const { return (bits_ & 0x80) != 0 ? Format::F143 : Format::F152; }
  signed char getScale() const { return static_cast<signed char>((bits_ & 0x1f) - (bits_ & 0x20)); }
  void setFormat(Format format) { *this = QuarterMetadata(format, getScale()); }
  void setScale(signed char scale) { *this = QuarterMetadata(getFormat(), scale); }
  unsigned char getBinary() const { return bits_; }
  unsigned char& data() { return bits_; }
  const unsigned char& data() const { return bits_; }
  std::string toString() const {
    return (getFormat() == Format::F143 ? "F143 with scale " : "F152 with scale ") +
           std::to_string(getScale());
  }

  bool operator==(const QuarterMetadata& other) const { return bits_ == other.bits_; }
  bool operator!=(const QuarterMetadata& other) const { return bits_ != other.bits_; }

 private:
  unsigned char bits_ = 0;
};

inline std::ostream& operator<<(std::ostream& out, const QuarterMetadata& metadata) {
  return out << metadata.toString();
}

}  // namespace poplar
