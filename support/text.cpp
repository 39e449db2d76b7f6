#include "tilevm/support/text.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>

namespace tilevm {

std::from_chars_result double_from_chars(const char* begin, const char* end, double& value,
                                         std::chars_format format) {
  // strtod also takes blanks, a plus and "0x" before a number, so it is not shown those.
  const char* const digits = begin + (begin != end && *begin == '-');
  const std::string_view stops = " \t\n\v\f\rxX";
  const char* const stop = std::find_first_of(digits, end, stops.begin(), stops.end());
  if (digits == stop || *digits == '+' || *digits == '-') return {begin, std::errc::invalid_argument};
  // Infinity and NaN are spelled alike in both formats.
  const bool is_name = std::string_view("iInN").find(*digits) != std::string_view::npos;
  const std::string_view prefix = format == std::chars_format::hex && !is_name ? "0x" : "";
  const std::string text = std::string(begin, digits).append(prefix).append(digits, stop);

  // A host program may have chosen a locale with a decimal comma.
  static const locale_t plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* after = nullptr;
  errno = 0;
  const double result = strtod_l(text.c_str(), &after, plain_locale);
  const std::ptrdiff_t length = after - text.c_str() - std::ssize(prefix);
  if (length <= digits - begin) return {begin, std::errc::invalid_argument};
  if (errno == ERANGE && (result == 0 || std::isinf(result)))
    return {begin + length, std::errc::result_out_of_range};
  value = result;
  return {begin + length, std::errc()};
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  return text.starts_with("0x") ? parse_number<std::uint64_t>(text.substr(2), 16)
                                : parse_number<std::uint64_t>(text);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1)
    pieces.emplace_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
  return pieces;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if (letter == ',' && depth <= 0)
      items.emplace_back();
    else
      items.back() += letter;
  }
  return items;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

std::pair<std::string, std::string> split_definition(std::string_view text) {
  const std::size_t equals = text.find('=');
  return {std::string(text.substr(0, equals)),
          std::string(equals == text.npos ? "1" : text.substr(equals + 1))};
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tilevm
