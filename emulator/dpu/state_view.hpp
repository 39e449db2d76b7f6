#pragma once

// A DPU's state as the debugger and fault reports show it.

#include "tilevm/emulator/call_frame.hpp"
#include "tilevm/emulator/dpu/state.hpp"

namespace tilevm::dpu {

// r0 to r23, then the program counter and the flags.
std::vector<RegisterValue> registers_of(const Tasklet& tasklet);
// Throws Error for the program counter.
void set_register(Tasklet& tasklet, const RegisterValue& value);

// `address`, and then the calls that led the tasklet there, innermost first.
std::vector<CallFrame> frames_of(const DpuState& dpu, const Tasklet& tasklet, Word address, std::size_t most);
inline std::vector<Word> backtrace_of(const DpuState& dpu, const Tasklet& tasklet, Word address) {
  return addresses_of(frames_of(dpu, tasklet, address, SIZE_MAX));
}

// "atomic bit 201 (my_mutex)".
std::string name_lock(const Program& program, Word index);
// A line for each lock that is held.
std::string describe_locks(const DpuState& dpu);

}  // namespace tilevm::dpu
