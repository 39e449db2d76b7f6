#include "tilevm/emulator/spread/host/ipu_device.hpp"

#include <algorithm>
#include <unordered_map>

#include "tilevm/emulator/spread/host/part_launch.hpp"

namespace tilevm::spread {
namespace {

using ipu::tile_of;

// A large exchange goes in rounds, in each of which a process receives about this much.
constexpr std::uint64_t bytes_in_round = 1 << 20;
// The host does not wait for copies. So that it cannot get far ahead, it sends those that it has posted once
// they amount to this much work, where a call takes as long as some bytes do.
constexpr std::uint64_t most_unsent_bytes = 4 << 20;
constexpr std::uint64_t bytes_per_call = 1024;

// The tiles of one launch.
class SelectedTiles final : public Proxy<Machine> {
 public:
  SelectedTiles(const Parts& device, std::vector<Part> parts, std::span<const ipu::TileStart> starts,
                const Program& program)
      : device_(device), starts_(starts), program_(program) {
    parts_ = std::move(parts);
  }

  std::uint32_t core_count() const override { return starts_.size(); }
  std::string core_name(std::uint32_t core) const override {
    return fmt::format("tile {}", starts_[core].tile);
  }
  std::string thread_name(std::uint32_t thread) const override { return ipu::name_of_thread(thread); }
  const Program& program(std::uint32_t) const override { return program_; }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    check_host_access(chip(), space, address, out.size());
    read_core(core, space, address, out);
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    check_host_access(chip(), space, address, data.size());
    write_core(core, space, address, data);
  }

  LaunchResult launch(const Launch& launch, const EngineOptions& options) override {
    return device_.change(
        [&] { return change([&] { return launch_parts(*this, parts_, launch, options, profiles_); }); });
  }

 private:
  const Parts& device_;
  std::span<const ipu::TileStart> starts_;
  const Program& program_;
  profile::RecordMerger profiles_;
};

// Moves between the host's memory and one process, with the two halves of each on either side of a message.
struct HostMessage {
  std::vector<ipu::Move> on_host;
  std::vector<ipu::Move> on_tiles;
  std::uint64_t bytes = 0;
};

// A part's "cores" are a range of tile numbers, of which some may not exist. Its index is its process.
class DeviceProxy final : public ipu::Device, Parts {
 public:
  DeviceProxy(std::span<const std::shared_ptr<const Image>> images, const ipu::TileMap& tiles,
              const ipu::DeviceSettings& settings) {
    const std::uint32_t processes = std::min<std::size_t>(process_count(), tiles.size());
    std::vector<ipu::TileMap> held(processes);
    for (std::size_t index = 0; const auto& [number, contents] : tiles) {
      held[index++ * processes / tiles.size()].emplace(number, contents);
      images_[number] = images[contents.image];
    }
    for (std::uint32_t process = 0, first = 0; process < processes; ++process) {
      const std::uint32_t end = held[process].rbegin()->first + 1;
      first = parts_.emplace_back(Part{std::make_shared<Connection>(process), first, end - first}).end();
    }
    const auto start = [&](const Part& part) {
      const ipu::TileMap& own = held[part.connection->process()];
      std::map<std::uint32_t, PackedImage> needed;
      for (const auto& [number, contents] : own)
        if (!needed.contains(contents.image)) needed[contents.image] = pack_image(*images[contents.image]);
      part.connection->start<served::load_tiles>(needed, own, settings, parts_.front().connection->number(),
                                                 processes);
    };
    call_all(parts_, start, [](const Part& part) { part.connection->finish<served::load_tiles>(); });
  }

  void copy(const ipu::Exchange& exchange) override {
    if (exchange.moves.empty()) return;
    const std::unique_lock lock = hold();
    try {
      post_exchange(exchange);
    } catch (...) {
      // Those that have the call would wait for ever for the others.
      for (const Part& part : parts_) part.connection->abandon();
      throw;
    }
  }

  void read(const ipu::Exchange& exchange, std::uint8_t* host) override {
    const std::unique_lock lock = hold();
    for_each_message(exchange, false, [host](Connection& connection, const HostMessage& message) {
      const Bytes data = connection.call<served::read_tiles>(message.on_tiles);
      for (const ipu::Move& move : message.on_host) move.copy_chunks(&data[move.from], host + move.to);
    });
  }

  void write(const ipu::Exchange& exchange, const std::uint8_t* host) override {
    const std::unique_lock lock = hold();
    for_each_message(exchange, true, [host](Connection& connection, const HostMessage& message) {
      Bytes data(message.bytes);
      for (const ipu::Move& move : message.on_host) move.copy_chunks(host + move.from, &data[move.to]);
      connection.post<served::write_tiles>(message.on_tiles, data);
    });
  }

  std::unique_ptr<Machine> select(std::span<const ipu::TileStart> starts, Cycle now) override {
    const std::unique_lock lock = hold();
    std::vector<Part> selected = parts_of(starts);
    for (const Part& part : selected)
      part.connection->post<served::select_tiles>(starts_in(part, starts), now, part.first);
    return std::make_unique<SelectedTiles>(static_cast<const Parts&>(*this), std::move(selected), starts,
                                           images_.at(starts.front().tile)->programs.at(0));
  }

  bool has_consensus(std::span<const ipu::TileStart> starts) override {
    const std::unique_lock lock = hold();
    bool has_all = true;
    call_all(
        parts_of(starts),
        [&](const Part& part) { part.connection->start<served::has_consensus>(starts_in(part, starts)); },
        [&](const Part& part) { has_all &= part.connection->finish<served::has_consensus>(); });
    return has_all;
  }

