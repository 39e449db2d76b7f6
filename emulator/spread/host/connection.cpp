#include "tilevm/emulator/spread/host/connection.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "tilevm/emulator/spread.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::spread {
namespace {

// The host may run this far ahead of a serving process. It bounds what the relay holds.
constexpr unsigned most_unanswered_batches = 4;

std::atomic<bool> has_run_ended = false;

Error end_of_run() {
  has_run_ended = true;
  return Error(Diagnostic::error({}, "the processes of `tilevm mpi`, which held the machine, have ended"));
}

LocalSocket connect_to_relay() try {
  return LocalSocket::connect_to(std::getenv(socket_variable));
} catch (const Error& error) {
  throw Error(
      Diagnostic::error({}, "{}", error.reason())
          .note({}, "{} names that socket, through which a host reaches `tilevm mpi`", socket_variable)
          .help("the host must run on the computer of process 0, and end before the command does"));
}

}  // namespace

bool is_active() {
  const char* const path = std::getenv(socket_variable);
  return path != nullptr && *path != '\0';
}

bool is_cut_off() { return has_run_ended; }

std::uint32_t process_count() {
  const char* const text = std::getenv(processes_variable);
  const std::uint32_t count = parse_number<std::uint32_t>(text != nullptr ? text : "").value_or(0);
  if (count == 0 || !is_active())
    fail({}, "{} and {} are not as `tilevm mpi` set them", socket_variable, processes_variable);
  return count;
}

Connection::Connection(std::uint32_t process)
    : process_(process), owner_(getpid()), socket_(connect_to_relay()) {
  send(pack(Greeting{std::string(own_version()), process}));
  const auto greeting = unpack<Greeting>(receive());
  if (greeting.version != own_version())
    fail({}, "this program uses tilevm {}, and `tilevm mpi` is of version {}", own_version(),
         greeting.version);
  number_ = greeting.number;
}

Connection::~Connection() {
  if (getpid() != owner_) return;
  try {
    batch_.take();
    if (!broken_by_ && !is_in_call_) call<served::end_session>();
  } catch (const Error&) {
    // The session has ended already.
  }
  socket_.hang_up();
}

void Connection::check_unbroken() const {
  if (broken_by_) throw Error(*broken_by_);
}

// A forked child has the same socket, and its frames would mix with its parent's.
void Connection::check_owner() const {
  if (getpid() != owner_)
    throw Error(Diagnostic::error({}, "under `tilevm mpi`, a forked process cannot use its parent's cores")
                    .help("allocate the child's own after the fork"));
}

void Connection::send(ByteView frame) {
  check_owner();
  if (!send_frame(socket_, frame)) break_with(end_of_run());
}

Bytes Connection::receive() {
  check_owner();
  std::optional<Bytes> frame = receive_frame(socket_);
  if (!frame) break_with(end_of_run());
  return std::move(*frame);
}

void Connection::flush() {
  check_unbroken();
  if (batch_.size() == 0) return;
  await_replies(most_unanswered_batches - 1);
  send(batch_.take());
  ++unanswered_batches_;
}

void Connection::settle() {
  flush();
  await_replies(0);
}

Bytes Connection::await_replies(unsigned most_left, const EventHandler& handle_events) {
  Bytes frame;
  while (unanswered_batches_ > most_left) {
    frame = receive();
    Unpacker in(frame);
    const auto reply = in.next<Reply>();
    if (reply == Reply::events) {
      if (const std::optional<bool> answer = handle_events(in)) send(pack(*answer));
      continue;
    }
    if (--unanswered_batches_ == 0) is_in_call_ = false;
    if (reply == Reply::failed) throw_failure(in.next<CallFailure>());
  }
  return frame;
}

void Connection::throw_failure(const CallFailure& failure) {
  Diagnostics diagnostics = failure.diagnostics;
  shorten_paths(diagnostics);
  const bool is_fatal = failure.kind == CallFailure::Kind::fatal;
  if (is_fatal && !diagnostics.empty())
    diagnostics.back().note({}, "in process {} of `tilevm mpi`", process_);
  const Error error = diagnostics.empty() ? Error(failure.rendered) : Error(diagnostics);
  if (is_fatal) break_with(error);
  throw Refusal(error, failure.kind == CallFailure::Kind::abandoned);
}

void Connection::break_with(const Error& error) {
  broken_by_ = error;
  socket_.hang_up();
  throw error;
}

void Connection::abandon() {
  if (broken_by_ || getpid() != owner_) return;
  broken_by_ = Error(Diagnostic::error({}, "these cores were lost when an earlier call failed"));
  socket_.hang_up();
}

}  // namespace tilevm::spread
