#pragma once

// The processes over which one machine is spread. `tilevm mpi` implements this with MPI, and tests do so with
// threads. Only one thread of a process uses it at a time.

#include <cstdint>
#include <vector>

#include "tilevm/support/bytes.hpp"

namespace tilevm {

class Peers {
 public:
  virtual ~Peers() = default;

  // This process's number, from 0 to count() - 1. The host is with process 0.
  virtual std::uint32_t number() const = 0;
  virtual std::uint32_t count() const = 0;

  // Messages between two processes arrive in the order in which they were sent. `send` does not wait for the
  // receiver.
  virtual void send(std::uint32_t to, Bytes message) = 0;
  virtual Bytes receive(std::uint32_t from) = 0;

  // Every process must call this, and each gets all the parts, by process.
  virtual std::vector<Bytes> all_gather(ByteView part) = 0;
};

}  // namespace tilevm
