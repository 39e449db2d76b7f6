#pragma once

// The serving side of a spread machine, as `tilevm mpi` sees it.

#include "tilevm/emulator/peers.hpp"
#include "tilevm/emulator/spread/protocol/images.hpp"

namespace tilevm::spread {

// Thrown in a call that waits for a process on which the same call has failed, or whose host has gone.
struct Abandoned : std::runtime_error {
  explicit Abandoned(const std::string& cause = "another process has left the call")
      : std::runtime_error(cause) {}
};

// The sessions that hold the regions of one wafer, or the tiles of one graph. Waiting for one of them may
// throw Abandoned.
class PeerGroup : public Peers {
 public:
  // Every member does this before each call that they all make.
  virtual void begin_call() = 0;
  // Tells the others that this member will send nothing more in the present call.
  virtual void leave_call() = 0;
  // The same for every call to come.
  virtual void leave_group(const std::string& cause) = 0;
};

// Carries the frames of one of a host's connections.
class Channel {
 public:
  virtual ~Channel() = default;

  // Gives nothing once the host has closed the connection.
  virtual std::optional<Bytes> receive() = 0;
  virtual void send(Bytes frame) = 0;
  // Any thread may ask this.
  virtual bool is_closed() const = 0;

  // A group has one session on each of the processes from 0 to count - 1.
  virtual std::unique_ptr<PeerGroup> join(std::uint64_t group, std::uint32_t count) = 0;
};

// Makes the host's calls until it closes the connection, or the session fails.
void serve(Channel& channel, const PluginLoader& load_plugin);

}  // namespace tilevm::spread
