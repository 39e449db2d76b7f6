#pragma once

// The emulated tiles of a loaded graph: moving data among them, and running their compute sets.

#include "tilevm/runtime/sdk/poplar/compiler/compiled_graph.hpp"
#include "tilevm/runtime/sdk/poplar/engine/options.hpp"

namespace tilevm::ipu::sdk {

using Printer = std::function<void(const std::string&)>;

// Under `tilevm mpi`, everything here may throw Error.
class DeviceTiles {
 public:
  // Makes the tiles that the graph uses, and gives them their initial data.
  DeviceTiles(const CompiledGraph& graph, const EngineSettings& settings);

  void copy(const Exchange& exchange) const { device_->copy(exchange); }
  // `host` may be null only if the exchange is empty.
  void read(const Exchange& exchange, void* host) const {
    device_->read(exchange, static_cast<std::uint8_t*>(host));
  }
  void write(const Exchange& exchange, const void* host) const {
    device_->write(exchange, static_cast<const std::uint8_t*>(host));
  }

  // Runs the vertices, through the Session, and returns the cycles of the slowest tile. The tiles' counters
  // show `now` at the start. `print` may be empty. Throws application_runtime_error for a fault.
  Cycle run_vertices(const CompiledSet& set, Cycle now, const Printer& print);
  // Of the set that has just run.
  bool have_all_returned_true(const CompiledSet& set) const;

  // Calls `change(index, controls)` for each of these tiles that the graph uses.
  void change_controls(std::span<const std::uint32_t> tiles, const auto& change) {
    ControlMap controls = device_->controls();
    for (std::size_t index = 0; index < tiles.size(); ++index)
      if (const auto found = controls.find(tiles[index]); found != controls.end())
        change(index, found->second);
    device_->set_controls(controls);
  }

 private:
  const CompiledGraph& graph_;
  std::unique_ptr<Device> device_;
};

}  // namespace tilevm::ipu::sdk
