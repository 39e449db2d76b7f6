#include "tilevm/emulator/ipu/device.hpp"

#include <algorithm>

#include "tilevm/emulator/ipu/loaded_tile.hpp"
#include "tilevm/emulator/thread_pool.hpp"

namespace tilevm::ipu {
namespace {

class LocalDevice final : public Device {
 public:
  LocalDevice(std::span<const std::shared_ptr<const Image>> images, const TileMap& tiles,
              const DeviceSettings& settings)
      : jobs_(settings.jobs) {
    std::vector<std::shared_ptr<LoadedProgram>> programs(images.size());
    for (const auto& [number, contents] : tiles) {
      std::shared_ptr<LoadedProgram>& program = programs[contents.image];
      if (program == nullptr) program = load_program(images[contents.image]);
      tiles_.resize(number);
      LoadedTile& loaded = *tiles_.emplace_back(std::make_shared<LoadedTile>(program, number));
      loaded.host_buffers = contents.names;
      loaded.tile.id_on_chip = number % settings.tiles_per_chip;
      loaded.tile.initial_float_control = settings.float_modes;
      for (Context& worker : loaded.tile.workers())
        worker.float_unit.put(FloatControl::random_seed, worker.float_unit.random_words()[0] ^ settings.seed);
    }
  }

  void copy(const Exchange& exchange) override { make_moves(exchange, nullptr, nullptr); }
  void read(const Exchange& exchange, std::uint8_t* host) override { make_moves(exchange, nullptr, host); }
  void write(const Exchange& exchange, const std::uint8_t* host) override {
    make_moves(exchange, host, nullptr);
  }

  std::unique_ptr<Machine> select(std::span<const TileStart> starts, Cycle now) override {
    std::vector<std::shared_ptr<LoadedTile>> members;
    for (const auto [number, argument] : starts) {
      LoadedTile& loaded = *members.emplace_back(tiles_[number]);
      loaded.own_argument = argument;
      loaded.tile.earlier_cycles = now;
    }
    return make_machine(std::move(members));
  }

  bool has_consensus(std::span<const TileStart> starts) override {
    return std::ranges::all_of(
        starts, [this](TileStart start) { return tiles_[start.tile]->tile.consensus_until == never; });
  }

  ControlMap controls() override {
    ControlMap all;
    for (const std::shared_ptr<LoadedTile>& loaded : tiles_) {
      if (loaded == nullptr) continue;
      TileControls& own = all[loaded->tile.number];
      own.float_modes = loaded->tile.initial_float_control;
      for (std::size_t index = 0; const Context& worker : loaded->tile.workers())
        own.seeds[index++] = worker.float_unit.random_words();
    }
    return all;
  }

  void set_controls(const ControlMap& controls) override {
    for (const auto& [number, own] : controls) {
      Tile& tile = tiles_[number]->tile;
      tile.initial_float_control = own.float_modes;
      for (std::size_t index = 0; Context & worker : tile.workers())
        worker.float_unit.set_random_words(own.seeds[index++]);
    }
  }

 private:
  // A side of the moves that has a pointer is in the host's memory.
  void make_moves(const Exchange& exchange, const std::uint8_t* host_source,
                  std::uint8_t* host_destination) const {
    const auto on_tile = [this](Position position) {
      return tiles_[tile_of(position)]->tile.memory.at(byte_of(position));
    };
    const auto make_each = [&](std::span<const Move> moves) {
      for (const Move& move : moves)
        move.copy_chunks(host_source != nullptr ? host_source + move.from : on_tile(move.from),
                         host_destination != nullptr ? host_destination + move.to : on_tile(move.to));
    };
    const std::vector<std::size_t>& ends = exchange.share_ends;
    if (ends.size() <= 1) return make_each(exchange.moves);
    parallel_for(ends.size(), jobs_, [&](std::uint32_t share) {
      make_each(std::span(exchange.moves).first(ends[share]).subspan(share == 0 ? 0 : ends[share - 1]));
    });
  }

  const unsigned jobs_;
  // By number, with null for those that do not exist.
  std::vector<std::shared_ptr<LoadedTile>> tiles_;
};

}  // namespace

std::unique_ptr<Device> make_device(std::span<const std::shared_ptr<const Image>> images,
                                    const TileMap& tiles, const DeviceSettings& settings) {
  return std::make_unique<LocalDevice>(images, tiles, settings);
}

std::string name_of_thread(std::uint32_t thread) {
  return thread == supervisor_id ? "supervisor" : fmt::format("worker {}", thread);
}

}  // namespace tilevm::ipu
