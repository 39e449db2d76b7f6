#pragma once

// How a host reaches the processes of `tilevm mpi`. It connects to process 0's socket, once for each part of
// a machine, and sends a Greeting. Process 0 then passes that connection's *frames* to and from the process
// that the greeting names.

#include "tilevm/support/packing.hpp"
#include "tilevm/support/platform/local_socket.hpp"

namespace tilevm::spread {

// The environment of the command gives the socket's path, and the number of processes.
inline constexpr const char* socket_variable = "TILEVM_MPI_SOCKET";
inline constexpr const char* processes_variable = "TILEVM_MPI_PROCESSES";

// The greetings of the host and of process 0. Either side ends the connection if their versions differ.
struct Greeting {
  std::string version;
  // The host names a process, and process 0 answers with a number that no other connection has.
  std::uint64_t number = 0;
};

std::string_view own_version();

// These fail if the other end has gone.
bool send_frame(const LocalSocket& socket, ByteView frame);
std::optional<Bytes> receive_frame(const LocalSocket& socket);

}  // namespace tilevm::spread

template <>
inline constexpr std::size_t tilevm::packed_members<tilevm::spread::Greeting> = 2;
