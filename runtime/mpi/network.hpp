#pragma once

// Messages between the processes of `tilevm mpi`, for any number of threads. Those from one process to
// another arrive in order. Nothing here blocks in MPI: messages move only while some thread calls `poll`.
//
// Some launchers let the other processes run on when one has died. So process 0 and each of the others
// exchange heartbeats, and a long silence ends them all.

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "tilevm/runtime/mpi/backoff.hpp"
#include "tilevm/runtime/mpi/mpi_library.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm::mpi {

enum class Topic : std::uint8_t {
  // A host's connection: its start, its frames in each direction, and its end.
  open,
  request,
  reply,
  close,
  // Within a PeerGroup.
  peer,
  gathered,
  left_call,
  // The command has ended.
  stop,
  // Network's own.
  heartbeat,
  piece,
};

struct Message {
  Topic topic = Topic::heartbeat;
  // The number of the connection or of the group.
  std::uint64_t channel = 0;
  Bytes bytes;
};

class Network {
 public:
  // Is called with the network locked, so it must not send.
  using Deliver = std::function<void(std::uint32_t from, Message message)>;

  // Starts MPI. A silence of `timeout` ends the run, unless that is zero. Throws Error.
  Network(Deliver deliver, std::chrono::seconds timeout);

  std::uint32_t number() const { return number_; }
  std::uint32_t count() const { return count_; }

  void send(std::uint32_t to, Message message);
  // Returns whether anything has come.
  bool poll();
  // Polls until `is_done`, and pauses for longer the longer the hosts have been quiet.
  void poll_until(const std::function<bool()>& is_done);
  // Makes poll_until look again at once.
  void wake();

  // Every process must call this. It ends MPI, after which other threads' messages are dropped.
  void finish();

 private:
  struct Transfer {
    void* request = nullptr;
    Bytes bytes;
  };

  // The mutex must be held for these.
  void begin_send(std::uint32_t to, Message message);
  void send_heartbeats();
  bool take_arrivals();
  void accept(std::uint32_t from, Bytes bytes);

  bool exchanges_heartbeats_with(std::uint32_t other) const { return (other == 0) != (number_ == 0); }
  void watch_for_silence(std::chrono::seconds timeout);

  const Library mpi_ = load_library();
  const Deliver deliver_;
  std::uint32_t number_ = 0;
  std::uint32_t count_ = 0;

  std::timed_mutex mutex_;
  std::list<Transfer> sending_;
  // In the order in which they began to come, each with its sender.
  std::deque<std::pair<std::uint32_t, Transfer>> arriving_;
  // By sender, the pieces so far of a long message.
  std::vector<Bytes> pieces_;
  Clock::time_point next_heartbeat_;
  bool is_finishing_ = false;
  std::atomic<bool> has_finished_ = false;
  std::atomic<bool> has_transfers_ = false;
  // By process, how many times the watching thread has looked since its last message.
  std::vector<std::atomic<std::uint32_t>> silences_;

  std::mutex pause_mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
};

}  // namespace tilevm::mpi
