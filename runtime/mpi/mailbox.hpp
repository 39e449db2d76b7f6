#pragma once

// Where messages wait for the thread that they are meant for.

#include <map>
#include <memory>
#include <optional>

#include "tilevm/runtime/mpi/network.hpp"

namespace tilevm::mpi {

class Mailbox {
 public:
  void put(Message message);
  // From now on the mailbox gives nothing, even if it holds something.
  void close();
  bool is_closed() const { return is_closed_; }

  // Waits until a message has come, or the mailbox is closed.
  std::optional<Message> take();
  std::optional<Message> take_within(Clock::duration patience);

 private:
  bool is_ready() const { return is_closed_ || !messages_.empty(); }
  std::optional<Message> take_first();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Message> messages_;
  std::atomic<bool> is_closed_ = false;
};

class Mailboxes {
 public:
  struct Address {
    Topic topic = Topic::request;
    std::uint64_t channel = 0;
    std::uint32_t sender = 0;

    auto operator<=>(const Address&) const = default;
  };

  // Makes the mailbox if there is none.
  std::shared_ptr<Mailbox> open(const Address& address);
  // Null unless the mailbox is open.
  std::shared_ptr<Mailbox> find(const Address& address);
  void close(const Address& address);

 private:
  std::mutex mutex_;
  std::map<Address, std::shared_ptr<Mailbox>> boxes_;
};

}  // namespace tilevm::mpi
