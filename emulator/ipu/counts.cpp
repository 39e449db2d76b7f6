#include "tilevm/emulator/ipu/counts.hpp"

#include "tilevm/emulator/ipu/checker.hpp"
#include "tilevm/emulator/jit/tally.hpp"

namespace tilevm::ipu {

std::shared_ptr<Counts> counts_of(const Tile& tile, const WorkerCode& code, const Statistics& statistics) {
  auto counts = std::make_shared<Counts>();
  CoreStatistics& core = counts->cores.emplace_back(CoreStatistics{tile.number});
  core[count::cycles] = statistics.cycles;
  core[count::instructions] = statistics.instructions;
  for (const ThreadStatistics& thread : statistics.threads) {
    core[count::stall_pipeline] += thread.issuing;
    // A worker waits only for the second fetch of a bundle, and the supervisor only for workers.
    core[thread.thread == supervisor_id ? count::stall_thread : count::stall_fetch] += thread.waiting;
  }

  // The tally counts a bundle at its first instruction.
  const std::span<const std::uint64_t> groups = tile.tally->totals();
  std::vector<std::uint64_t> executions(groups.begin(), groups.end());
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (groups[index] == 0) continue;
    core[count::stall_pipeline] -= groups[index];
    if (tile.code.at(tile.code.begin() + index * instruction_bytes).size == 2)
      executions[index + 1] += groups[index];
  }
  const Census& census =
      code.census.get(tile.code.program().code, instruction_table(),
                      [&](const Operation& op, check::Trial& trial) { try_meaning(tile.chip, op, trial); });
  census.add_accesses(executions, core);
  census.add_mix(executions, *counts);
  return counts;
}

}  // namespace tilevm::ipu
