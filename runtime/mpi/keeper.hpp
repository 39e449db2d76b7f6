#pragma once

// The *keeper* is a small process that runs the user's command for process 0. It is forked before MPI starts,
// since some networks' drivers forbid forking afterwards. If process 0 ends early, even by SIGKILL, the
// keeper says so, stops the command with all that it has started, and removes the socket.

#include <sys/types.h>

#include <string>
#include <vector>

#include "tilevm/support/platform/local_socket.hpp"

namespace tilevm::mpi {

class Keeper {
 public:
  // Call this before starting any thread. Throws Error.
  explicit Keeper(const std::vector<std::string>& command);

  // Starts the command, and returns the socket at which its hosts will connect. If that is empty, the keeper
  // has said why.
  std::optional<LocalSocket> start(std::uint32_t processes) const;
  // Waits for the command, and returns its exit status.
  int wait() const;
  // Ends the keeper in good order, whether or not it was started.
  void dismiss();

 private:
  std::optional<LocalSocket> socket_;
  pid_t process_ = 0;
};

}  // namespace tilevm::mpi
