#pragma once

// Parsing numbers, splitting lists and other small jobs on text.

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tilevm {

// As std::from_chars, which libc++ 19 has only for integers. The format is `general` or `hex`.
std::from_chars_result double_from_chars(const char* begin, const char* end, double& value,
                                         std::chars_format format = std::chars_format::general);

// The number that is the whole of the text, if the type can hold it. An integer may be given a base.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  const char* const end = text.data() + text.size();
  Number value{};
  std::from_chars_result read{};
  if constexpr (std::is_floating_point_v<Number>)
    read = double_from_chars(text.data(), end, value);
  else
    read = std::from_chars(text.data(), end, value, base...);
  return read.ec == std::errc() && read.ptr == end ? std::optional(value) : std::nullopt;
}

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

std::string_view trimmed(std::string_view text);

// The pieces of a text between any of the separators, empty ones included.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// The items of a list such as "1,min(2,3),a[0,1]": a comma within brackets does not end one.
std::vector<std::string> split_list(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

// NAME=VALUE as -D takes it, where a bare NAME has the value 1.
std::pair<std::string, std::string> split_definition(std::string_view text);

// "1 wavelet", "3 wavelets".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace tilevm
