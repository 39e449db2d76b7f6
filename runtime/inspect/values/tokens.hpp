#pragma once

// The words, numbers and signs of an expression.

#include <string_view>
#include <vector>

#include "tilevm/runtime/inspect/values/syntax.hpp"

namespace tilevm::values {

bool is_name_character(char character);

// The tokens are views of the text.
std::vector<std::string_view> tokens_of(std::string_view text);

// A number or a character in quotes, with the type that the language gives it.
Node literal_of(std::string_view token, Language language);

}  // namespace tilevm::values
