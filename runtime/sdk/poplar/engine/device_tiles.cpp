#include "tilevm/runtime/sdk/poplar/engine/device_tiles.hpp"

#include <cstdio>
#include <cstring>

#include "tilevm/emulator/ipu/loaded_tile.hpp"
#include "tilevm/emulator/thread_pool.hpp"
#include "tilevm/runtime/sdk/poplar/engine/session.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {

DeviceTiles::DeviceTiles(const CompiledGraph& graph, const EngineSettings& settings)
    : graph_(graph), jobs_(Session::instance().monitor().options().jobs), tiles_(graph.target.getNumTiles()) {
  std::vector<std::shared_ptr<LoadedProgram>> programs(graph.images.size());
  for (const auto& [number, compiled] : graph.tiles) {
    std::shared_ptr<LoadedProgram>& program = programs[compiled.image];
    if (program == nullptr) program = load_program(graph.images[compiled.image]);
    LoadedTile& loaded = *(tiles_[number] = std::make_shared<LoadedTile>(program, number));
    loaded.host_buffers = compiled.names;
    loaded.tile.id_on_chip = number % graph.target.getTilesPerIPU();
    loaded.tile.initial_float_control = settings.float_modes;
    for (Context& worker : loaded.tile.workers())
      worker.float_unit.put(FloatControl::random_seed, worker.float_unit.random_words()[0] ^ settings.seed);
  }
  for (const InitialData& data : graph.initial_data) make_moves(data.moves, data.bytes.data(), nullptr);
}

void DeviceTiles::make_moves(std::span<const Move> moves, const std::uint8_t* host_source,
                             std::uint8_t* host_destination) const {
  const auto on_tile = [this](Position position) {
    return tiles_[tile_of(position)]->tile.memory.at(byte_of(position));
  };
  for (const Move& move : moves) {
    const std::uint8_t* from = host_source != nullptr ? host_source + move.from : on_tile(move.from);
    std::uint8_t* to = host_destination != nullptr ? host_destination + move.to : on_tile(move.to);
    const auto copy_chunks = [&](auto bytes) {
      for (std::ptrdiff_t chunk = 0; chunk < move.count; ++chunk)
        std::memcpy(to + chunk * move.to_stride, from + chunk * move.from_stride, bytes);
    };
    // Columns and transposes are mostly of single words, which need no call.
    move.bytes == sizeof(Word) ? copy_chunks(std::integral_constant<std::size_t, sizeof(Word)>())
                               : copy_chunks(move.bytes);
  }
}

void DeviceTiles::make_moves(const Exchange& exchange, const std::uint8_t* host_source,
                             std::uint8_t* host_destination) const {
  const std::vector<std::size_t>& ends = exchange.share_ends;
  if (ends.size() <= 1) return make_moves(exchange.moves, host_source, host_destination);
  parallel_for(ends.size(), jobs_, [&](std::uint32_t share) {
    make_moves(std::span(exchange.moves).first(ends[share]).subspan(share == 0 ? 0 : ends[share - 1]),
               host_source, host_destination);
  });
}

// Tiles with different code are different machines, whose launches begin in the same cycle.
DeviceTiles::Outcome DeviceTiles::run_vertices(const CompiledSet& set, Cycle now, const Printer& print) {
  const auto held = Session::instance().lock();
  Monitor& monitor = Session::instance().monitor();
  const Cycle start = monitor.run_record().cycles;
  Outcome outcome;
  for (const auto& [image, starts] : set.starts) {
    std::vector<std::shared_ptr<LoadedTile>> members;
    std::vector<std::uint32_t> numbers;
    for (const auto [number, lists] : starts) {
      members.push_back(tiles_[number]);
      members.back()->own_argument = lists;
      members.back()->tile.earlier_cycles = now;
      numbers.push_back(number);
    }
    const std::unique_ptr<Machine> machine = make_machine(std::move(members));
    monitor.select_cores(std::move(numbers), graph_.tiles.size());
    EngineOptions options = monitor.prepare(*machine, start);
    if (print && !monitor.is_debuggers_copy())
      options.print = [&](std::string_view text) { print(std::string(text)); };
    LaunchResult result = monitor.run_prepared([&] { return machine->launch({.arguments = {0}}, options); });
    monitor.conclude(*machine, result);
    monitor.record(*machine,
                   {set.name, machine->core_count(), result.statistics, {monitor.run_record().launch_count}},
                   start + result.statistics.cycles);
    if (!result.warnings.empty()) std::fputs(render(result.warnings).c_str(), stderr);
    if (result.fault) {
      // What the vertices have printed must not be lost if nobody catches this.
      std::fflush(stdout);
      throw poplar::application_runtime_error(
          render(result.fault->note({}, "in the compute set '{}'", set.name)));
    }
    outcome.cycles = std::max(outcome.cycles, result.statistics.cycles);
    for (const CompiledSet::Start& each : starts)
      outcome.all_returned_true &= tiles_[each.tile]->tile.consensus_until == never;
  }
  return outcome;
}

void DeviceTiles::get_seeds(std::uint32_t tile, std::uint32_t* words) const {
  for (std::uint32_t worker = 0; tiles_[tile] != nullptr && worker < graph_.target.chip().workers; ++worker)
    words = std::ranges::copy(tiles_[tile]->tile.contexts[worker].float_unit.random_words(), words).out;
}

void DeviceTiles::set_seeds(std::uint32_t tile, const std::uint32_t* words) {
  for (std::uint32_t worker = 0; tiles_[tile] != nullptr && worker < graph_.target.chip().workers;
       ++worker, words += 4)
    tiles_[tile]->tile.contexts[worker].float_unit.set_random_words({words[0], words[1], words[2], words[3]});
}

std::uint32_t* DeviceTiles::float_modes(std::uint32_t tile) {
  return tiles_[tile] != nullptr ? &tiles_[tile]->tile.initial_float_control : nullptr;
}

}  // namespace tilevm::ipu::sdk
