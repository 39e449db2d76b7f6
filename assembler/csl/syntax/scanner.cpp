#include "tilevm/assembler/csl/syntax/scanner.hpp"

#include <algorithm>
#include <array>
#include <boost/spirit/home/x3/char.hpp>
#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/numeric/uint.hpp>
#include <boost/spirit/home/x3/operator.hpp>
#include <boost/spirit/home/x3/string/literal_string.hpp>
#include <charconv>

#include "tilevm/support/text.hpp"

namespace tilevm::csl::syntax {
namespace {

namespace x3 = boost::spirit::x3;

// X3's own character classes assert on bytes above 127, which comments and strings may hold.
struct CharacterIn : x3::char_parser<CharacterIn> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  constexpr explicit CharacterIn(std::string_view members) : set(members) {}
  bool test(char character, const auto& /*context*/) const { return set.find(character) != set.npos; }

  std::string_view set;
};

constexpr CharacterIn letter{"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"};
constexpr CharacterIn digit{"0123456789"};
constexpr CharacterIn hex_digit{"0123456789abcdefABCDEF"};
constexpr CharacterIn sign{"+-"};
constexpr CharacterIn line_end{"\n"};
constexpr CharacterIn point{"."};

const auto blanks = *(CharacterIn{" \t\r\n\f\v"} | ("//" >> *~line_end));
const auto word = letter >> *(letter | digit);
const auto decimal = digit >> *(digit | CharacterIn{"_"});
const auto hexadecimal = hex_digit >> *(hex_digit | CharacterIn{"_"});
const auto exponent = CharacterIn{"eE"} >> -sign >> decimal;
const auto binary_exponent = CharacterIn{"pP"} >> -sign >> decimal;
const auto decimal_float =
    (decimal >> ((point >> -decimal >> -exponent) | exponent)) | (point >> decimal >> -exponent);
const auto hex_float = "0x" >> hexadecimal >> ((point >> -hexadecimal >> -binary_exponent) | binary_exponent);

// Longest first. The last four are C's, known only so that a message can name them.
constexpr std::array<std::string_view, 23> long_punctuation{
    "<<=", ">>=", "<<", ">>", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=",
    "%=",  "&=",  "|=", "^=", "=>", "->", ".*", "&&", "||", "++", "/*"};

// `layout`, `align`, `packed` and the like mean something only where no name could stand.
constexpr std::array<std::string_view, 23> keywords{
    "and",    "asm",    "break",  "comptime", "const", "continue", "else", "enum",
    "export", "extern", "fn",     "for",      "if",    "inline",   "or",   "param",
    "return", "struct", "switch", "task",     "union", "var",      "while"};

// Where the pattern's match at `begin` ends; `begin` when there is none.
const char* past(const auto& pattern, const char* begin, const char* end) {
  const char* stop = begin;
  return x3::parse(stop, end, pattern) ? stop : begin;
}

std::string without_underscores(const char* begin, const char* end) {
  std::string text(begin, end);
  std::erase(text, '_');
  return text;
}

std::string_view advice_for(std::string_view token) {
  if (token == "&&") return "CSL spells it 'and'";
  if (token == "||") return "CSL spells it 'or'";
  if (token == "++") return "write '+= 1'";
  if (token == "/*") return "CSL has only '//' comments";
  if (token == "?") return "write 'if (condition) a else b'";
  return {};
}

}  // namespace

Scanner::Scanner(const SourceFile& file)
    : position(file.text.data()), end(position + file.text.size()), file_(file) {}

const char* Scanner::next() const { return past(blanks, position, end); }

std::string_view Scanner::peek() const {
  const char* begin = next();
  if (const char* stop = past(word, begin, end); stop != begin) return {begin, stop};
  const std::string_view rest(begin, end);
  for (const std::string_view punctuation : long_punctuation)
    if (rest.starts_with(punctuation)) return rest.substr(0, punctuation.size());
  return rest.substr(0, 1);
}

bool Scanner::read(std::string_view token) {
  if (!std::string_view(next(), end).starts_with(token)) return false;
  const std::string_view found = peek();
  if (found != token) return false;
  position = found.end();
  return true;
}

bool Scanner::read_identifier(ast::Name& name) {
  return std::find(keywords.begin(), keywords.end(), peek()) == keywords.end() && read_word(name);
}

bool Scanner::read_word(ast::Name& name) {
  const char* begin = next();
  const char* stop = past(word, begin, end);
  if (stop == begin) return false;
  name = {{begin, stop}, span(begin, stop)};
  position = stop;
  return true;
}

bool Scanner::read_builtin(ast::Name& name) {
  const char* begin = next();
  const char* stop = past('@' >> word, begin, end);
  if (stop == begin) return false;
  name = {{begin + 1, stop}, span(begin, stop)};
  position = stop;
  return true;
}

