#include "tilevm/emulator/spread/protocol/frames.hpp"

namespace tilevm::spread {

std::string_view own_version() { return TILEVM_VERSION; }

bool send_frame(const LocalSocket& socket, ByteView frame) {
  // A small frame goes in one piece with its size, so that it wakes the receiver only once.
  constexpr std::size_t small_frame = 4096;
  if (frame.size() <= small_frame) return socket.send(pack(frame));
  return socket.send(pack(std::uint64_t{frame.size()})) && socket.send(frame);
}

std::optional<Bytes> receive_frame(const LocalSocket& socket) {
  std::uint64_t size = 0;
  if (!socket.receive(bytes_in(size))) return std::nullopt;
  Bytes frame(size);
  if (!socket.receive(frame)) return std::nullopt;
  return frame;
}

}  // namespace tilevm::spread
