#include "tilevm/runtime/mpi/node.hpp"

#include <thread>

#include "tilevm/emulator/spread.hpp"
#include "tilevm/emulator/spread/protocol/frames.hpp"
#include "tilevm/isa/whole_paths.hpp"
#include "tilevm/runtime/machine/plugins.hpp"
#include "tilevm/runtime/mpi/keeper.hpp"
#include "tilevm/runtime/mpi/relay_failure.hpp"
#include "tilevm/runtime/mpi/served_channel.hpp"
#include "tilevm/runtime/session/exit_status.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::mpi {
namespace {

void or_end_run(const auto& work) try { work(); } catch (const std::exception& error) {
  end_run_for(error);
}

void start_thread(auto work) {
  std::thread([work = std::move(work)] { or_end_run(work); }).detach();
}

class Node {
 public:
  explicit Node(std::chrono::seconds timeout)
      : network_([this](std::uint32_t from, Message message) { deliver(from, std::move(message)); },
                 timeout) {}

  // Returns the exit status.
  int run(Keeper& keeper) {
    if (network_.number() == 0)
      start_thread([&] { run_command(keeper); });
    else
      keeper.dismiss();
    network_.poll_until([this] { return has_command_ended_.load(); });
    network_.finish();
    return status_;
  }

 private:
  void run_command(Keeper& keeper) {
    listener_ = keeper.start(network_.count());
    if (listener_) start_thread([this] { accept_hosts(); });
    status_ = keeper.wait();
    keeper.dismiss();
    // Process 0 comes last, because it sends nothing once it has stopped.
    for (std::uint32_t process = network_.count(); process-- != 0;) network_.send(process, {Topic::stop});
    network_.wake();
  }

  [[noreturn]] void accept_hosts() {
    for (std::uint64_t channel = 1;; ++channel)
      start_thread([this, channel, host = std::make_shared<LocalSocket>(listener_->accept())] {
        relay(host, channel);
      });
  }

  // Passes a connection's frames on, until the host closes it or dies.
  void relay(const std::shared_ptr<LocalSocket>& host, std::uint64_t channel) {
    const std::optional<Bytes> first_frame = spread::receive_frame(*host);
    if (!first_frame) return;
    const auto [version, process] = unpack<spread::Greeting>(*first_frame);
    if (process >= network_.count()) return;
    spread::send_frame(*host, pack(spread::Greeting{std::string(spread::own_version()), channel}));
    if (version != spread::own_version()) return;

    const Mailboxes::Address address{Topic::reply, channel};
    start_thread([host, replies = mailboxes_.open(address)] {
      while (const std::optional<Message> reply = replies->take()) spread::send_frame(*host, reply->bytes);
    });
    network_.send(process, {Topic::open, channel});
    while (std::optional<Bytes> frame = spread::receive_frame(*host))
      network_.send(process, {Topic::request, channel, std::move(*frame)});
    network_.send(process, {Topic::close, channel});
    mailboxes_.close(address);
  }

  void deliver(std::uint32_t from, Message message) {
    const std::uint64_t channel = message.channel;
    switch (message.topic) {
      case Topic::open:
        return start_thread([served = std::make_shared<ServedChannel>(network_, mailboxes_, channel)] {
          spread::serve(*served, load_hosts_plugin);
        });
      case Topic::request:
      case Topic::reply:
        if (const auto box = mailboxes_.find({message.topic, channel})) box->put(std::move(message));
        return;
      case Topic::close: return mailboxes_.close({Topic::request, channel});
      // These may come before this process has joined the group.
      case Topic::peer:
      case Topic::gathered: return mailboxes_.open({message.topic, channel, from})->put(std::move(message));
      case Topic::left_call:
        for (const Topic topic : {Topic::peer, Topic::gathered})
          mailboxes_.open({topic, channel, from})->put(message);
        return;
      case Topic::stop: has_command_ended_ = true; return;
      case Topic::heartbeat:
      case Topic::piece: return;
    }
  }

  Mailboxes mailboxes_;
  std::optional<LocalSocket> listener_;
  std::atomic<bool> has_command_ended_ = false;
  std::atomic<int> status_ = success;
  Network network_;
};

}  // namespace

void run_node(const std::vector<std::string>& command, std::chrono::seconds timeout) {
  if (spread::is_active()) fail({}, "`tilevm mpi` cannot run within another `tilevm mpi`");
  Keeper keeper(command);
  keep_paths_whole();
  Node node(timeout);
  int status = bad_input;
  or_end_run([&] { status = node.run(keeper); });
  // Nothing is destroyed, since sessions of hosts that outlive the command may still be running.
  std::_Exit(status);
}

}  // namespace tilevm::mpi
