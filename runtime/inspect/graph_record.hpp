#pragma once

// The statistics of a graph's run: the cycles of each of its steps, and the memory of each tile.

#include <cstdint>
#include <string>
#include <vector>

namespace tilevm {

// A compute set, or the copies or other steps that have one name, over all their runs.
struct StepRecord {
  std::uint64_t cycles() const { return compute_cycles + exchange_cycles + host_cycles; }

  std::string name;
  std::uint64_t runs = 0;
  std::uint64_t compute_cycles = 0;
  // These two are estimates. The exchange includes syncs and copies within a tile.
  std::uint64_t exchange_cycles = 0;
  std::uint64_t host_cycles = 0;
  std::uint64_t bytes_moved = 0;
};

// In bytes.
struct TileMemoryRecord {
  std::uint32_t tile = 0;
  // The banks that hold code, the code's own data and the stacks.
  std::uint32_t code_and_stacks = 0;
  std::uint32_t vertex_state = 0;
  std::uint32_t variables = 0;
  // Temporaries share memory with one another, and may share it with variables.
  std::uint32_t temporaries = 0;
  std::uint32_t total = 0;
};

struct GraphRecord {
  // The steps that have run, the longest first.
  std::vector<StepRecord> longest_steps() const;
  std::uint64_t cycles() const;
  // The cycles in which no vertex was running.
  std::uint64_t exchange_cycles() const;
  std::uint64_t host_cycles() const;

  std::vector<StepRecord> steps;
  // For each tile that has data or vertices.
  std::vector<TileMemoryRecord> memory;
  std::uint32_t bytes_per_tile = 0;
};

// The tables that a profile has for a graph.
std::string graph_profile_text(const GraphRecord& graph);

}  // namespace tilevm
