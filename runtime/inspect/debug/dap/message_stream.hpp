#pragma once

// The Debug Adapter Protocol's framing: each message is JSON after a header with its length.

#include <optional>
#include <string>

namespace tilevm::debug {

class MessageStream {
 public:
  // It does not own the descriptors.
  MessageStream(int input, int output) : input_(input), output_(output) {}

  int input() const { return input_; }
  bool has_ended() const { return has_ended_; }
  // The next message that is complete. Without `waits`, it reads only what has already arrived. Throws Error
  // for a bad header.
  std::optional<std::string> receive(bool waits);
  // A failure ends the stream.
  void send(std::string_view message);

 private:
  std::optional<std::string> take_message();

  int input_;
  int output_;
  std::string buffer_;
  bool has_ended_ = false;
};

}  // namespace tilevm::debug
