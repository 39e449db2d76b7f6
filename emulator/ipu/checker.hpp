#pragma once

// The IPU's part of --check: what its instructions mean for order and memory, and its rules for stacks.

#include "tilevm/emulator/check/core_checker.hpp"
#include "tilevm/emulator/ipu/worker_code.hpp"
#include "tilevm/isa/frame_info.hpp"

namespace tilevm::ipu {

// Makes an instruction's accesses on a trial.
void try_meaning(const Chip& chip, const Operation& op, check::Trial& trial);

// Adds the checks of the group at an address. Call it after recording the main instruction, if there is one,
// and before an auxiliary one.
void record_checks(jit::Recorder& recorder, const WorkerCode& code, Word address);

class Checker final : public check::CoreChecker {
 public:
  // Call once the launch has set its registers.
  Checker(Tile& tile, const WorkerCode& code, const FrameInfo& frames, check::FindingSink& sink);

  // Call before the engine issues the context's next group, in the cycle at which that is ready.
  void inspect(const Context& context);

 private:
  void prepare(check::Trial& trial) const override;
  void execute(check::Trial& trial) const override;
  std::vector<Word> backtrace() const override;
  std::string register_name(unsigned number) const override { return reg::name(number); }
  Severity severity_of_race(unsigned thread, unsigned other) const override;

  const Context& context() const { return tile_.contexts[present_.thread]; }
  void try_aux(check::Trial& trial, const Operation& op) const;
  void check_stack(const Group& group);
  void follow_system_operation(const Operation& op);

  Tile& tile_;
  const FrameInfo& frames_;
  // Where auxiliary instructions are tried.
  mutable Context spare_;
};

}  // namespace tilevm::ipu
