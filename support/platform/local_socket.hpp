#pragma once

// Streams between processes of one computer. Programs that a process starts inherit none of them, and writing
// to a closed one raises no signal. What makes a socket throws Error.

#include <optional>
#include <string>
#include <utility>

#include "tilevm/support/bytes.hpp"

namespace tilevm {

class LocalSocket {
 public:
  static std::pair<LocalSocket, LocalSocket> make_pair();
  static LocalSocket connect_to(const std::string& path);
  // The result is good only for `accept`. The permissions of the path's folder decide who may connect.
  static LocalSocket listen_at(const std::string& path);

  LocalSocket(LocalSocket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  LocalSocket& operator=(LocalSocket&& other) noexcept;
  ~LocalSocket() { close(); }

  int descriptor() const { return descriptor_; }
  LocalSocket accept() const;
  void close();
  // Ends the stream, even if a forked process still holds this end.
  void hang_up() const;

  // These wait until all the bytes have gone or come, and fail if the stream has ended.
  bool send(ByteView bytes) const;
  bool receive(std::span<std::uint8_t> bytes) const;
  bool send_socket(const LocalSocket& socket) const;
  std::optional<LocalSocket> receive_socket() const;

 private:
  explicit LocalSocket(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace tilevm
