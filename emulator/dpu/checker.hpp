#pragma once

// The DPU's part of --check: what its instructions mean for order and memory, and its own rules for stacks,
// locks, transfers and the heap.

#include "tilevm/emulator/check/core_checker.hpp"
#include "tilevm/emulator/dpu/run.hpp"
#include "tilevm/isa/dpu/block_functions.hpp"

namespace tilevm::dpu {

const check::ProgramFacts& facts_of(const Executable& executable);

// Executes a meaning on a trial's registers.
void try_meaning(const Operation& op, check::Trial& trial);

// Adds the checks of the instruction at an address, whose meaning has just been recorded.
void record_checks(jit::Recorder& recorder, const Executable& executable, Word address);

class Checker final : public check::CoreChecker {
 public:
  // Call once the launch has set its registers.
  explicit Checker(Run& run);

  // Call before the engine issues the tasklet's next instruction.
  void inspect(std::uint32_t tasklet, Cycle cycle);
  // Call before the JIT runs a tasklet.
  void select(std::uint32_t tasklet, jit::Environment& environment) {
    selected_ = &thread(tasklet);
    environment.context = static_cast<void*>(&selected_);
  }

 private:
  static Layout layout_of(Run& run);

  void prepare(check::Trial& trial) const override;
  void execute(check::Trial& trial) const override;
  std::vector<Word> backtrace() const override;
  std::string register_name(unsigned number) const override { return reg::name(number); }

  const Tasklet& tasklet() const { return run_.dpu.tasklets[present_.thread]; }
  Word read(std::uint8_t number) const { return tasklet().registers[number]; }
  Word selected_by(const Operation& op) const;
  Word heap_top() const;

  void check_stack(const Operation& op);
  void check_dma_size(const Operation& op);
  void check_transfer(const check::Site& site, const Operation& op, Direction direction);
  void check_block_call(const BlockFunction& function);
  void take_lock(Word lock);
  void release_lock(Word lock);
  void wake(Word other);
  void move_heap_pointer(const Operation& op);

  Run& run_;
  check::Thread* selected_ = nullptr;
  decltype(ProcessorState::atomic_bits) locks_at_launch_ = run_.dpu.atomic_bits;
  const Symbol* heap_reset_;
  const Symbol* heap_start_;
  const Symbol* scratch_;
};

}  // namespace tilevm::dpu
