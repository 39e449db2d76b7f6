#include "tilevm/support/platform/local_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm {
namespace {

int checked_socket(int result) {
  if (result < 0) fail({}, "cannot open a socket: {}", std::strerror(errno));
  return result;
}

sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    throw Error(Diagnostic::error({}, "'{}' is too long for the name of a socket", path)
                    .help("set TMPDIR to a shorter path"));
  path.copy(address.sun_path, path.size());
  return address;
}

ssize_t despite_signals(auto call) {
  ssize_t result = 0;
  while ((result = call()) < 0 && errno == EINTR) continue;
  return result;
}

// A byte with room for a descriptor to travel beside it.
struct DescriptorMessage {
  DescriptorMessage() {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{};
};

}  // namespace

std::pair<LocalSocket, LocalSocket> LocalSocket::make_pair() {
  int ends[2];
  checked_socket(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  return {LocalSocket(ends[0]), LocalSocket(ends[1])};
}

LocalSocket LocalSocket::connect_to(const std::string& path) {
  LocalSocket result(checked_socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)));
  const sockaddr_un address = socket_address(path);
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  if (despite_signals([&] { return connect(result.descriptor_, generic, sizeof address); }) != 0)
    fail_to("connect to", path);
  return result;
}

LocalSocket LocalSocket::listen_at(const std::string& path) {
  LocalSocket result(checked_socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)));
  const sockaddr_un address = socket_address(path);
  if (bind(result.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(result.descriptor_, SOMAXCONN) != 0)
    fail_to("listen at", path);
  return result;
}

LocalSocket& LocalSocket::operator=(LocalSocket&& other) noexcept {
  const LocalSocket old(std::exchange(descriptor_, std::exchange(other.descriptor_, -1)));
  return *this;
}

void LocalSocket::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

LocalSocket LocalSocket::accept() const {
  const ssize_t result =
      despite_signals([&] { return accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC); });
  return LocalSocket(checked_socket(static_cast<int>(result)));
}

void LocalSocket::hang_up() const {
  if (descriptor_ >= 0) shutdown(descriptor_, SHUT_RDWR);
}

bool LocalSocket::send(ByteView bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        despite_signals([&] { return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

bool LocalSocket::receive(std::span<std::uint8_t> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = despite_signals([&] { return read(descriptor_, bytes.data(), bytes.size()); });
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

bool LocalSocket::send_socket(const LocalSocket& socket) const {
  DescriptorMessage message;
  cmsghdr& control = *CMSG_FIRSTHDR(&message.header);
  control.cmsg_level = SOL_SOCKET;
  control.cmsg_type = SCM_RIGHTS;
  control.cmsg_len = CMSG_LEN(sizeof(int));
  std::memcpy(CMSG_DATA(&control), &socket.descriptor_, sizeof(int));
  return despite_signals([&] { return sendmsg(descriptor_, &message.header, MSG_NOSIGNAL); }) == 1;
}

std::optional<LocalSocket> LocalSocket::receive_socket() const {
  DescriptorMessage message;
  if (despite_signals([&] { return recvmsg(descriptor_, &message.header, MSG_CMSG_CLOEXEC); }) != 1)
    return std::nullopt;
  const cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  if (control == nullptr) return std::nullopt;
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
  return LocalSocket(descriptor);
}

}  // namespace tilevm