  ipu::ControlMap controls() override {
    const std::unique_lock lock = hold();
    ipu::ControlMap all;
    call_all(
        parts_, [](const Part& part) { part.connection->start<served::controls_of_tiles>(); },
        [&](const Part& part) { all.merge(part.connection->finish<served::controls_of_tiles>()); });
    return all;
  }

  void set_controls(const ipu::ControlMap& controls) override {
    const std::unique_lock lock = hold();
    for (const Part& part : parts_)
      part.connection->post<served::set_controls>(
          ipu::ControlMap(controls.lower_bound(part.first), controls.lower_bound(part.end())));
  }

 private:
  // An exchange that the processes have been told of, so that a number is enough to make it again.
  struct KnownExchange {
    explicit KnownExchange(std::uint32_t new_number) : number(new_number) {}

    std::uint32_t number;
    std::vector<Connection*> members;
  };

  std::uint32_t process_of(ipu::Position position) const {
    return part_of(tile_of(position)).connection->process();
  }

  void post_exchange(const ipu::Exchange& exchange) {
    const auto [entry, is_new] = exchanges_.try_emplace(&exchange, exchanges_.size());
    KnownExchange& known = entry->second;
    if (is_new)
      for (const auto& [process, rounds] : shares_of(exchange))
        known.members.emplace_back(parts_[process].connection.get())
            ->post<served::define_exchange>(known.number, rounds);
    for (Connection* connection : known.members) connection->post<served::make_exchange>(known.number);
    unsent_bytes_ += exchange.bytes + bytes_per_call;
    // A member may wait for another, whose call must then be on its way.
    if (known.members.size() == 1 && unsent_bytes_ < most_unsent_bytes) return;
    for (const Part& part : parts_) part.connection->flush();
    unsent_bytes_ = 0;
  }

  // By process, for those that take part. All have the same number of rounds.
  std::map<std::uint32_t, std::vector<ExchangeShare>> shares_of(const ipu::Exchange& exchange) const {
    std::map<std::uint32_t, std::vector<ExchangeShare>> shares;
    std::size_t round_count = 0;
    std::vector<std::uint64_t> received_bytes(parts_.size());
    for (const ipu::Move& move : exchange.moves) {
      const std::uint32_t sender = process_of(move.from);
      const std::uint32_t receiver = process_of(move.to);
      const std::size_t round = received_bytes[receiver] / bytes_in_round;
      round_count = std::max(round_count, round + 1);
      for (const std::uint32_t process : {sender, receiver}) shares[process].resize(round_count);
      std::vector<ipu::Move>& received = shares[receiver][round].received[sender];
      if (sender == receiver) {
        received.push_back(move);
        continue;
      }
      std::vector<ipu::Move>& sent = shares[sender][round].sent[receiver];
      const std::uint64_t offset = sent.empty() ? 0 : sent.back().to + sent.back().total_bytes();
      sent.push_back(move.into_message(offset));
      received.push_back(move.out_of_message(offset));
      received_bytes[receiver] += move.bytes_in_message();
    }
    for (auto& [process, rounds] : shares) rounds.resize(round_count);
    return shares;
  }

  // Calls `use(connection, message)`, with messages of about the largest piece.
  void for_each_message(const ipu::Exchange& exchange, bool to_tiles, const auto& use) const {
    std::map<std::uint32_t, HostMessage> messages;
    for (const ipu::Move& move : exchange.moves) {
      const std::uint32_t process = process_of(to_tiles ? move.to : move.from);
      HostMessage& message = messages[process];
      (to_tiles ? message.on_host : message.on_tiles).push_back(move.into_message(message.bytes));
      (to_tiles ? message.on_tiles : message.on_host).push_back(move.out_of_message(message.bytes));
      message.bytes += move.bytes_in_message();
      if (message.bytes >= largest_piece) use(*parts_[process].connection, std::exchange(message, {}));
    }
    for (const auto& [process, message] : messages)
      if (message.bytes != 0) use(*parts_[process].connection, message);
  }

  // The parts of a machine of these tiles.
  std::vector<Part> parts_of(std::span<const ipu::TileStart> starts) const {
    std::vector<Part> parts;
    for (std::uint32_t first = 0; first < starts.size(); first = parts.back().end()) {
      const Part& holder = part_of(starts[first].tile);
      const auto end = std::ranges::lower_bound(starts, holder.end(), {}, &ipu::TileStart::tile);
      parts.push_back({holder.connection, first, static_cast<std::uint32_t>(end - starts.begin()) - first});
    }
    return parts;
  }

  static std::vector<ipu::TileStart> starts_in(const Part& part, std::span<const ipu::TileStart> starts) {
    return {starts.begin() + part.first, starts.begin() + part.end()};
  }

  // By tile.
  std::map<std::uint32_t, std::shared_ptr<const Image>> images_;
  std::unordered_map<const ipu::Exchange*, KnownExchange> exchanges_;
  std::uint64_t unsent_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ipu::Device> make_device_proxy(std::span<const std::shared_ptr<const Image>> images,
                                               const ipu::TileMap& tiles,
                                               const ipu::DeviceSettings& settings) {
  return std::make_unique<DeviceProxy>(images, tiles, settings);
}

}  // namespace tilevm::spread
