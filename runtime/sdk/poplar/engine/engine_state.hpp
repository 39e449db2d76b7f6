#pragma once

// What an Engine holds.

#include <atomic>

#include "tilevm/runtime/sdk/poplar/engine/connections.hpp"
#include "tilevm/runtime/sdk/poplar/engine/device_tiles.hpp"

namespace tilevm::ipu::sdk {

struct EngineState {
  // Throws application_runtime_error unless the Engine has been loaded.
  DeviceTiles& loaded_tiles();

  std::shared_ptr<const CompiledGraph> graph;
  EngineSettings settings;
  poplar::OptionFlags options;
  Connections connections{graph->host};
  bool is_prepared = false;
  std::optional<DeviceTiles> tiles;
  // What the tiles' cycle counters show.
  Cycle cycle = 0;
  std::atomic<bool> must_stop = false;
  std::atomic<bool> is_running = false;
  Printer print;
  Printer print_tensor;

  // The host's own profile, which it can pause and reset, and the one for TILEVM_OPTIONS if they want any.
  GraphRecord profile = graph->record;
  bool is_profiling = true;
  std::shared_ptr<GraphRecord> session_record;
};

// Runs a control program. The host does this, and only compute sets run on the tiles.
void run_program(EngineState& engine, const GraphStep& program);

}  // namespace tilevm::ipu::sdk
