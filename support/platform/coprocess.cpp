#include "tilevm/support/platform/coprocess.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/process.hpp"

namespace tilevm {

Coprocess::Coprocess(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail_to("run", arguments[0]);
  try {
    const pid_t child = start_process(arguments, {ends[1], STDERR_FILENO, STDERR_FILENO}, environment);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  } catch (const Error&) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
  socket_ = ends[0];
}

Coprocess::~Coprocess() { close(socket_); }

// If the program has ended, the next read tells.
void Coprocess::write_line(std::string line) const {
  line += '\n';
  while (send(socket_, line.data(), line.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) continue;
}

std::optional<std::string> Coprocess::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    char block[256];
    const ssize_t size = read(socket_, block, sizeof block);
    if (size > 0)
      unread_.append(block, size);
    else if (size == 0 || errno != EINTR)
      return std::nullopt;
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

}  // namespace tilevm
