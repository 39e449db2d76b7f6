#pragma once

// Numbers on their way between the user and guest memory.

#include <string>

#include "tilevm/isa/element_type.hpp"
#include "tilevm/runtime/data/shape.hpp"
#include "tilevm/support/bytes.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// A 64-bit integer, which wraps, or a double.
struct Number {
  bool is_real = false;
  // An integer's bits.
  std::int64_t integer = 0;
  // The value of either kind. For an integer it tells 2^63 and above from the negative ones with the same
  // bits.
  double real = 0;

  static Number whole(std::int64_t value) { return {false, value, static_cast<double>(value)}; }
  static Number unsigned_whole(std::uint64_t value) {
    return {false, static_cast<std::int64_t>(value), static_cast<double>(value)};
  }
  static Number fraction(double value) { return {true, 0, value}; }
};

Number load_element(ElementType type, const std::uint8_t* bytes);

// Rounds to a float type and wraps to an integer one, cutting off any fraction.
void store_element(ElementType type, Number value, std::uint8_t* bytes);

// Whether the value is within the type's range, so that storing it loses nothing but a float's rounding. A
// type that is shown in hex has no sign, and takes both.
bool fits(ElementType type, Number value);

// The same, but taking an integer for its bits: -1 fits in a u8, and 255 in an i8.
bool fits_ignoring_sign(ElementType type, Number value);

// The shortest text that reads back as the same element.
std::string format_element(ElementType type, Number value);

// Elements as they lie in guest memory.
struct Array {
  ElementType type;
  Bytes bytes;

  std::size_t size() const { return bytes.size() / type.bytes; }
  Number operator[](std::size_t index) const { return load_element(type, &bytes[index * type.bytes]); }
};

// An array from a file or for one. Its values are in row-major order.
struct ShapedArray {
  Array values;
  Shape shape;
  // Whether it was read from text, which has two axes at most and no type of its own. The values then have a
  // type that holds them all.
  bool is_from_text = false;
  // Whether that text writes any number as a float, such as 2.0.
  bool has_decimals = false;
  // Whether that text opens with the row 0,1,2..., which pandas writes as the heading of unnamed columns.
  bool opens_with_column_numbers = false;
};

// Throws Error, listing the types.
ElementType element_type_named(std::string_view name, const SourceLocation& where);

}  // namespace tilevm
