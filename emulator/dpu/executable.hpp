#pragma once

// A DPU program made ready to run: its code, its stack guards and what the JIT makes of it.

#include <mutex>

#include "tilevm/emulator/census/census.hpp"
#include "tilevm/emulator/check/program_facts.hpp"
#include "tilevm/emulator/dpu/dpu.hpp"
#include "tilevm/emulator/dpu/stack_guards.hpp"
#include "tilevm/emulator/jit/program.hpp"
#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/dpu/symbols.hpp"
#include "tilevm/isa/frame_info.hpp"

namespace tilevm::profile {
class CallTree;
}

namespace tilevm::dpu {

// A function that a host launches directly returns here, which stops its tasklet.
inline constexpr std::uint32_t host_return_address = 0xffff;

// Any number of host threads may share an Executable, unless its program loads code.
class Executable {
 public:
  explicit Executable(std::shared_ptr<const Image> image);

  const Program& program() const { return image_->programs.front(); }
  const Chip& chip() const { return as_dpu(*image_->chip); }

  std::uint32_t instruction_count() const { return instruction_count_; }
  // `address` is at most instruction_count(), or the host's return address.
  const Operation& operation_at(std::uint32_t address) const {
    return code_[std::min(address, instruction_count() + 1)];
  }

  // The operations by address, and two more at the end.
  std::span<const Operation> code() const { return code_; }

  // Null in a program without the library's start-up code.
  const Symbol* stack_of(std::uint32_t tasklet) const { return program().find_symbol(stack_symbol(tasklet)); }
  const StackGuards& stack_guards() const { return stack_guards_; }

  // Whether it has an `ldmai`. Each DPU then changes a copy of its own, and runs that on the stepper.
  bool loads_code() const { return loads_code_; }
  void replace(std::uint32_t address, const Operation& op) { code_.at(address) = op; }
  // Whether it has a `clr_run`. That can stop any tasklet at any turn, so none may run ahead.
  bool preempts() const { return preempts_; }

  SourceLocation source_of(std::uint32_t address) const;
  const FrameInfo& frame_info() const { return frame_info_; }
  // Made for the first profile.
  const profile::CallTree& call_tree() const;

  // The JIT runs the instructions that concern one tasklet alone. Its time is in turns (revolver.hpp), so
  // each instruction takes `instruction_time`, the turns of one revolution.
  const jit::Program& jit(bool is_checked = false) const { return is_checked ? checked_jit_ : jit_; }
  static constexpr std::uint32_t instruction_time = 32;
  // The JIT's code leaves a flag unwritten if every path overwrites it within this many instructions.
  static constexpr std::uint32_t flag_lifetime = 64;

  // For --check. facts_of, in checker.hpp, fills it.
  check::LazyFacts facts;
  // For statistics. It is a census of code().
  LazyCensus census;

 private:
  std::shared_ptr<const Image> image_;
  // The code from address 0, and two more operations: an invalid one for running past the end, and the `stop`
  // at the host's return address.
  std::vector<Operation> code_;
  std::uint32_t instruction_count_ = 0;
  bool loads_code_ = false;
  bool preempts_ = false;
  StackGuards stack_guards_;
  jit::Program jit_;
  jit::Program checked_jit_;

  mutable std::mutex debug_mutex_;
  mutable std::optional<DebugInfo> debug_info_;
  mutable std::shared_ptr<const profile::CallTree> call_tree_;
  FrameInfo frame_info_{program()};
};

// The free memory above a program's WRAM or MRAM.
FreeArea heap_of(const Program& program, Space space);

}  // namespace tilevm::dpu
