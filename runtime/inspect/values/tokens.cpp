#include "tilevm/runtime/inspect/values/tokens.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "tilevm/support/text.hpp"

namespace tilevm::values {
namespace {

// Longer signs come before their beginnings.
constexpr std::string_view long_signs[] = {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->",
                                           "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"};

bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::size_t length_of_name(std::string_view rest) {
  return static_cast<std::size_t>(std::find_if_not(rest.begin(), rest.end(), is_name_character) -
                                  rest.begin());
}

std::size_t length_of_number(std::string_view rest) {
  const bool is_hex = rest.starts_with("0x") || rest.starts_with("0X");
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char next = rest[length];
    const bool is_sign =
        (next == '+' || next == '-') && !is_hex && (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    if (!is_name_character(next) && next != '.' && !is_sign) break;
  }
  return length;
}

std::size_t length_of_token(std::string_view rest, std::string_view previous) {
  const bool follows_operand =
      !previous.empty() && (is_name_character(previous.back()) || previous == ")" || previous == "]");
  // The 1 of a symbol such as "table.1" is a name.
  if (is_digit(rest[0]) && previous != ".") return length_of_number(rest);
  if (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]) && !follows_operand)
    return length_of_number(rest);
  if (is_name_character(rest[0])) return length_of_name(rest);
  if (rest[0] == '\'') return std::min(rest.find('\'', rest.starts_with("'\\") ? 3 : 2), rest.size() - 1) + 1;
  // CSL's `p.*=1` sets what `p` points to.
  if (rest[0] == '*' && previous == ".") return 1;
  for (const std::string_view sign : long_signs)
    if (rest.starts_with(sign)) return sign.size();
  return 1;
}

Node literal(std::string type, std::uint64_t bits) { return {.type = {std::move(type)}, .bits = bits}; }

std::optional<std::uint64_t> character_in(std::string_view token) {
  if (token.size() == 3 && token[1] != '\\' && token[2] == '\'') return static_cast<unsigned char>(token[1]);
  if (token.size() != 4 || token[1] != '\\' || token[3] != '\'') return std::nullopt;
  const std::size_t escape = std::string_view("0ntr\\'\"").find(token[2]);
  if (escape == std::string_view::npos) return std::nullopt;
  return "\0\n\t\r\\'\""[escape];
}

std::optional<Node> float_literal(std::string_view digits, Language language) {
  const bool is_single = language == Language::c && digits.ends_with('f');
  const std::optional<double> value =
      parse_number<double>(digits.substr(0, digits.size() - (is_single ? 1 : 0)));
  if (!value) return std::nullopt;
  if (is_single) return literal("float", std::bit_cast<std::uint32_t>(static_cast<float>(*value)));
  return literal(language == Language::c ? "double" : "comptime_float", std::bit_cast<std::uint64_t>(*value));
}

// C gives a literal the first type that holds it. A decimal one is unsigned only if it says so.
std::string c_type_of(std::uint64_t value, bool is_decimal, std::string_view suffix) {
  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  const bool is_long = suffix.find('l') != std::string_view::npos;
  if (!is_long && !is_unsigned && value <= INT32_MAX) return "int";
  if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX) return "uint32_t";
  return is_unsigned || value > INT64_MAX ? "uint64_t" : "int64_t";
}

std::optional<Node> integer_literal(std::string_view digits, Language language) {
  const std::size_t end = language == Language::c ? digits.find_last_not_of("ul") + 1 : digits.size();
  const std::string_view suffix = digits.substr(end);
  digits = digits.substr(0, end);
  int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : digits.starts_with("0o") ? 8 : 10;
  if (base != 10)
    digits.remove_prefix(2);
  else if (language == Language::c && digits.starts_with('0'))
    base = 8;
  const std::optional<std::uint64_t> value = parse_number<std::uint64_t>(digits, base);
  if (!value || suffix.size() > 3) return std::nullopt;
  if (language == Language::c) return literal(c_type_of(*value, base == 10, suffix), *value);
  return literal(*value > INT64_MAX ? "u64" : "comptime_int", *value);
}

}  // namespace

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '$';
}

std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!(text = trimmed(text)).empty()) {
    const std::size_t length = length_of_token(text, tokens.empty() ? std::string_view() : tokens.back());
    tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

Node literal_of(std::string_view token, Language language) {
  if (token.starts_with('\'')) {
    const std::optional<std::uint64_t> character = character_in(token);
    if (!character) fail({}, "{} is not a character", token);
    return literal(language == Language::c ? "int" : "comptime_int", *character);
  }
  std::string digits;
  for (const char character : token)
    if (character != '_' || language == Language::c)
      digits += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  const bool is_float = !digits.starts_with("0x") && digits.find_first_of(".e") != std::string::npos;
  std::optional<Node> node = is_float ? float_literal(digits, language) : integer_literal(digits, language);
  if (!node) fail({}, "'{}' is not a number of up to 64 bits", token);
  return std::move(*node);
}

}  // namespace tilevm::values
