#pragma once

// Files of numbers. One whose name ends in .csv is text, and any other is NumPy's. These functions throw
// Error.

#include "tilevm/runtime/data/values.hpp"

namespace tilevm {

ShapedArray read_array(const std::string& path);
void write_array(const std::string& path, const ShapedArray& contents);

// The type that a file gives to a buffer that has none: its own or, for text, f32 if it has decimals
// and otherwise i32.
ElementType type_shown_by(const ShapedArray& file);

// For a file whose length nothing confirms, so that a row too many would go unnoticed.
void refuse_possible_heading(const ShapedArray& file, const std::string& path);

}  // namespace tilevm
