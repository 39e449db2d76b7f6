#pragma once

// The emulated tiles of a loaded graph: moving data among them, and running their compute sets.

#include "tilevm/runtime/sdk/poplar/compiler/compiled_graph.hpp"
#include "tilevm/runtime/sdk/poplar/engine/options.hpp"

namespace tilevm::ipu {
struct LoadedTile;
}

namespace tilevm::ipu::sdk {

using Printer = std::function<void(const std::string&)>;

class DeviceTiles {
 public:
  // Makes the tiles that the graph uses, and gives them their initial data.
  DeviceTiles(const CompiledGraph& graph, const EngineSettings& settings);

  void copy(const Exchange& exchange) const { make_moves(exchange, nullptr, nullptr); }
  // `host` may be null only if the exchange is empty.
  void read(const Exchange& exchange, void* host) const {
    make_moves(exchange, nullptr, static_cast<std::uint8_t*>(host));
  }
  void write(const Exchange& exchange, const void* host) const {
    make_moves(exchange, static_cast<const std::uint8_t*>(host), nullptr);
  }

  struct Outcome {
    // Of the slowest tile.
    Cycle cycles = 0;
    bool all_returned_true = true;
  };

  // Runs the vertices, through the Session. The tiles' counters show `now` at the start. `print` may be
  // empty. Throws application_runtime_error for a fault.
  Outcome run_vertices(const CompiledSet& set, Cycle now, const Printer& print);

  // The four words of each worker's random generator. These do nothing for a tile that the graph does not
  // use.
  void get_seeds(std::uint32_t tile, std::uint32_t* words) const;
  void set_seeds(std::uint32_t tile, const std::uint32_t* words);
  // Null for such a tile.
  std::uint32_t* float_modes(std::uint32_t tile);

 private:
  // A side of the moves that has a pointer is in the host's memory.
  void make_moves(const Exchange& exchange, const std::uint8_t* host_source,
                  std::uint8_t* host_destination) const;
  void make_moves(std::span<const Move> moves, const std::uint8_t* host_source,
                  std::uint8_t* host_destination) const;

  const CompiledGraph& graph_;
  const unsigned jobs_;
  // By tile, with null for those that are not used.
  std::vector<std::shared_ptr<LoadedTile>> tiles_;
};

}  // namespace tilevm::ipu::sdk
