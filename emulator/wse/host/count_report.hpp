#pragma once

#include "tilevm/emulator/wse/engine/simulation.hpp"

namespace tilevm::wse {

// Gathers what a wafer's PEs have counted (pe/counting.hpp), a run at a time.
class CountReport {
 public:
  // The counts since the last call. Collective: only the host's process gets those of the whole wafer.
  std::shared_ptr<Counts> take(Simulation& simulation);

 private:
  using ProgramVisitor = std::function<void(const Code&, std::span<const std::uint64_t>)>;

  void add_pes(const Simulation& simulation, const Fabric& fabric, Counts& news);
  // Visits each program that the region has run since the last call, with the new executions of its
  // instructions.
  void each_program_run(Simulation& simulation, const ProgramVisitor& visit);

  // What has been reported: by the region's PEs, and by program and instruction.
  std::vector<CoreStatistics> cores_;
  std::vector<std::vector<std::uint64_t>> executions_;
};

}  // namespace tilevm::wse
