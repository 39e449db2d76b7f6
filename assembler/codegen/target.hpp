#pragma once

// The back end's classes. They live in LLVM's namespace because TableGen's output expects them there.

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

#include "tilevm/assembler/codegen/abi.hpp"

#define GET_REGINFO_ENUM
#define GET_REGINFO_HEADER
#include "register-info.inc"
#define GET_INSTRINFO_ENUM
#define GET_INSTRINFO_HEADER
#include "instr-info.inc"

namespace llvm {

class FunctionPass;
class Target;

// The first row compares two sources, as unsigned (u) or signed (s). The second tests the result for zero,
// minus or plus, and then (s) the first source. The third ends a 64-bit comparison. Each condition's opposite
// is its neighbour.
enum class Condition : std::uint8_t {
  // clang-format off
  eq, neq, ltu, geu, leu, gtu, lts, ges, les, gts,
  z, nz, mi, pl, sz, snz, smi, spl,
  xz, xnz, xleu, xgtu, xles, xgts,
  always, never,
  // clang-format on
};

// Added to a condition operand that compares only the low halves, on the WSE.
inline constexpr unsigned compare_halves = 64;

inline std::int64_t opposite(std::int64_t condition_operand) { return condition_operand ^ 1; }

// Which conditions a DPU instruction can test for a jump of its own: those on its first source, whether its
// result is zero, and its result's sign. Each level includes those before it. common.td stores the level in
// the low two bits of TSFlags.
enum class Fuses : std::uint8_t { nothing, source, zero, sign };

inline Fuses fuses(const MachineInstr& instruction) { return Fuses(instruction.getDesc().TSFlags & 3); }

inline bool is_dpu(const Triple& triple) { return triple.str() == tilevm::codegen::dpu_triple; }
inline bool is_dpu(const MachineFunction& function) {
  return is_dpu(function.getSubtarget().getTargetTriple());
}

// The size of the link area. That is the top of a calling function's frame, which holds its return address
// and, on the DPU, its caller's stack pointer.
inline unsigned link_bytes(const MachineFunction& function) { return is_dpu(function) ? 8 : 4; }

struct TileFunctionInfo : MachineFunctionInfo {
  // A frame index.
  int first_variadic_argument = 0;
};

class TileRegisterInfo : public TileGenRegisterInfo {
 public:
  TileRegisterInfo();

  const MCPhysReg* getCalleeSavedRegs(const MachineFunction* function) const override;
  const std::uint32_t* getCallPreservedMask(const MachineFunction& function, CallingConv::ID) const override;
  BitVector getReservedRegs(const MachineFunction& function) const override;
  Register getFrameRegister(const MachineFunction& function) const override;
  const TargetRegisterClass* getPointerRegClass(const MachineFunction&, unsigned) const override;
  bool eliminateFrameIndex(MachineBasicBlock::iterator user, int, unsigned operand,
                           RegScavenger*) const override;
  bool requiresRegisterScavenging(const MachineFunction&) const override { return true; }
  bool requiresFrameIndexScavenging(const MachineFunction&) const override { return true; }
};

class TileFrameLowering : public TargetFrameLowering {
 public:
  explicit TileFrameLowering(Align alignment);

  bool hasFP(const MachineFunction& function) const override;
  void determineCalleeSaves(MachineFunction& function, BitVector& saved,
                            RegScavenger* scavenger) const override;
  void emitPrologue(MachineFunction& function, MachineBasicBlock& block) const override;
  void emitEpilogue(MachineFunction& function, MachineBasicBlock& block) const override;
  StackOffset getFrameIndexReference(const MachineFunction& function, int index,
                                     Register& base) const override;
  MachineBasicBlock::iterator eliminateCallFramePseudoInstr(MachineFunction& function,
                                                            MachineBasicBlock& block,
                                                            MachineBasicBlock::iterator at) const override;
};

// A branch's condition is its opcode, then its operands up to the target.
class TileInstrInfo : public TileGenInstrInfo {
 public:
  TileInstrInfo();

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

  // These three let LLVM follow a variable's value through spills and moves, once registers are allocated.
  Register isLoadFromStackSlotPostFE(const MachineInstr& instruction, int& slot) const override;
  Register isStoreToStackSlotPostFE(const MachineInstr& instruction, int& slot) const override;
  std::optional<DestSourcePair> isCopyInstrImpl(const MachineInstr& instruction) const override;

  bool isSchedulingBoundary(const MachineInstr& instruction, const MachineBasicBlock* block,
                            const MachineFunction& function) const override;
  bool isAsCheapAsAMove(const MachineInstr& instruction) const override;
  bool isReallyTriviallyReMaterializable(const MachineInstr& instruction) const override;

  bool analyzeBranch(MachineBasicBlock& block, MachineBasicBlock*& taken, MachineBasicBlock*& otherwise,
                     SmallVectorImpl<MachineOperand>& condition, bool may_modify) const override;
  unsigned removeBranch(MachineBasicBlock& block, int*) const override;
  unsigned insertBranch(MachineBasicBlock& block, MachineBasicBlock* taken, MachineBasicBlock* otherwise,
                        ArrayRef<MachineOperand> condition, const DebugLoc& place, int*) const override;
  bool reverseBranchCondition(SmallVectorImpl<MachineOperand>& condition) const override;
};

// Replaces a run of CHOOSE instructions on one condition by a branch, and returns the block that follows.
MachineBasicBlock* expand_choice(MachineInstr& first);

// Lets an instruction name the words of a constant pair without copies, which would keep LLVM from sharing
// the pair with the next block.
void read_pairs_directly(MachineInstr& instruction);

// Adds the registers, the instructions and the assembly printer to a target.
void register_printer(Target& target);

FunctionPass* make_instruction_selector(TargetMachine& machine);
FunctionPass* make_vendor_loops_pass();
FunctionPass* make_fusion_pass();

}  // namespace llvm
