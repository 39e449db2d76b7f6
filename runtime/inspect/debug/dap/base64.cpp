#include "tilevm/runtime/inspect/debug/dap/base64.hpp"

#include "tilevm/support/diagnostic.hpp"

namespace tilevm::debug {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::string to_base64(ByteView bytes) {
  std::string text;
  for (std::size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const unsigned pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < bytes.size() ? bytes[bit / 8 + 1] : 0);
    text += base64_digits[pair >> (10 - bit % 8) & 63];
  }
  text.resize(round_up(text.size(), 4), '=');
  return text;
}

Bytes from_base64(std::string_view text) {
  Bytes bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char each : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t digit = base64_digits.find(each);
    if (digit == std::string_view::npos) fail({}, "the data is not in base64");
    bits = bits << 6 | digit;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes.push_back(bits >> count & 0xff);
  }
  return bytes;
}

}  // namespace tilevm::debug
