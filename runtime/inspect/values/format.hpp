#pragma once

#include "tilevm/runtime/inspect/values/value.hpp"

namespace tilevm::values {

struct Format {
  // Shows every scalar's bits in hexadecimal.
  bool hex = false;
  // An array or a structure ends in "... 5 more" after this many parts, or once the text is this long.
  std::uint32_t most_parts = 200;
  std::size_t most_characters = 4000;
};

// The value on one line, such as "{id = 3, weights = {0.5, 2}, next = 0x00000140 <items+16>}". It never
// throws: a part that cannot be read is such as "<optimised out>" or "<error: ...>".
std::string format_value(const Frame& frame, const Value& value, const Format& format = {});

}  // namespace tilevm::values
