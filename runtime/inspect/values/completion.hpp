#pragma once

#include "tilevm/runtime/inspect/values/frame.hpp"

namespace tilevm::values {

struct Completions {
  // Each name replaces the text from here on.
  std::size_t start = 0;
  // Sorted.
  std::vector<std::string> names;
};

// The variables, members or registers that could finish the last word of a partly typed expression. It never
// throws, and changes nothing.
Completions complete(const Frame& frame, std::string_view text);

}  // namespace tilevm::values
