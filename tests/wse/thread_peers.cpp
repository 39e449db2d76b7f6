#include "tilevm/tests/wse/thread_peers.hpp"

#include <stdexcept>
#include <thread>

namespace tilevm::wse::testing {

ThreadPeers::ThreadPeers(std::uint32_t count) {
  for (std::uint32_t number = 0; number < count; ++number)
    members_.push_back(std::make_unique<Member>(*this, number, count));
}

void ThreadPeers::Member::send(std::uint32_t to, Bytes message) {
  Member& receiver = *group_.members_.at(to);
  group_.post(receiver, receiver.messages[number_], std::move(message));
}

std::vector<Bytes> ThreadPeers::Member::all_gather(ByteView part) {
  for (const auto& receiver : group_.members_)
    group_.post(*receiver, receiver->parts[number_], {part.begin(), part.end()});
  std::vector<Bytes> all;
  all.reserve(parts.size());
  for (Mailbox& mailbox : parts) all.push_back(group_.take(*this, mailbox));
  return all;
}

void ThreadPeers::post(Member& receiver, Mailbox& mailbox, Bytes message) {
  std::unique_lock lock(mutex_);
  mailbox.push_back(std::move(message));
  if (receiver.awaited != &mailbox) return;
  receiver.awaited = nullptr;
  ++running_;
  lock.unlock();
  receiver.wakeup.notify_one();
}

Bytes ThreadPeers::take(Member& receiver, Mailbox& mailbox) {
  std::unique_lock lock(mutex_);
  if (mailbox.empty()) {
    receiver.awaited = &mailbox;
    stop_running();
    while (receiver.awaited != nullptr) receiver.wakeup.wait(lock);
    if (mailbox.empty()) throw std::logic_error("the processes wait for one another");
  }
  Bytes message = std::move(mailbox.front());
  mailbox.pop_front();
  return message;
}

// The mutex must be held.
void ThreadPeers::stop_running() {
  if (--running_ != 0) return;
  for (const auto& member : members_) {
    if (std::exchange(member->awaited, nullptr) == nullptr) continue;
    ++running_;
    member->wakeup.notify_one();
  }
}

void ThreadPeers::run(const std::function<void(std::uint32_t)>& work) {
  running_ = members_.size();
  failures_ = 0;
  std::vector<std::exception_ptr> thrown(members_.size());
  const auto take_part = [&](std::uint32_t process) {
    try {
      work(process);
    } catch (...) {
      thrown[process] = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failures_ += thrown[process] ? 1 : 0;
    stop_running();
  };
  std::vector<std::thread> threads;
  for (std::uint32_t process = 1; process < members_.size(); ++process)
    threads.emplace_back(take_part, process);
  take_part(0);
  for (std::thread& thread : threads) thread.join();

  for (const std::exception_ptr& exception : thrown)
    if (exception) std::rethrow_exception(exception);
  for (const auto& member : members_)
    for (std::size_t from = 0; from < members_.size(); ++from)
      if (!member->messages[from].empty() || !member->parts[from].empty())
        throw std::logic_error("a message was never received");
}

}  // namespace tilevm::wse::testing
