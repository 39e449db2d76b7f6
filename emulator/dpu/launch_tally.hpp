#pragma once

// Counts what one launch on one DPU does (emulator/counts.hpp).

#include "tilevm/emulator/dpu/executable.hpp"
#include "tilevm/emulator/jit/tally.hpp"

namespace tilevm::dpu {

struct Run;

class LaunchTally {
 public:
  explicit LaunchTally(const Executable& executable);

  // All that is counted lies in here, so its checkpoints cover everything.
  jit::Tally& tally() { return tally_; }

  // For the instructions that the JIT does not run. A parked tasklet's spins (run_ahead.hpp) need no call.
  void executed(std::uint32_t address) { ++tally_[std::min(address, first_size_ - 2)]; }
  // The stepper's way, which is also right if the program loads code.
  void executed(std::uint32_t address, const Operation& op);
  // That instruction was a spin.
  void spun() { ++tally_[first_size_ - 1]; }
  void transferred(std::uint32_t bytes, bool reads) { ++tally_[counter_of_size(bytes, reads)]; }

  // Call once the run's tasklets have been brought up to date.
  std::shared_ptr<Counts> finish(const Run& run, const Statistics& statistics);

 private:
  std::uint32_t counter_of_size(std::uint32_t bytes, bool reads) const {
    return first_size_ + 2 * (bytes / dma_granule - 1) + (reads ? 0 : 1);
  }
  void add_instructions(Counts& counts);
  void add_transfers(Counts& counts);

  const Executable& executable_;
  // The tally has a counter for each address of Executable::code(), one for spins, and then those of DMAs.
  std::uint32_t first_size_;
  jit::Tally tally_;
  // For a program that loads code: an operation of each form, and the form's executions.
  std::map<std::uint16_t, std::pair<Operation, std::uint64_t>> by_form_;
};

}  // namespace tilevm::dpu
