// Registers and stack frames. The stack grows downwards from $mworker_base. An access can add only a positive
// offset, so everything in a frame is reached from its bottom. That is $m11 or, when blocks of variable size
// lie below the frame, $m9.

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/RegisterScavenging.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/MC/MCDwarf.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

#define GET_REGINFO_TARGET_DESC
#include "ipu-register-info.inc"

namespace llvm {
namespace Ipu {
namespace {

// The most that `setzi` can load. No tile has this much memory.
constexpr std::uint64_t largest_frame = 0xf'ffff;

bool has_variable_size(const MachineFunction& function) {
  return function.getFrameInfo().hasVarSizedObjects();
}

// Inserts the instructions that handle a frame, and the DWARF that describes it to an unwinder.
class FrameWriter {
 public:
  FrameWriter(MachineBasicBlock& block, MachineBasicBlock::iterator at,
              MachineInstr::MIFlag purpose = MachineInstr::NoFlags)
      : block_(block), function_(*block.getParent()), at_(at), purpose_(purpose) {}

  MachineInstrBuilder emit(unsigned opcode) {
    const DebugLoc place = purpose_ == MachineInstr::FrameSetup ? DebugLoc() : block_.findDebugLoc(at_);
    return BuildMI(block_, at_, place, function_.getSubtarget().getInstrInfo()->get(opcode))
        .setMIFlag(purpose_);
  }

  // A distance that is too long for an immediate goes through `spare`.
  void add(Register sum, Register base, std::int64_t bytes, Register spare) {
    if (is_addend(bytes)) {
      emit(ADDri).addDef(sum).addReg(base).addImm(bytes);
      return;
    }
    emit(SETZI).addDef(spare).addImm(std::min<std::int64_t>(std::abs(bytes), largest_frame));
    emit(bytes < 0 ? SUB : ADDrr).addDef(sum).addReg(base).addReg(spare, RegState::Kill);
  }

  void move_stack_pointer(std::int64_t bytes) {
    if (bytes != 0) add(stack_pointer, stack_pointer, bytes, scratch);
  }

  void skip(std::size_t instructions) { std::advance(at_, instructions); }

  unsigned number(MCRegister reg) const {
    return function_.getSubtarget().getRegisterInfo()->getDwarfRegNum(reg, false);
  }

  void describe(const MCCFIInstruction& fact) {
    emit(TargetOpcode::CFI_INSTRUCTION).addCFIIndex(function_.addFrameInst(fact));
  }

