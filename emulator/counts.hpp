#pragma once

// What a launch did, counted for statistics and energy. Every engine arrives at the same counts.
// docs/statistics.md defines them.

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace tilevm {

namespace count {

// What is counted for each core.
enum Kind : std::uint8_t {
  cycles,
  instructions,
  // What vector instructions worked on.
  elements,
  // The accesses of instructions to the core's own memory.
  reads,
  read_bytes,
  writes,
  written_bytes,
  // A DMA's read goes from the large memory to the core's own.
  dma_reads,
  dma_read_bytes,
  dma_writes,
  dma_written_bytes,
  dram_activations,
  dram_row_hits,
  dram_refreshes,
  // The wavelets that left the core's router, by the way that they went.
  link_west,
  link_east,
  link_south,
  link_north,
  link_ramp,
  // The cycles in which a thread could not issue, by cause, summed over the threads.
  stall_pipeline,
  stall_fetch,
  stall_dma,
  stall_lock,
  stall_thread,
  stall_fabric,
  kinds
};

}  // namespace count

struct CoreStatistics {
  std::uint64_t& operator[](count::Kind kind) { return values[kind]; }
  std::uint64_t operator[](count::Kind kind) const { return values[kind]; }
  CoreStatistics& operator+=(const CoreStatistics& other);
  CoreStatistics& operator-=(const CoreStatistics& other);
  bool operator==(const CoreStatistics&) const = default;

  // A tile's or a PE's index, or a DPU's number.
  std::uint32_t core = 0;
  std::array<std::uint64_t, count::kinds> values{};
};

struct Counts {
  struct Transfers {
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;

    bool operator==(const Transfers&) const = default;
  };

  // Adds the counts of other cores, or of a later launch.
  void add(const Counts& other);
  CoreStatistics total() const;
  bool operator==(const Counts&) const = default;

  // In the order of their numbers. A core that did nothing may be missing.
  std::vector<CoreStatistics> cores;
  // What is known only for all cores together: a wafer's accesses to memory, and the stalls of its pipelines.
  CoreStatistics joint;
  // The executions of each mnemonic, which the number of its first form stands for.
  std::map<std::uint16_t, std::uint64_t> mix;
  // The DMAs of each size in bytes.
  std::map<std::uint32_t, Transfers> transfers;
};

}  // namespace tilevm
