#include "tilevm/runtime/mpi/served_channel.hpp"

#include <fmt/format.h>

#include <thread>

namespace tilevm::mpi {
namespace {

class MpiPeers final : public spread::PeerGroup {
 public:
  MpiPeers(Network& network, Mailboxes& mailboxes, const spread::Channel& channel, std::uint64_t group,
           std::uint32_t count)
      : network_(network), mailboxes_(mailboxes), channel_(channel), group_(group), count_(count) {}

  ~MpiPeers() override {
    for (std::uint32_t member = 0; member < count_; ++member)
      for (const Topic topic : {Topic::peer, Topic::gathered}) mailboxes_.close({topic, group_, member});
  }

  std::uint32_t number() const override { return network_.number(); }
  std::uint32_t count() const override { return count_; }

  void send(std::uint32_t to, Bytes message) override {
    network_.send(to, {Topic::peer, group_, std::move(message)});
  }
  Bytes receive(std::uint32_t from) override { return wait_for(Topic::peer, from); }

  // Bruck's algorithm: a member holds the parts from its own onwards, and doubles their number in each round.
  // MPI's own collectives would block, and would involve processes outside the group.
  std::vector<Bytes> all_gather(ByteView part) override {
    std::vector<Bytes> parts{Bytes(part.begin(), part.end())};
    for (std::uint32_t held = 1; held < count_; held *= 2) {
      const Bytes needed = pack(std::span(parts).first(std::min(held, count_ - held)));
      network_.send((number() + count_ - held) % count_, {Topic::gathered, group_, needed});
      for (Bytes& each : unpack<std::vector<Bytes>>(wait_for(Topic::gathered, (number() + held) % count_)))
        parts.push_back(std::move(each));
    }
    std::rotate(parts.begin(), parts.end() - number(), parts.end());
    return parts;
  }

  void begin_call() override { ++call_; }

  void leave_call() override { leave_until(call_, Abandoned().what()); }
  void leave_group(const std::string& cause) override {
    leave_until(UINT64_MAX,
                fmt::format("a call waited for process {}, which has failed: {}", number(), cause));
  }

 private:
  using Abandoned = spread::Abandoned;

  void leave_until(std::uint64_t last_call, const std::string& cause) {
    for (std::uint32_t member = 0; member < count_; ++member)
      if (member != number()) network_.send(member, {Topic::left_call, group_, pack(last_call, cause)});
  }

  // The waiting thread polls by itself, since handing over from another would take longer than the message.
  Bytes wait_for(Topic topic, std::uint32_t from) {
    const std::shared_ptr<Mailbox> box = mailboxes_.open({topic, group_, from});
    const Clock::time_point start = Clock::now();
    for (Clock::duration pause{}; !channel_.is_closed(); pause = pause_after(Clock::now() - start)) {
      if (std::optional<Message> message = box->take_within(pause)) {
        if (message->topic != Topic::left_call) return std::move(message->bytes);
        Unpacker notice(message->bytes);
        if (notice.next<std::uint64_t>() >= call_) throw Abandoned(notice.next<std::string>());
      } else if (!network_.poll()) {
        std::this_thread::yield();
      }
    }
    throw Abandoned();
  }

  Network& network_;
  Mailboxes& mailboxes_;
  const spread::Channel& channel_;
  std::uint64_t group_;
  std::uint32_t count_;
  std::uint64_t call_ = 0;
};

}  // namespace

std::optional<Bytes> ServedChannel::receive() {
  std::optional<Message> message = requests_->take();
  return message ? std::optional(std::move(message->bytes)) : std::nullopt;
}

std::unique_ptr<spread::PeerGroup> ServedChannel::join(std::uint64_t group, std::uint32_t count) {
  return std::make_unique<MpiPeers>(network_, mailboxes_, *this, group, count);
}

}  // namespace tilevm::mpi