 private:
  MachineBasicBlock& block_;
  MachineFunction& function_;
  MachineBasicBlock::iterator at_;
  MachineInstr::MIFlag purpose_;
};

}  // namespace

RegisterInfo::RegisterInfo() : IpuGenRegisterInfo(return_address) {}

const MCPhysReg* RegisterInfo::getCalleeSavedRegs(const MachineFunction* function) const {
  static constexpr MCPhysReg none[] = {0};
  return is_worker_entry(function->getFunction()) ? none : Saved_SaveList;
}

const std::uint32_t* RegisterInfo::getCallPreservedMask(const MachineFunction&, CallingConv::ID) const {
  return Preserved_RegMask;
}

BitVector RegisterInfo::getReservedRegs(const MachineFunction& function) const {
  BitVector reserved(getNumRegs());
  for (const MCPhysReg reg : {M11, WORKER_BASE, VERTEX_BASE, MZERO, AZERO}) markSuperRegs(reserved, reg);
  if (has_variable_size(function)) markSuperRegs(reserved, frame_pointer);
  return reserved;
}

Register RegisterInfo::getFrameRegister(const MachineFunction& function) const {
  return has_variable_size(function) ? frame_pointer : stack_pointer;
}

const TargetRegisterClass* RegisterInfo::getPointerRegClass(const MachineFunction&, unsigned) const {
  return &MainRegClass;
}

// An operand that has become half of a pair claims both registers. Inline assembly may have none to spare,
// unless it is a single instruction.
bool RegisterInfo::shouldCoalesce(MachineInstr* copy, const TargetRegisterClass*, unsigned,
                                  const TargetRegisterClass*, unsigned, const TargetRegisterClass* joined,
                                  LiveIntervals&) const {
  const MachineRegisterInfo& values = copy->getMF()->getRegInfo();
  const auto is_crowded = [](const MachineInstr& user) {
    return user.isInlineAsm() && count_if(user.operands(), std::mem_fn(&MachineOperand::isReg)) > 3;
  };
  return none_of(copy->operands(), [&](const MachineOperand& side) {
    return side.isReg() && side.getReg().isVirtual() &&
           getRegSizeInBits(side.getReg(), values) < getRegSizeInBits(*joined) &&
           any_of(values.reg_instructions(side.getReg()), is_crowded);
  });
}

bool RegisterInfo::eliminateFrameIndex(MachineBasicBlock::iterator user, int, unsigned operand,
                                       RegScavenger*) const {
  MachineFunction& function = *user->getMF();
  const int slot = user->getOperand(operand).getIndex();
  const bool is_access = user->getOpcode() != FRAME_ADDRESS;
  MachineOperand& immediate = user->getOperand(operand + (is_access ? 2 : 1));
  Register base;
  std::int64_t offset =
      function.getSubtarget().getFrameLowering()->getFrameIndexReference(function, slot, base).getFixed() +
      immediate.getImm();
  // Registers are saved before the frame pointer is set, and restored once $m11 is back at the frame's
  // bottom.
  const auto is_slot = [&](const CalleeSavedInfo& saved) { return saved.getFrameIdx() == slot; };
  if (any_of(function.getFrameInfo().getCalleeSavedInfo(), is_slot)) base = stack_pointer;

  FrameWriter out(*user->getParent(), user);
  if (!is_access) {
    out.add(user->getOperand(0).getReg(), base, offset, user->getOperand(0).getReg());
    user->eraseFromParent();
    return true;
  }
  // The spill of a main pair also needs the next word to be within reach.
  const std::int64_t bytes = access_bytes(user->getDesc());
  const bool is_far = !is_offset(offset, bytes) || !is_offset(offset + bytes, bytes);
  if (is_far) {
    const Register address = function.getRegInfo().createVirtualRegister(&MainRegClass);
    out.add(address, base, std::exchange(offset, 0), address);
    base = address;
  }
  user->getOperand(operand).ChangeToRegister(base, false, false, is_far);
  immediate.setImm(offset);
  return false;
}

}  // namespace Ipu

IpuFrameLowering::IpuFrameLowering() : TargetFrameLowering(StackGrowsDown, Align(8), 0, Align(8), false) {}

bool IpuFrameLowering::hasFP(const MachineFunction& function) const {
  return Ipu::has_variable_size(function);
}

void IpuFrameLowering::determineCalleeSaves(MachineFunction& function, BitVector& saved,
                                            RegScavenger* scavenger) const {
  TargetFrameLowering::determineCalleeSaves(function, saved, scavenger);
  if (hasFP(function) && !Ipu::is_worker_entry(function.getFunction())) saved.set(Ipu::frame_pointer);
  // An offset that is too large, or no multiple of its access's size, needs a register. None may be free.
  MachineFrameInfo& frame = function.getFrameInfo();
  if (frame.hasStackObjects()) scavenger->addScavengingFrameIndex(frame.CreateSpillStackObject(4, Align(4)));
}

void IpuFrameLowering::emitPrologue(MachineFunction& function, MachineBasicBlock& block) const {
  const MachineFrameInfo& frame = function.getFrameInfo();
  const Function& source = function.getFunction();
  const auto size = std::int64_t(frame.getStackSize());
  if (frame.getStackSize() > Ipu::largest_frame)
    source.getContext().diagnose(DiagnosticInfoUnsupported(
        source, "this function's variables take " + Twine(size) + " bytes, which is more than a tile has",
        source.getSubprogram()));

  Ipu::FrameWriter out(block, block.begin(), MachineInstr::FrameSetup);
  if (Ipu::is_worker_entry(source)) {
    out.describe(MCCFIInstruction::createUndefined(nullptr, out.number(Ipu::return_address)));
    out.emit(Ipu::MOV).addDef(Ipu::stack_pointer).addReg(Ipu::WORKER_BASE);
  }
  if (size != 0) {
    out.move_stack_pointer(-size);
    out.describe(MCCFIInstruction::cfiDefCfaOffset(nullptr, size));
    out.emit(Ipu::stack_check_of(source));
  }
  out.skip(frame.getCalleeSavedInfo().size());
  for (const CalleeSavedInfo& saved : frame.getCalleeSavedInfo())
    out.describe(MCCFIInstruction::createOffset(nullptr, out.number(saved.getReg()),
                                                frame.getObjectOffset(saved.getFrameIdx())));
  if (hasFP(function)) {
    out.emit(Ipu::MOV).addDef(Ipu::frame_pointer).addReg(Ipu::stack_pointer);
    out.describe(MCCFIInstruction::createDefCfaRegister(nullptr, out.number(Ipu::frame_pointer)));
  }
}

void IpuFrameLowering::emitEpilogue(MachineFunction& function, MachineBasicBlock& block) const {
  if (Ipu::is_worker_entry(function.getFunction())) return;
  const MachineFrameInfo& frame = function.getFrameInfo();
  const auto exit = block.getFirstTerminator();
  if (hasFP(function)) {
    const auto first_restore = std::prev(exit, std::ssize(frame.getCalleeSavedInfo()));
    Ipu::FrameWriter(block, first_restore, MachineInstr::FrameDestroy)
        .emit(Ipu::MOV)
        .addDef(Ipu::stack_pointer)
        .addReg(Ipu::frame_pointer);
  }
  Ipu::FrameWriter(block, exit, MachineInstr::FrameDestroy)
      .move_stack_pointer(std::int64_t(frame.getStackSize()));
}

// Arguments have their place at the bottom of the frame, unless blocks of variable size lie below it.
MachineBasicBlock::iterator IpuFrameLowering::eliminateCallFramePseudoInstr(
    MachineFunction& function, MachineBasicBlock& block, MachineBasicBlock::iterator at) const {
  const std::int64_t bytes = at->getOperand(0).getImm();
  if (hasFP(function))
    Ipu::FrameWriter(block, at).move_stack_pointer(at->getOpcode() == Ipu::CALL_SETUP ? -bytes : bytes);
  return block.erase(at);
}

}  // namespace llvm
