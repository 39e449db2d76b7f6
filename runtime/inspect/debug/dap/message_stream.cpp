#include "tilevm/runtime/inspect/debug/dap/message_stream.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::debug {
namespace {

constexpr std::size_t longest_header = 1024;
constexpr std::size_t longest_message = 64 << 20;

std::size_t length_in(std::string_view header) {
  for (const std::string& line : split(header, "\n")) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos || !equal_ignoring_case(line.substr(0, colon), "Content-Length")) continue;
    const auto length = parse_number<std::size_t>(trimmed(std::string_view(line).substr(colon + 1)));
    if (length && *length <= longest_message) return *length;
  }
  throw Error(Diagnostic::error({}, "expected a header of the Debug Adapter Protocol, with a Content-Length")
                  .help("`tilevm dap` is for editors to start; `tilevm debug` takes typed commands"));
}

}  // namespace

std::optional<std::string> MessageStream::take_message() {
  constexpr std::string_view end_of_header = "\r\n\r\n";
  const std::size_t header = buffer_.find(end_of_header);
  if (header == std::string::npos && buffer_.size() <= longest_header) return std::nullopt;
  const std::size_t length = length_in(header <= longest_header ? buffer_.substr(0, header) : "");
  const std::size_t start = header + end_of_header.size();
  if (buffer_.size() < start + length) return std::nullopt;
  std::string message = buffer_.substr(start, length);
  buffer_.erase(0, start + length);
  return message;
}

std::optional<std::string> MessageStream::receive(bool waits) {
  for (;;) {
    if (std::optional<std::string> message = take_message()) return message;
    pollfd arrival{input_, POLLIN};
    if (has_ended_ || (!waits && poll(&arrival, 1, 0) <= 0)) return std::nullopt;
    char block[1 << 16];
    const ssize_t size = read(input_, block, sizeof block);
    if (size > 0) buffer_.append(block, size);
    has_ended_ = size == 0 || (size < 0 && errno != EINTR);
  }
}

void MessageStream::send(std::string_view message) {
  const std::string whole = fmt::format("Content-Length: {}\r\n\r\n{}", message.size(), message);
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t size = write(output_, rest.data(), rest.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) {
      has_ended_ = true;
      return;
    }
    rest.remove_prefix(size);
  }
}

}  // namespace tilevm::debug
