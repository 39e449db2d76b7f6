#include "tilevm/runtime/mpi/network.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <thread>

#include "tilevm/runtime/mpi/relay_failure.hpp"
#include "tilevm/runtime/session/exit_status.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::mpi {
namespace {

// MPI counts bytes in an int, so a longer message goes in pieces.
constexpr std::size_t longest_message = 4 << 20;
constexpr std::chrono::milliseconds heartbeat_period(500);
// MPI moves a large message only while both ends poll.
constexpr std::chrono::microseconds longest_pause_in_transfer(100);

// Follows a message's bytes, since MPI's tags are too narrow for it.
struct Label {
  std::uint64_t channel = 0;
  std::uint64_t topic = 0;
};

// Whether the thread in poll_until should expect more soon. A PeerGroup polls for its own messages.
bool concerns_host(Topic topic) { return topic <= Topic::close || topic == Topic::stop; }

}  // namespace

Network::Network(Deliver deliver, std::chrono::seconds timeout) : deliver_(std::move(deliver)) {
  int number = 0;
  int count = 0;
  if (mpi_.start(&number, &count) == 0) fail({}, "this MPI was built without support for threads");
  check_launcher_agrees(count);
  number_ = number;
  count_ = count;
  pieces_.resize(count_);
  silences_ = std::vector<std::atomic<std::uint32_t>>(count_);
  if (timeout.count() != 0) std::thread(&Network::watch_for_silence, this, timeout).detach();
}

void Network::send(std::uint32_t to, Message message) try {
  const bool expects_more = concerns_host(message.topic) && to != number_;
  std::unique_lock lock(mutex_);
  if (is_finishing_) return;
  if (to == number_) return deliver_(to, std::move(message));
  const ByteView whole = message.bytes;
  std::size_t sent = 0;
  for (; whole.size() - sent > longest_message; sent += longest_message)
    begin_send(to, {Topic::piece, 0, Bytes(&whole[sent], &whole[sent + longest_message])});
  if (sent != 0) message.bytes = Bytes(whole.begin() + static_cast<std::ptrdiff_t>(sent), whole.end());
  begin_send(to, std::move(message));
  lock.unlock();
  if (expects_more || has_transfers_) wake();
} catch (const std::exception& error) {
  end_run_for(error);
}

void Network::begin_send(std::uint32_t to, Message message) {
  Bytes& bytes = message.bytes;
  append_record(bytes, Label{message.channel, static_cast<std::uint64_t>(message.topic)});
  void* const request = mpi_.begin_send(static_cast<int>(to), bytes.data(), static_cast<int>(bytes.size()));
  if (mpi_.is_done(request) != 0) return;
  sending_.push_back({request, std::move(bytes)});
  has_transfers_ = true;
}

void Network::send_heartbeats() {
  if (is_finishing_ || Clock::now() < next_heartbeat_) return;
  next_heartbeat_ = Clock::now() + heartbeat_period;
  for (std::uint32_t other = 0; other < count_; ++other)
    if (exchanges_heartbeats_with(other)) begin_send(other, {Topic::heartbeat});
}

bool Network::poll() try {
  const std::lock_guard lock(mutex_);
  if (has_finished_) return false;
  send_heartbeats();
  sending_.remove_if([&](const Transfer& transfer) { return mpi_.is_done(transfer.request) != 0; });
  const bool has_come = take_arrivals();
  has_transfers_ = !sending_.empty() || !arriving_.empty();
  return has_come;
} catch (const std::exception& error) {
  end_run_for(error);
}

bool Network::take_arrivals() {
  for (int from = 0, size = 0; mpi_.probe(&from, &size) != 0;) {
    silences_[from] = 0;
    Transfer& transfer = arriving_.emplace_back(from, Transfer{nullptr, Bytes(size)}).second;
    transfer.request = mpi_.begin_receive(from, transfer.bytes.data(), size);
  }
  bool has_come = false;
  for (; !arriving_.empty() && mpi_.is_done(arriving_.front().second.request) != 0; arriving_.pop_front()) {
    accept(arriving_.front().first, std::move(arriving_.front().second.bytes));
    has_come = true;
  }
  return has_come;
}

void Network::accept(std::uint32_t from, Bytes bytes) {
  Label label;
  std::memcpy(&label, &bytes[bytes.size() - sizeof label], sizeof label);
  bytes.resize(bytes.size() - sizeof label);
  const auto topic = static_cast<Topic>(label.topic);
  if (topic == Topic::heartbeat) return;
  if (Bytes& pieces = pieces_[from]; topic == Topic::piece || !pieces.empty()) {
    pieces.insert(pieces.end(), bytes.begin(), bytes.end());
    if (topic == Topic::piece) return;
    bytes = std::exchange(pieces, {});
  }
  deliver_(from, {topic, label.channel, std::move(bytes)});
  if (concerns_host(topic)) wake();
}

void Network::wake() {
  const std::lock_guard lock(pause_mutex_);
  is_woken_ = true;
  woken_.notify_one();
}

void Network::poll_until(const std::function<bool()>& is_done) {
  for (Clock::time_point quiet_since = Clock::now(); !is_done();) {
    poll();
    Clock::duration pause = pause_after(Clock::now() - quiet_since);
    if (has_transfers_) pause = std::min<Clock::duration>(pause, longest_pause_in_transfer);
    if (pause == Clock::duration::zero()) std::this_thread::yield();
    std::unique_lock lock(pause_mutex_);
    if (pause != Clock::duration::zero()) woken_.wait_for(lock, pause, [this] { return is_woken_; });
    if (std::exchange(is_woken_, false)) quiet_since = Clock::now();
  }
}

// MPI may end only when no message is on its way, so each process goes on receiving until all have done
// sending.
void Network::finish() {
  const auto poll_until_locked = [this](const auto& is_done) {
    poll_until([&] {
      const std::lock_guard lock(mutex_);
      is_finishing_ = true;
      return is_done();
    });
  };
  void* barrier = nullptr;
  poll_until_locked([&] { return sending_.empty() && (barrier = mpi_.begin_barrier()) != nullptr; });
  poll_until_locked([&] { return mpi_.is_done(barrier) != 0; });
  poll_until_locked([&] { return has_finished_ = !take_arrivals() && arriving_.empty(); });
  mpi_.end();
}

// The thread counts its own looks and not the clock's time, so a job that is suspended as a whole goes on.
void Network::watch_for_silence(std::chrono::seconds timeout) {
  constexpr std::chrono::milliseconds look_period(250);
  while (!has_finished_) {
    for (std::uint32_t other = 0; other < count_; ++other) {
      if (!exchanges_heartbeats_with(other) || silences_[other]++ < timeout / look_period) continue;
      const Diagnostic error =
          Diagnostic::error({}, "process {} of `tilevm mpi` has been silent for {} s", other, timeout.count())
              .help("if it has not died, but its computer is overloaded, raise --timeout");
      std::fputs(render(error).c_str(), stderr);
      // The alarm ends this process if MPI hangs.
      alarm(1);
      if (mutex_.try_lock_for(look_period) && !has_finished_) mpi_.abort(bad_input);
      std::_Exit(bad_input);
    }
    std::this_thread::sleep_for(look_period);
  }
}

}  // namespace tilevm::mpi
