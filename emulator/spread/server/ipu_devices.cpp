// The calls of calls.hpp that concern a graph's tiles.

#include "tilevm/emulator/spread/server/session.hpp"

namespace tilevm::spread {
namespace {

Bytes message_from(ipu::Device& device, const ipu::Exchange& exchange) {
  Bytes message(exchange.bytes);
  device.read(exchange, message.data());
  return message;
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

void served::define_exchange(Session& session, std::uint32_t number, const ExchangeShare& share) {
  ServedExchange& exchange = session.exchanges[number];
  for (const auto& [receiver, moves] : share.sent) exchange.sent.emplace(receiver, moves);
  for (const auto& [sender, moves] : share.received) exchange.received.emplace(sender, moves);
}

// A graph's moves to one tile are in the order of their sources. Taking the senders in order keeps that, and
// with it the result of outputs that overlap.
void served::make_exchange(Session& session, std::uint32_t number) {
  const auto& [sent, received] = session.exchanges.at(number);
  ipu::Device& device = *session.device;
  Peers& peers = *session.peers;
  for (const auto& [receiver, exchange] : sent) peers.send(receiver, message_from(device, exchange));
  for (const auto& [sender, exchange] : received)
    sender == peers.number() ? device.copy(exchange) : device.write(exchange, peers.receive(sender).data());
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
