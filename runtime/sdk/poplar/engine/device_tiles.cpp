#include "tilevm/runtime/sdk/poplar/engine/device_tiles.hpp"

#include <algorithm>
#include <cstdio>

#include "tilevm/emulator/spread.hpp"
#include "tilevm/emulator/spread/host/ipu_device.hpp"
#include "tilevm/runtime/sdk/poplar/engine/session.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {

DeviceTiles::DeviceTiles(const CompiledGraph& graph, const EngineSettings& settings) : graph_(graph) {
  const auto make = spread::is_active() ? spread::make_device_proxy : make_device;
  device_ = make(graph.images, graph.tiles,
                 {graph.target.getTilesPerIPU(), settings.float_modes, settings.seed,
                  Session::instance().monitor().options().jobs});
  for (const InitialData& data : graph.initial_data) write(Exchange(data.moves), data.bytes.data());
}

// Tiles with different code are different machines, whose launches begin in the same cycle.
Cycle DeviceTiles::run_vertices(const CompiledSet& set, Cycle now, const Printer& print) {
  const auto held = Session::instance().lock();
  Monitor& monitor = Session::instance().monitor();
  const Cycle start = monitor.run_record().cycles;
  Cycle cycles = 0;
  for (const auto& [image, starts] : set.starts) {
    const std::unique_ptr<Machine> machine = device_->select(starts, now);
    std::vector<std::uint32_t> numbers;
    for (const TileStart& each : starts) numbers.push_back(each.tile);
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
    cycles = std::max(cycles, result.statistics.cycles);
  }
  return cycles;
}

bool DeviceTiles::have_all_returned_true(const CompiledSet& set) const {
  return std::ranges::all_of(set.starts,
                             [this](const auto& each) { return device_->has_consensus(each.second); });
}

}  // namespace tilevm::ipu::sdk