bool Scanner::accept_number(const char* begin, const char* stop) {
  if (const char* suffix_end = past(+(letter | digit), stop, end); suffix_end != stop)
    fail(ast::locate(span(begin, suffix_end)), "'{}' is not a number", std::string_view(begin, suffix_end));
  position = stop;
  return true;
}

bool Scanner::read_float(double& value) {
  const char* begin = next();
  const char* stop = past(hex_float | decimal_float, begin, end);
  if (stop == begin) return false;
  const bool is_hex = begin[1] == 'x';
  const std::string text = without_underscores(begin + (is_hex ? 2 : 0), stop);
  const auto format = is_hex ? std::chars_format::hex : std::chars_format::general;
  if (double_from_chars(text.data(), text.data() + text.size(), value, format).ec != std::errc{})
    fail(ast::locate(span(begin, stop)), "{} is beyond the range of comptime_float",
         std::string_view(begin, stop));
  return accept_number(begin, stop);
}

bool Scanner::read_integer(std::string& digits, unsigned& radix) {
  const char* begin = next();
  const auto read_in = [&](unsigned base, const auto& pattern) {
    const char* stop = past(pattern, begin, end);
    if (stop == begin) return false;
    radix = base;
    digits = without_underscores(begin + (base == 10 ? 0 : 2), stop);
    return accept_number(begin, stop);
  };
  if (read_in(16, '0' >> CharacterIn{"xX"} >> hexadecimal) ||
      read_in(2, "0b" >> CharacterIn{"01"} >> *CharacterIn{"01_"}) ||
      read_in(8, "0o" >> CharacterIn{"01234567"} >> *CharacterIn{"01234567_"}) || read_in(10, decimal))
    return true;

  std::string character;
  if (!read_quoted('\'', character)) return false;
  if (character.size() != 1)
    fail(ast::locate(span(begin, position)), "a character literal holds exactly one byte");
  radix = 10;
  digits = std::to_string(static_cast<unsigned char>(character[0]));
  return true;
}

bool Scanner::read_string(std::string& bytes) { return read_quoted('"', bytes); }

bool Scanner::read_quoted(char quote, std::string& bytes) {
  static constexpr std::string_view escapes = "nrt0\\'\"";
  static constexpr std::array meanings{'\n', '\r', '\t', '\0', '\\', '\'', '"'};
  const char* begin = next();
  if (begin == end || *begin != quote) return false;
  const char* at = begin + 1;
  while (at != end && *at != quote && *at != '\n') {
    unsigned code = 0;
    if (*at != '\\') {
      bytes += *at++;
    } else if (const std::size_t known = escapes.find(at[1]); known != escapes.npos) {
      bytes += meanings.at(known);
      at += 2;
    } else if (x3::parse(at, end, "\\x" >> x3::uint_parser<unsigned, 16, 2, 2>{}, code)) {
      bytes += static_cast<char>(code);
    } else {
      throw Error(Diagnostic::error(ast::locate(span(at, at + 1)), "unknown escape sequence")
                      .help(R"(the escapes are \n, \r, \t, \\, \', \" and \x with two hex digits)"));
    }
  }
  if (at == end || *at != quote) fail(ast::locate(span(begin, at)), "the closing {} is missing", quote);
  position = at + 1;
  return true;
}

ast::Span Scanner::span(const char* begin, const char* stop) const {
  const char* text = file_.text.data();
  return {&file_, static_cast<std::uint32_t>(begin - text), static_cast<std::uint32_t>(stop - text)};
}

SourceLocation Scanner::locate_next() const {
  const std::string_view token = peek();
  return ast::locate(span(token.begin(), token.end()));
}

void Scanner::fail_expecting(std::string_view what) const {
  std::string_view token = peek();
  if (const char* stop = past(+(letter | digit | CharacterIn{"@"}), token.begin(), end);
      stop != token.begin())
    token = {token.begin(), stop};
  std::string found = fmt::format("'{}'", token);
  if (token.empty())
    found = "the end of the file";
  else if (const auto byte = static_cast<unsigned char>(token[0]); byte < ' ' || byte > '~')
    found = fmt::format("the byte {:#04x}", byte);

  // What is missing at the end of a line belongs there, not before whatever comes lines later.
  const bool on_later_line = std::find(position, token.begin(), '\n') != token.begin();
  const bool ends_line = token.empty() || (on_later_line && what.starts_with('\''));
  const ast::Span place = ends_line ? span(position, position) : span(token.begin(), token.end());
  throw Error(Diagnostic::error(ast::locate(place), "expected {}, found {}", what, found)
                  .help("{}", advice_for(token)));
}

}  // namespace tilevm::csl::syntax
