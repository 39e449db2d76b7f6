#include "tilevm/emulator/dpu/launch_tally.hpp"

#include "tilevm/emulator/dpu/checker.hpp"

namespace tilevm::dpu {

LaunchTally::LaunchTally(const Executable& executable)
    : executable_(executable),
      first_size_(executable.code().size() + 1),
      tally_(counter_of_size(largest_transfer + dma_granule, true)) {}

void LaunchTally::executed(std::uint32_t address, const Operation& op) {
  if (!executable_.loads_code()) return executed(address);
  ++by_form_.try_emplace(op.form, op, 0).first->second.second;
}

void LaunchTally::add_instructions(Counts& counts) {
  const auto add = [&](const Census& census, std::span<const std::uint64_t> executions) {
    census.add_accesses(executions, counts.cores.front());
    census.add_mix(executions, counts);
  };
  if (!executable_.loads_code())
    return add(executable_.census.get(executable_.code(), instruction_table(), try_meaning), tally_.totals());
  for (const auto& [form, entry] : by_form_)
    add(Census({&entry.first, 1}, instruction_table(), try_meaning), {&entry.second, 1});
}

void LaunchTally::add_transfers(Counts& counts) {
  CoreStatistics& core = counts.cores.front();
  for (std::uint32_t bytes = dma_granule; bytes <= largest_transfer; bytes += dma_granule) {
    const Counts::Transfers each{tally_[counter_of_size(bytes, true)], tally_[counter_of_size(bytes, false)]};
    if (each.reads + each.writes == 0) continue;
    counts.transfers[bytes] = each;
    core[count::dma_reads] += each.reads;
    core[count::dma_read_bytes] += each.reads * bytes;
    core[count::dma_writes] += each.writes;
    core[count::dma_written_bytes] += each.writes * bytes;
  }
}

std::shared_ptr<Counts> LaunchTally::finish(const Run& run, const Statistics& statistics) {
  auto counts = std::make_shared<Counts>();
  CoreStatistics& core = counts->cores.emplace_back(CoreStatistics{run.dpu.number});
  core[count::cycles] = statistics.cycles;
  core[count::instructions] = statistics.instructions;
  add_instructions(*counts);
  add_transfers(*counts);

  std::uint64_t parked = statistics.instructions;
  for (const auto& [mnemonic, executions] : counts->mix) parked -= executions;
  if (parked != 0) counts->mix[instruction_table().forms_named("acquire").front()] += parked;

  for (const TaskletStatus& status : run.statuses) {
    core[count::stall_pipeline] += status.cycles[TaskletStatus::issuing];
    core[count::stall_dma] += status.cycles[TaskletStatus::dma];
    core[count::stall_lock] += status.cycles[TaskletStatus::spinning];
    core[count::stall_thread] += status.cycles[TaskletStatus::stopped];
  }
  const std::uint64_t useful = statistics.instructions - parked - tally_[first_size_ - 1];
  core[count::stall_pipeline] -= std::min(useful, core[count::stall_pipeline]);

  if (run.dpu.chip.dram.is_enabled) {
    core[count::dram_activations] = run.dram.activations();
    core[count::dram_row_hits] = run.dram.row_hits();
    core[count::dram_refreshes] = DramBank::refreshes_in(run.dpu.chip, statistics.cycles);
  }
  return counts;
}

}  // namespace tilevm::dpu
