#pragma once

// Finds the calls that led a thread to where it is, on any target.
//
// Frames are taken off the stack by the program's frame information (isa/frame_info.hpp). Where there is
// none, as in most hand-written assembly, the rule is guessed from what the function's earlier instructions
// do to the stack. Either way a return address counts only if it follows a call, so a backtrace ends where
// the stack stops making sense.

#include <functional>
#include <vector>

#include "tilevm/emulator/call_frame.hpp"
#include "tilevm/isa/frame_info.hpp"
#include "tilevm/isa/operation.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm {

// What one instruction means to the unwinder.
struct FrameAction {
  enum class Kind : std::uint8_t {
    none,
    call,
    // An unconditional jump, which may be a return or a tail call.
    jump,
    // Adds `offset` to the stack pointer.
    moves_stack_pointer,
    // Sets the stack pointer from the frame pointer, which frees blocks of variable size and begins an
    // epilogue.
    trims_frame,
    // Loads the caller's stack pointer from the frame.
    restores_stack_pointer,
    // Stores the return address at the stack pointer plus `offset`.
    saves_return_address,
    // Stores the register `saved` at the stack pointer plus `offset`.
    saves_register,
    // The same for a DPU's pair: the register after `saved` comes first in memory.
    saves_pair,
  };

  Kind kind = Kind::none;
  std::uint32_t offset = 0;
  // The function that a direct call goes to.
  std::optional<std::uint32_t> callee;
  // A call returns this many instruction slots further on.
  std::uint32_t slots = 1;
  std::uint32_t saved = 0;
};

// The actions of the operations that all targets share (isa/core).
FrameAction core_frame_action(const Operation& op, std::uint32_t stack_pointer, std::uint32_t return_address);

// The registers that a function preserves on both the DPU and the wafer.
inline constexpr std::uint32_t r14_to_r21 = 0xffU << 14;

// All that the unwinder knows about a target.
struct CallingConvention {
  // The numbers of two registers.
  std::uint32_t stack_pointer = 0;
  std::uint32_t return_address = 0;
  // The bits of a register that count in an address.
  std::uint32_t address_mask = UINT32_MAX;
  // A bit for each register that a function must preserve and whose saves `action_of` reports.
  std::uint32_t preserved = 0;
  FrameAction (*action_of)(const Operation&) = nullptr;
};

struct StoppedThread {
  // The instruction that it is about to execute.
  std::uint32_t pc = 0;
  std::array<std::uint32_t, frame_registers> registers{};
  // The memory that holds its stack, and the address of that memory's first byte.
  ByteView memory;
  std::uint32_t memory_origin = 0;
  // Gives the instruction at an address, or null. It is needed only if the code may differ from the
  // program's.
  std::function<const Operation*(std::uint32_t)> instruction_at;
};

// The thread's own frame, and then those of the calls that led there, up to `most` in all.
std::vector<CallFrame> unwind(const CallingConvention& convention, const FrameInfo& frames,
                              const StoppedThread& thread, std::size_t most);

}  // namespace tilevm
