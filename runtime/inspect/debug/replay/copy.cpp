#include "tilevm/runtime/inspect/debug/replay/copy.hpp"

#include <sys/wait.h>

#include <cerrno>

#include "tilevm/support/platform/process.hpp"

namespace tilevm::debug {

std::optional<Copy> Copy::fork_first(Follower& follower) {
  auto [ours, theirs] = LocalSocket::make_pair();
  const pid_t child = fork_dependent();
  if (child < 0) fail({}, "cannot start the debugger: {}", std::strerror(errno));
  if (child != 0) return Copy(std::move(ours), child);
  ours.close();
  follower.become_first_copy(std::move(theirs));
  return std::nullopt;
}

Copy::~Copy() {
  socket_.hang_up();
  while (child_ != 0 && waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
}

Copy Copy::clone() const {
  auto [ours, theirs] = LocalSocket::make_pair();
  send([](Follower& follower) { follower.clone(); });
  socket_.send_socket(theirs);
  theirs.close();
  receive_reply();
  Copy copy(std::move(ours));
  copy.receive_reply();
  return copy;
}

Arrival Copy::search(const Search& search, double seconds) const {
  call([](Follower& follower, Search& own, double time) { follower.begin_search(std::move(own), time); },
       search, seconds);
  return receive().take<Arrival>();
}

Arrival Copy::resume(double seconds) const {
  call([](Follower& follower, double time) { follower.resume(time); }, seconds);
  return receive().take<Arrival>();
}

Message Copy::receive() const {
  std::optional<Message> message = Message::receive(socket_);
  if (!message) fail({}, "the debugger's copy of the run has ended unexpectedly");
  return std::move(*message);
}

Message Copy::receive_reply() const {
  Message reply = receive();
  if (const auto problem = reply.take<std::optional<std::string>>()) fail({}, "{}", *problem);
  return reply;
}

}  // namespace tilevm::debug
