#pragma once

// Threads that stand in for the processes of a spread machine.

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "tilevm/emulator/peers.hpp"

namespace tilevm::wse::testing {

class ThreadPeers {
 public:
  explicit ThreadPeers(std::uint32_t count);

  Peers& peers(std::uint32_t process) { return *members_[process]; }

  // Calls `work` for each process, with the caller's thread as process 0. Passes on the exception of the
  // first that throws. Throws std::logic_error if all the processes that are left wait for messages, or if a
  // message is never received.
  void run(const std::function<void(std::uint32_t)>& work);
  // How many processes have thrown in the latest `run`.
  std::uint32_t failures() const { return failures_; }

 private:
  using Mailbox = std::deque<Bytes>;

  class Member final : public Peers {
   public:
    Member(ThreadPeers& group, std::uint32_t number, std::uint32_t count)
        : messages(count), parts(count), group_(group), number_(number) {}

    std::uint32_t number() const override { return number_; }
    std::uint32_t count() const override { return messages.size(); }
    void send(std::uint32_t to, Bytes message) override;
    Bytes receive(std::uint32_t from) override { return group_.take(*this, messages[from]); }
    std::vector<Bytes> all_gather(ByteView part) override;

    // Both are by sender.
    std::vector<Mailbox> messages, parts;
    // The empty mailbox that the process waits at, if any.
    const Mailbox* awaited = nullptr;
    std::condition_variable wakeup;

   private:
    ThreadPeers& group_;
    std::uint32_t number_;
  };

  void post(Member& receiver, Mailbox& mailbox, Bytes message);
  Bytes take(Member& receiver, Mailbox& mailbox);
  void stop_running();

  std::vector<std::unique_ptr<Member>> members_;
  std::mutex mutex_;
  // The processes that have neither finished nor wait. At 0, those that wait would do so for ever.
  std::uint32_t running_ = 0;
  std::uint32_t failures_ = 0;
};

}  // namespace tilevm::wse::testing
