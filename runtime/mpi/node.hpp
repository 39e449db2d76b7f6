#pragma once

// One process of `tilevm mpi`. Each serves the sessions that hosts open on it, with a thread for each.
// Process 0 also has the user's command run, and relays between the hosts' sockets and MPI. So a host never
// calls MPI itself, and may fork, crash, or be one of many in a script.
//
//   host ── socket ── process 0 ── MPI ── process n: a Session (emulator/spread/server)

#include <chrono>
#include <string>
#include <vector>

namespace tilevm::mpi {

// Exits when the command has ended: process 0 with its status, and the others with 0. Call this before
// starting any thread. Throws Error if MPI cannot be started.
[[noreturn]] void run_node(const std::vector<std::string>& command, std::chrono::seconds timeout);

}  // namespace tilevm::mpi
