#pragma once

// A host's way to one session in a serving process. It makes the calls of calls.hpp, and gathers those that
// need no answer into batches. One thread uses it at a time, and everything here throws Error.

#include <sys/types.h>

#include "tilevm/emulator/spread/protocol/calls.hpp"
#include "tilevm/emulator/spread/protocol/frames.hpp"

namespace tilevm::spread {

// How many processes `tilevm mpi` has.
std::uint32_t process_count();

// Larger reads and writes go in pieces of this size, so that the relay holds little at any time.
inline constexpr std::size_t largest_piece = 256 << 10;

// Calls `use(address, piece)` for each piece of the bytes.
void for_each_piece(std::uint32_t address, auto bytes, const auto& use) {
  for (std::size_t at = 0; at < bytes.size(); at += largest_piece)
    use(static_cast<std::uint32_t>(address + at),
        bytes.subspan(at, std::min(largest_piece, bytes.size() - at)));
}

// The failure of a call, after which the connection still works.
struct Refusal : Error {
  Refusal(const Error& error, bool abandoned) : Error(error), was_abandoned(abandoned) {}

  // The cause lies in another process.
  bool was_abandoned;
};

class Connection {
 public:
  // Takes the events of one frame, and returns the answer if they end in a question.
  using EventHandler = std::function<std::optional<bool>(Unpacker&)>;

  explicit Connection(std::uint32_t process);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Waits until the session's memory is free.
  ~Connection();

  std::uint32_t process() const { return process_; }
  // No other connection of the run has this number.
  std::uint64_t number() const { return number_; }

  // Makes a call without waiting for it. If it fails, so does everything after it.
  template <auto served_call>
  void post(const auto&... arguments) {
    put<served_call>(true, arguments...);
    if (batch_.size() >= largest_piece) flush();
  }

  // The two halves of `call`, between which the caller may turn to other connections.
  template <auto served_call>
  void start(const auto&... arguments) {
    put<served_call>(false, arguments...);
    flush();
    is_in_call_ = true;
  }

  template <auto served_call>
  auto finish(const EventHandler& handle_events = {}) {
    using Result = typename Signature<decltype(served_call)>::Result;
    const Bytes reply = await_replies(0, handle_events);
    if constexpr (!std::is_void_v<Result>) return unpack<Result>(ByteView(reply).subspan(sizeof(Reply)));
  }

  template <auto served_call>
  auto call(const auto&... arguments) {
    start<served_call>(arguments...);
    return finish<served_call>();
  }

  // `flush` sends the calls that have been posted, and `settle` also waits for them.
  void flush();
  void settle();

  // Ends the session, whatever it is doing.
  void abandon();

 private:
  template <auto served_call>
  void put(bool is_posted, const auto&... arguments) {
    check_unbroken();
    batch_.put(CallHeader{Calls::number_of<served_call>(), is_posted});
    Signature<decltype(served_call)>::put(batch_, arguments...);
  }

  void check_unbroken() const;
  void check_owner() const;
  void send(ByteView frame);
  Bytes receive();
  // Waits until only `most_left` batches are unanswered, and returns the last reply.
  Bytes await_replies(unsigned most_left, const EventHandler& handle_events = {});
  [[noreturn]] void throw_failure(const CallFailure& failure);
  [[noreturn]] void break_with(const Error& error);

  std::uint32_t process_;
  pid_t owner_;
  LocalSocket socket_;
  std::uint64_t number_ = 0;
  Packer batch_;
  unsigned unanswered_batches_ = 0;
  bool is_in_call_ = false;
  // Why the session has ended, if it has.
  std::optional<Error> broken_by_;
};

}  // namespace tilevm::spread
