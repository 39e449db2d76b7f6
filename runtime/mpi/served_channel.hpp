#pragma once

// The serving end of one of a host's connections, with MPI as its carrier and as its wafer's Peers.

#include "tilevm/emulator/spread/server/channel.hpp"
#include "tilevm/runtime/mpi/mailbox.hpp"

namespace tilevm::mpi {

class ServedChannel final : public spread::Channel {
 public:
  // Opens the mailbox of the connection's requests, which closes when the host has gone.
  ServedChannel(Network& network, Mailboxes& mailboxes, std::uint64_t number)
      : network_(network),
        mailboxes_(mailboxes),
        number_(number),
        requests_(mailboxes.open({Topic::request, number})) {}

  std::optional<Bytes> receive() override;
  void send(Bytes frame) override { network_.send(0, {Topic::reply, number_, std::move(frame)}); }
  bool is_closed() const override { return requests_->is_closed(); }
  std::unique_ptr<spread::PeerGroup> join(std::uint64_t group, std::uint32_t count) override;

 private:
  Network& network_;
  Mailboxes& mailboxes_;
  std::uint64_t number_;
  std::shared_ptr<Mailbox> requests_;
};

}  // namespace tilevm::mpi
