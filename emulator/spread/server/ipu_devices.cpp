// The calls of calls.hpp that concern a graph's tiles.

#include "tilevm/emulator/spread/server/session.hpp"

namespace tilevm::spread {
namespace {

Bytes message_from(ipu::Device& device, const ipu::Exchange& exchange) {
  Bytes message(exchange.bytes);
  device.read(exchange, message.data());
  return message;
}

// Taking the senders in order keeps an Exchange's order.
void make_round(const ServedRound& round, ipu::Device& device, Peers& peers) {
  for (const auto& [receiver, exchange] : round.sent) peers.send(receiver, message_from(device, exchange));
  for (const auto& [sender, exchange] : round.received)
    sender == peers.number() ? device.copy(exchange) : device.write(exchange, peers.receive(sender).data());
}

// Keeps a process that only sends from filling its memory with messages.
void wait_for_receivers(const ServedRound& round, Peers& peers) {
  for (const auto& [sender, exchange] : round.received)
    if (sender != peers.number()) peers.send(sender, {});
  for (const auto& [receiver, exchange] : round.sent) peers.receive(receiver);
}

}  // namespace

void served::load_tiles(Session& session, const std::map<std::uint32_t, PackedImage>& images,
                        const ipu::TileMap& tiles, const ipu::DeviceSettings& settings, std::uint64_t group,
                        std::uint32_t processes) {
  session.peers = session.channel.join(group, processes);
  std::vector<std::shared_ptr<const Image>> unpacked(images.rbegin()->first + 1);
  for (const auto& [index, image] : images) unpacked[index] = session.unpack(image);
  session.device = ipu::make_device(unpacked, tiles, settings);
}

void served::define_exchange(Session& session, std::uint32_t number,
                             const std::vector<ExchangeShare>& rounds) {
  for (const ExchangeShare& share : rounds) {
    ServedRound& round = session.exchanges[number].emplace_back();
    for (const auto& [receiver, moves] : share.sent) round.sent.emplace(receiver, moves);
    for (const auto& [sender, moves] : share.received) round.received.emplace(sender, moves);
  }
}

void served::make_exchange(Session& session, std::uint32_t number) {
  const std::vector<ServedRound>& rounds = session.exchanges.at(number);
  for (const ServedRound& round : rounds) {
    make_round(round, *session.device, *session.peers);
    if (rounds.size() > 1) wait_for_receivers(round, *session.peers);
  }
}

Bytes served::read_tiles(Session& session, const std::vector<ipu::Move>& moves) {
  return message_from(*session.device, ipu::Exchange(moves));
}

void served::write_tiles(Session& session, const std::vector<ipu::Move>& moves, ByteView data) {
  session.device->write(ipu::Exchange(moves), data.data());
}

void served::select_tiles(Session& session, const std::vector<ipu::TileStart>& starts, Cycle now,
                          std::uint32_t first) {
  session.launch.reset();
  session.machine = session.device->select(starts, now);
  session.first_core = first;
}

bool served::has_consensus(Session& session, const std::vector<ipu::TileStart>& starts) {
  return session.device->has_consensus(starts);
}

ipu::ControlMap served::controls_of_tiles(Session& session) { return session.device->controls(); }

void served::set_controls(Session& session, const ipu::ControlMap& controls) {
  session.device->set_controls(controls);
}

}  // namespace tilevm::spread
