#include "tilevm/emulator/print_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace tilevm {
namespace {

// Keeps a wild width or precision from taking the host's memory.
constexpr std::int64_t widest_field = 4096;

// One % specification of a format.
struct Conversion {
  std::string flags;
  int width = 0;
  // Negative for none.
  int precision = -1;
  // The width of an integer argument, as the length modifiers give it.
  unsigned bits = 32;
  char letter = 0;
};

class Formatter {
 public:
  explicit Formatter(std::string_view records) : rest_(records) {}

  // Our libraries write the format's text, with the raw arguments of each conversion in line.
  std::string run() {
    while (!rest_.empty()) {
      const std::string_view start = rest_;
      if (const char byte = take<char>(); byte != '%') {
        text_ += byte;
        continue;
      }
      const Conversion conversion = take_conversion();
      convert(conversion, start.substr(0, start.size() - rest_.size()), sizeof(std::uint64_t));
    }
    return std::move(text_);
  }

  // UPMEM's library writes the conversions of a call as one string, in which plain text is a %s, then
  // their values, then padding.
  std::string run_vendor_records() {
    for (std::size_t start = 0; (start = rest_.find('%')) != std::string_view::npos;) {
      rest_.remove_prefix(start);
      const std::string conversions = take_string();
      for (std::size_t at = 0, next = 0; at != std::string::npos && !rest_.empty(); at = next) {
        next = conversions.find('%', at + 1);
        convert_as_vendor(std::string_view(conversions).substr(at, next - at));
      }
    }
    return std::move(text_);
  }

 private:
  // The SDK prints a conversion that it does not know, such as %g or the %h of %hd, and skips 4 bytes.
  void convert_as_vendor(std::string_view spelling) {
    Conversion conversion = Formatter(spelling.substr(1)).take_conversion();
    const char letter = spelling.back();
    const bool is_known = std::string_view("scbdixXopueEf").find(letter) != std::string_view::npos;
    conversion.letter = is_known ? letter : '?';
    const bool is_wide = letter == 'e' || letter == 'E' || letter == 'f' ||
                         (is_known && letter != 'b' && conversion.bits == 64);
    convert(conversion, spelling, letter == 'c' ? 1 : is_wide ? 8 : 4);
  }

  std::string take_string() {
    std::string value(rest_.substr(0, rest_.find('\0')));
    rest_.remove_prefix(std::min(value.size() + 1, rest_.size()));
    return value;
  }

  template <class T>
  T take(std::size_t bytes = sizeof(T)) {
    T value{};
    is_cut_short_ |= rest_.size() < bytes;
    if (!is_cut_short_) std::memcpy(&value, rest_.data(), bytes);
    rest_.remove_prefix(std::min(bytes, rest_.size()));
    return value;
  }

  // Reads what follows a '%', up to and including its letter. The letter is 0 if the log ends first.
  Conversion take_conversion() {
    Conversion conversion;
    int* field = &conversion.width;
    const auto set_field = [&](std::int64_t value) {
      *field = static_cast<int>(std::clamp(value, -widest_field, widest_field));
    };
    for (;;) {
      const char byte = take<char>();
      const bool is_digit = byte >= '0' && byte <= '9';
      if (std::string_view(" #+-").find(byte) != std::string_view::npos ||
          (byte == '0' && field == &conversion.width && *field == 0)) {
        conversion.flags += byte;
      } else if (is_digit) {
        set_field(*field * 10 + (byte - '0'));
      } else if (byte == '*') {
        set_field(take<std::int32_t>());
      } else if (byte == '.') {
        field = &conversion.precision;
        *field = 0;
      } else if (byte == 'h') {
        conversion.bits = conversion.bits == 16 ? 8 : 16;
      } else if (byte == 'l' || byte == 'j' || byte == 'L') {
        conversion.bits = 64;
      } else if (byte != 'z' && byte != 't') {
        conversion.letter = byte;
        return conversion;
      }
    }
  }

  template <class T>
  void print(const Conversion& conversion, std::string_view letters, T value) {
    const std::string format = fmt::format("%{}*.*{}", conversion.flags, letters);
    const auto print_to = [&](char* out, std::size_t room) {
      return std::snprintf(out, room, format.c_str(), conversion.width, conversion.precision, value);
    };
    const std::size_t length = std::max(print_to(nullptr, 0), 0);
    text_.resize(text_.size() + length);
    print_to(text_.data() + text_.size() - length, length + 1);
  }

  void convert(const Conversion& conversion, std::string_view spelling, std::size_t number_bytes) {
    const char letter = conversion.letter;
    if (letter == 0) return;
    if (letter == '%') {
      text_ += '%';
      return;
    }
    if (letter == 's') return print(conversion, "s", take_string().c_str());
    const auto raw = take<std::uint64_t>(number_bytes);
    if (is_cut_short_) return;
    const unsigned unused = 64 - conversion.bits;
    const unsigned long long value = raw << unused >> unused;
    switch (letter) {
      case 'd':
      case 'i': return print(conversion, "lld", static_cast<long long>(raw << unused) >> unused);
      case 'o':
      case 'u':
      case 'x':
      case 'X': return print(conversion, std::string("ll") + letter, value);
      case 'a':
      case 'A':
      case 'e':
      case 'E':
      case 'f':
      case 'F':
      case 'g':
      case 'G': return print(conversion, {&letter, 1}, std::bit_cast<double>(raw));
      case 'c': return print(conversion, "c", static_cast<int>(value));
      case 'p': return print(conversion, "p", reinterpret_cast<void*>(value));
      case 'b':
        // The SDK's own conversion: 32 bits, the lowest first.
        for (unsigned bit = 0; bit < 32; ++bit) text_ += (value >> bit & 1) != 0 ? '1' : '0';
        return;
      default: text_ += spelling;
    }
  }

  std::string_view rest_;
  bool is_cut_short_ = false;
  std::string text_;
};

}  // namespace

std::string format_print_records(std::string_view records) { return Formatter(records).run(); }

std::string format_upmem_print_records(std::string_view records) {
  return Formatter(records).run_vendor_records();
}

}  // namespace tilevm
