#pragma once

// The statistics of a run, launch by launch, and the summary that ends it.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tilevm/emulator/counts.hpp"
#include "tilevm/emulator/launch.hpp"
#include "tilevm/isa/chip.hpp"
#include "tilevm/runtime/inspect/graph_record.hpp"

namespace tilevm {

// Orders launches as the host asked for them, by lexicographic comparison. {4} is the host's fifth request,
// and if that is a callback, {4, 0} is the callback's first.
using LaunchPosition = std::vector<std::uint64_t>;

struct LaunchRecord {
  std::string entry;
  std::uint32_t cores = 1;
  Statistics statistics;
  LaunchPosition position;
  double seconds = 0;
};

struct RunRecord {
  void add(LaunchRecord launch, const Chip& launch_chip);
  // Moves the end of the run on to a cycle, at the chip's clock.
  void extend_to(std::uint64_t cycle, const Chip& launch_chip);
  // How long the run would take on the real chip.
  double seconds() const;

  // The chip, the number of cores and the position of the last launch.
  const Chip* chip = nullptr;
  std::uint32_t cores = 0;
  LaunchPosition last_position;
  // Each chip that a launch had, with the run's cycles that passed at its clock. A host may load programs
  // that were built for several.
  std::vector<std::pair<const Chip*, std::uint64_t>> chips;
  // Sorted by position. Only --stats lists the launches, so other runs keep just their sums.
  bool keeps_launches = false;
  std::vector<LaunchRecord> launches;
  std::uint64_t launch_count = 0;
  Statistics sum;
  // Empty unless the launches are counted.
  std::optional<Counts> counts;
  // Each launch's cycles times its cores.
  std::uint64_t core_cycles = 0;
  std::map<std::uint32_t, std::string> thread_names;
  // The cycle at which the last launch ends.
  std::uint64_t cycles = 0;
  bool faulted = false;
  double transfer_seconds = 0;
  // One for each graph that a Poplar host has loaded.
  std::vector<std::shared_ptr<const GraphRecord>> graphs;
};

// The statistics of all launches together.
Statistics total_of(const RunRecord& run);

// The summary that ends a run: cycles, instructions, time on the chip, and where each thread's time went.
std::string cycle_report(const RunRecord& run);

// A line for each changed chip that says how, for a run that has no summary.
std::string note_of_changes(const RunRecord& run);

// The executions of each mnemonic in a run that has counts, the commonest first.
std::vector<std::pair<std::string_view, std::uint64_t>> instruction_mix(const RunRecord& run);

// How long the run would take on the real chip, such as "1.5 us".
std::string time_on_chip(const RunRecord& run);

}  // namespace tilevm
