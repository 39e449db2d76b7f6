#pragma once

// The back end's classes. They live in LLVM's namespace because TableGen's output expects them there.

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

#include "tilevm/assembler/codegen/ipu/back_end.hpp"

#define GET_REGINFO_ENUM
#define GET_REGINFO_HEADER
#include "ipu-register-info.inc"
#define GET_INSTRINFO_ENUM
#define GET_INSTRINFO_HEADER
#include "ipu-instr-info.inc"

namespace llvm {

class FunctionPass;
class Target;

namespace Ipu {

inline constexpr MCPhysReg scratch = M6;
inline constexpr MCPhysReg frame_pointer = M9;
inline constexpr MCPhysReg return_address = M10;
inline constexpr MCPhysReg stack_pointer = M11;

// `none` is for what cannot be in a bundle. ipu.td stores the pipe and the size of an access in TSFlags.
enum class Pipe : std::uint8_t { none, main, aux };

inline Pipe pipe_of(const MCInstrDesc& instruction) { return Pipe(instruction.TSFlags & 3); }
inline unsigned access_bytes(const MCInstrDesc& instruction) { return instruction.TSFlags >> 2 & 15; }

// Whether a load or a store of `bytes` can add this offset itself.
inline bool is_offset(std::int64_t offset, std::int64_t bytes) {
  return offset % bytes == 0 && isUInt<12>(offset / bytes);
}

// Whether `add` takes the number as an immediate.
inline bool is_addend(std::int64_t number) { return isInt<16>(number) || isUInt<16>(number); }

inline bool on_supervisor(const Function& function) {
  return function.hasFnAttribute(tilevm::codegen::ipu::supervisor_attribute);
}

inline bool is_worker_entry(const Function& function) {
  return function.hasFnAttribute(tilevm::codegen::ipu::worker_entry_attribute);
}

inline unsigned stack_check_of(const Function& function) {
  return on_supervisor(function) ? CHECK_SUPERVISOR_STACK : CHECK_WORKER_STACK;
}

// A call to one of these functions becomes COUNT_DOWN or COUNT_DOWN_SHORT.
inline constexpr StringLiteral count_down_function = "ipu.count_down";
inline constexpr StringLiteral short_count_down_function = "ipu.count_down.short";

struct FunctionInfo : MachineFunctionInfo {
  // Frame indices. The second is the word through which values reach the auxiliary file.
  int first_variadic_argument = 0;
  std::optional<int> transfer_slot;
};

class RegisterInfo : public IpuGenRegisterInfo {
 public:
  RegisterInfo();

  const MCPhysReg* getCalleeSavedRegs(const MachineFunction* function) const override;
  const std::uint32_t* getCallPreservedMask(const MachineFunction&, CallingConv::ID) const override;
  BitVector getReservedRegs(const MachineFunction& function) const override;
  Register getFrameRegister(const MachineFunction& function) const override;
  const TargetRegisterClass* getPointerRegClass(const MachineFunction&, unsigned) const override;
  bool eliminateFrameIndex(MachineBasicBlock::iterator user, int, unsigned operand,
                           RegScavenger*) const override;
  bool shouldCoalesce(MachineInstr* copy, const TargetRegisterClass*, unsigned, const TargetRegisterClass*,
                      unsigned, const TargetRegisterClass* joined, LiveIntervals&) const override;
  bool requiresRegisterScavenging(const MachineFunction&) const override { return true; }
  bool requiresFrameIndexScavenging(const MachineFunction&) const override { return true; }
  // Keeps the scavenger's slot at the bottom of the frame, within reach of an offset.
  bool useFPForScavengingIndex(const MachineFunction&) const override { return false; }
};

// A branch's condition is its opcode and the register that it tests.
class InstrInfo : public IpuGenInstrInfo {
 public:
  InstrInfo();

  void copyPhysReg(MachineBasicBlock& block, MachineBasicBlock::iterator at, const DebugLoc& place,
                   MCRegister to, MCRegister from, bool kill) const override;
  void storeRegToStackSlot(MachineBasicBlock& block, MachineBasicBlock::iterator at, Register value,
                           bool kill, int slot, const TargetRegisterClass* kind, const TargetRegisterInfo*,
                           Register) const override;
  void loadRegFromStackSlot(MachineBasicBlock& block, MachineBasicBlock::iterator at, Register value,
                            int slot, const TargetRegisterClass* kind, const TargetRegisterInfo*,
                            Register) const override;
  Register isLoadFromStackSlot(const MachineInstr& instruction, int& slot) const override;
  Register isStoreToStackSlot(const MachineInstr& instruction, int& slot) const override;
  bool expandPostRAPseudo(MachineInstr& instruction) const override;
  bool shouldHoist(const MachineInstr& instruction, const MachineLoop* loop) const override;

  bool analyzeBranch(MachineBasicBlock& block, MachineBasicBlock*& taken, MachineBasicBlock*& otherwise,
                     SmallVectorImpl<MachineOperand>& condition, bool) const override;
  unsigned removeBranch(MachineBasicBlock& block, int*) const override;
  unsigned insertBranch(MachineBasicBlock& block, MachineBasicBlock* taken, MachineBasicBlock* otherwise,
                        ArrayRef<MachineOperand> condition, const DebugLoc& place, int*) const override;
  bool reverseBranchCondition(SmallVectorImpl<MachineOperand>& condition) const override;
};

// Expands NARROW_STORE, TO_AUX or a CHOOSE, and returns the block in which the code goes on.
MachineBasicBlock* expand_pseudo(MachineInstr& pseudo);

// The assembler's name for a register, such as "$a0:1".
StringRef name_of(MCRegister reg);

// Adds the registers, the instructions and the assembly printer to a target.
void register_printer(Target& target);

// A pin, or a call of one, as speculation.cpp explains.
bool is_pin(const Value* value);

FunctionPass* make_pin_removal_pass();
FunctionPass* make_counted_loops_pass(std::uint32_t most_repeats);
FunctionPass* make_instruction_selector(TargetMachine& machine);
FunctionPass* make_bundles_pass();

}  // namespace Ipu

class IpuFrameLowering : public TargetFrameLowering {
 public:
  IpuFrameLowering();

  bool hasFP(const MachineFunction& function) const override;
  void determineCalleeSaves(MachineFunction& function, BitVector& saved,
                            RegScavenger* scavenger) const override;
  void emitPrologue(MachineFunction& function, MachineBasicBlock& block) const override;
  void emitEpilogue(MachineFunction& function, MachineBasicBlock& block) const override;
  MachineBasicBlock::iterator eliminateCallFramePseudoInstr(MachineFunction& function,
                                                            MachineBasicBlock& block,
                                                            MachineBasicBlock::iterator at) const override;
};

}  // namespace llvm
