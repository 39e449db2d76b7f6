#pragma once

#include <sys/types.h>

#include "tilevm/runtime/inspect/debug/replay/follower.hpp"

namespace tilevm::debug {

// A forked copy of this process, which stands still in the run unless it is searching. It ends with this
// object. All methods throw Error if it has died.
class Copy {
 public:
  // Forks the first copy, which stays at the start of the follower's launch. Returns nothing in the copies
  // that are cloned from it, which must go on into that launch.
  static std::optional<Copy> fork_first(Follower& follower);

  Copy(Copy&& other) noexcept : socket_(std::move(other.socket_)), child_(std::exchange(other.child_, 0)) {}
  // The first copy waits for all the others, so destroy it last.
  ~Copy();

  Copy clone() const;
  Arrival search(const Search& search, double seconds) const;
  // Goes on with a search that has paused.
  Arrival resume(double seconds) const;

  // Calls `function(follower, arguments...)` in the copy, and returns its result or throws its Error. The
  // function may not capture anything.
  template <class Function, class... Arguments>
  auto call(Function function, const Arguments&... arguments) const {
    send(function, arguments...);
    using Result = std::invoke_result_t<Function, Follower&, Arguments&...>;
    [[maybe_unused]] Message reply = receive_reply();
    if constexpr (!std::is_void_v<Result>) return reply.take<Result>();
  }

 private:
  explicit Copy(LocalSocket socket, pid_t child = 0) : socket_(std::move(socket)), child_(child) {}

  template <class Function, class... Arguments>
  void send(Function, const Arguments&... arguments) const {
    Message request;
    request.put(Follower::Request([](Follower& follower, Message& message, Message& reply) {
      // Braces take the arguments in their order.
      std::tuple<Arguments...> taken{message.take<Arguments>()...};
      const auto invoke = [&](Arguments&... each) { return Function()(follower, each...); };
      if constexpr (std::is_void_v<decltype(std::apply(invoke, taken))>)
        std::apply(invoke, taken);
      else
        reply.put(std::apply(invoke, taken));
    }));
    (request.put(arguments), ...);
    // A copy that has died is noticed when its reply is due.
    request.send(socket_);
  }

  Message receive() const;
  Message receive_reply() const;

  LocalSocket socket_;
  // Only the first copy is this process's child.
  pid_t child_;
};

}  // namespace tilevm::debug
