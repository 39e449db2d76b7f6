#include "tilevm/runtime/mpi/mailbox.hpp"

namespace tilevm::mpi {

void Mailbox::put(Message message) {
  {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
  }
  changed_.notify_one();
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

std::optional<Message> Mailbox::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_ready(); });
  return take_first();
}

std::optional<Message> Mailbox::take_within(Clock::duration patience) {
  std::unique_lock lock(mutex_);
  if (patience != Clock::duration::zero()) changed_.wait_for(lock, patience, [this] { return is_ready(); });
  return take_first();
}

std::optional<Message> Mailbox::take_first() {
  if (is_closed_ || messages_.empty()) return std::nullopt;
  Message first = std::move(messages_.front());
  messages_.pop_front();
  return first;
}

std::shared_ptr<Mailbox> Mailboxes::open(const Address& address) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Mailbox>& box = boxes_[address];
  if (!box) box = std::make_shared<Mailbox>();
  return box;
}

std::shared_ptr<Mailbox> Mailboxes::find(const Address& address) {
  const std::lock_guard lock(mutex_);
  const auto found = boxes_.find(address);
  return found != boxes_.end() ? found->second : nullptr;
}

void Mailboxes::close(const Address& address) {
  const std::lock_guard lock(mutex_);
  if (const auto box = boxes_.extract(address)) box.mapped()->close();
}

}  // namespace tilevm::mpi
