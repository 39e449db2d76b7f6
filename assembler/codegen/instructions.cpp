// What LLVM's own passes need to know of the instructions: copies, spills and branches.

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/PseudoSourceValue.h>

#include "tilevm/assembler/codegen/target.hpp"

#define GET_INSTRINFO_CTOR_DTOR
#include "instr-info.inc"

namespace llvm {
namespace {

MachineMemOperand* slot_access(MachineFunction& function, int slot, MachineMemOperand::Flags direction) {
  const MachineFrameInfo& frame = function.getFrameInfo();
  return function.getMachineMemOperand(MachinePointerInfo::getFixedStack(function, slot), direction,
                                       frame.getObjectSize(slot), frame.getObjectAlign(slot));
}

// Whether the address that starts at operand `base` is the start of a stack slot. If so, sets `slot`.
bool names_slot(const MachineInstr& access, unsigned base, int& slot) {
  if (!access.getOperand(base).isFI() || access.getOperand(base + 1).getImm() != 0) return false;
  slot = access.getOperand(base).getIndex();
  return true;
}

// The same after frame indices have become offsets, when only an access's memory operand names the slot.
bool names_spill_slot(const MachineInstr& access, int& slot) {
  if (!access.hasOneMemOperand()) return false;
  const auto* place =
      dyn_cast_or_null<FixedStackPseudoSourceValue>(access.memoperands()[0]->getPseudoValue());
  if (!place) return false;
  slot = place->getFrameIndex();
  return access.getMF()->getFrameInfo().isSpillSlotObjectIndex(slot);
}

bool is_conditional(const MachineInstr& branch) {
  return branch.isConditionalBranch() && branch.getOpcode() != Tile::FUSED_JUMP;
}

MachineBasicBlock* target_of(const MachineInstr& branch) {
  return branch.getOperand(branch.getNumExplicitOperands() - 1).getMBB();
}

// CHOOSE's operands: the result, its two values, and then the branch's condition.
ArrayRef<MachineOperand> condition_of(const MachineInstr& choice) {
  return {&choice.getOperand(3), choice.getNumExplicitOperands() - 3};
}

bool same_operands(ArrayRef<MachineOperand> a, ArrayRef<MachineOperand> b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return x.isIdenticalTo(y); });
}

// The choices from `first` on that can share its branch, with nothing but constants between them.
SmallVector<MachineInstr*> choices_with(MachineInstr& first) {
  SmallVector<MachineInstr*> choices;
  for (MachineInstr& next : make_range(first.getIterator(), first.getParent()->instr_end())) {
    if (next.isDebugInstr() || next.isMoveImmediate()) continue;
    if (next.getOpcode() != Tile::CHOOSE || !same_operands(condition_of(first), condition_of(next))) break;
    const auto feeds_next = [&](const MachineInstr* earlier) {
      return next.readsVirtualRegister(earlier->getOperand(0).getReg());
    };
    if (any_of(choices, feeds_next)) break;
    choices.push_back(&next);
  }
  return choices;
}

}  // namespace

TileInstrInfo::TileInstrInfo() : TileGenInstrInfo(Tile::CALL_SETUP, Tile::CALL_DONE) {}

void TileInstrInfo::copyPhysReg(MachineBasicBlock& block, MachineBasicBlock::iterator at,
                                const DebugLoc& place, MCRegister to, MCRegister from, bool kill) const {
  BuildMI(block, at, place, get(Tile::PairRegClass.contains(to) ? Tile::MOVD : Tile::MOVEr), to)
      .addReg(from, getKillRegState(kill));
}

void TileInstrInfo::storeRegToStackSlot(MachineBasicBlock& block, MachineBasicBlock::iterator at,
                                        Register value, bool kill, int slot, const TargetRegisterClass* kind,
                                        const TargetRegisterInfo*, Register) const {
  BuildMI(block, at, DebugLoc(), get(Tile::PairRegClass.hasSubClassEq(kind) ? Tile::SD : Tile::SW))
      .addFrameIndex(slot)
      .addImm(0)
      .addReg(value, getKillRegState(kill))
      .addMemOperand(slot_access(*block.getParent(), slot, MachineMemOperand::MOStore));
}

void TileInstrInfo::loadRegFromStackSlot(MachineBasicBlock& block, MachineBasicBlock::iterator at,
                                         Register value, int slot, const TargetRegisterClass* kind,
                                         const TargetRegisterInfo*, Register) const {
  BuildMI(block, at, DebugLoc(), get(Tile::PairRegClass.hasSubClassEq(kind) ? Tile::LD : Tile::LW), value)
      .addFrameIndex(slot)
      .addImm(0)
      .addMemOperand(slot_access(*block.getParent(), slot, MachineMemOperand::MOLoad));
}

Register TileInstrInfo::isLoadFromStackSlot(const MachineInstr& instruction, int& slot) const {
  const bool whole = instruction.getOpcode() == Tile::LW || instruction.getOpcode() == Tile::LD;
  if (!whole || instruction.getOperand(0).getSubReg() || !names_slot(instruction, 1, slot)) return {};
  return instruction.getOperand(0).getReg();
}

Register TileInstrInfo::isStoreToStackSlot(const MachineInstr& instruction, int& slot) const {
  const bool whole = instruction.getOpcode() == Tile::SW || instruction.getOpcode() == Tile::SD;
  if (!whole || instruction.getOperand(2).getSubReg() || !names_slot(instruction, 0, slot)) return {};
  return instruction.getOperand(2).getReg();
}

Register TileInstrInfo::isLoadFromStackSlotPostFE(const MachineInstr& instruction, int& slot) const {
  const bool whole = instruction.getOpcode() == Tile::LW || instruction.getOpcode() == Tile::LD;
  return whole && names_spill_slot(instruction, slot) ? instruction.getOperand(0).getReg() : Register();
}

Register TileInstrInfo::isStoreToStackSlotPostFE(const MachineInstr& instruction, int& slot) const {
  const bool whole = instruction.getOpcode() == Tile::SW || instruction.getOpcode() == Tile::SD;
  return whole && names_spill_slot(instruction, slot) ? instruction.getOperand(2).getReg() : Register();
}

// The register allocator asks too, and would make other code if it got an answer.
std::optional<DestSourcePair> TileInstrInfo::isCopyInstrImpl(const MachineInstr& instruction) const {
  const bool is_move = instruction.getOpcode() == Tile::MOVEr || instruction.getOpcode() == Tile::MOVD;
  if (!is_move ||
      !instruction.getMF()->getProperties().hasProperty(MachineFunctionProperties::Property::NoVRegs))
    return std::nullopt;
  return DestSourcePair(instruction.getOperand(0), instruction.getOperand(1));
}

// The vendor's compiler computes a value again in a later block, where LLVM would keep it in a register.
bool TileInstrInfo::isAsCheapAsAMove(const MachineInstr& instruction) const {
  return instruction.isAsCheapAsAMove() ||
         (is_dpu(*instruction.getMF()) && fuses(instruction) != Fuses::nothing);
}

// The vendor's compiler neither recomputes a constant in place of a copy or a spill, nor lifts one out of a
// loop.
bool TileInstrInfo::isReallyTriviallyReMaterializable(const MachineInstr& instruction) const {
  return !is_dpu(*instruction.getMF()) && TargetInstrInfo::isReallyTriviallyReMaterializable(instruction);
}

// Locks are inline assembly. What the source does while it holds one stays there, as in the vendor's code.
bool TileInstrInfo::isSchedulingBoundary(const MachineInstr& instruction, const MachineBasicBlock* block,
                                         const MachineFunction& function) const {
  return (is_dpu(function) && instruction.isInlineAsm() && instruction.hasUnmodeledSideEffects()) ||
         TargetInstrInfo::isSchedulingBoundary(instruction, block, function);
}

bool TileInstrInfo::analyzeBranch(MachineBasicBlock& block, MachineBasicBlock*& taken,
                                  MachineBasicBlock*& otherwise, SmallVectorImpl<MachineOperand>& condition,
                                  bool) const {
  // LLVM takes a result of false to mean that the branches are understood.
  constexpr bool understood = false;
  SmallVector<MachineInstr*, 2> branches;
  for (MachineInstr& terminator : block.terminators())
    if (!terminator.isDebugInstr()) branches.push_back(&terminator);
  taken = otherwise = nullptr;
  MachineBasicBlock* jump = nullptr;
  if (!branches.empty() && branches.back()->getOpcode() == Tile::JUMP)
    jump = target_of(*branches.pop_back_val());
  if (branches.empty()) {
    taken = jump;
    return understood;
  }
  if (branches.size() > 1 || !is_conditional(*branches[0])) return !understood;
  taken = target_of(*branches[0]);
  otherwise = jump;
  condition.push_back(MachineOperand::CreateImm(branches[0]->getOpcode()));
  append_range(condition, drop_end(branches[0]->explicit_operands()));
  return understood;
}

unsigned TileInstrInfo::removeBranch(MachineBasicBlock& block, int*) const {
  unsigned removed = 0;
  for (MachineInstr& terminator : make_early_inc_range(block.terminators())) {
    if (terminator.getOpcode() != Tile::JUMP && !is_conditional(terminator)) continue;
    terminator.eraseFromParent();
    ++removed;
  }
  return removed;
}

unsigned TileInstrInfo::insertBranch(MachineBasicBlock& block, MachineBasicBlock* taken,
                                     MachineBasicBlock* otherwise, ArrayRef<MachineOperand> condition,
                                     const DebugLoc& place, int*) const {
  if (condition.empty()) {
    BuildMI(&block, place, get(Tile::JUMP)).addMBB(taken);
    return 1;
  }
  MachineInstr* branch =
      BuildMI(&block, place, get(condition[0].getImm())).add(condition.drop_front()).addMBB(taken);
  branch->clearKillInfo();
  branch->addRegisterDead(Tile::CARRY, block.getParent()->getSubtarget().getRegisterInfo());
  if (!otherwise) return 1;
  BuildMI(&block, place, get(Tile::JUMP)).addMBB(otherwise);
  return 2;
}

bool TileInstrInfo::reverseBranchCondition(SmallVectorImpl<MachineOperand>& condition) const {
  condition[1].setImm(opposite(condition[1].getImm()));
  return false;
}

void read_pairs_directly(MachineInstr& instruction) {
  const MachineRegisterInfo& values = instruction.getMF()->getRegInfo();
  for (MachineOperand& operand : instruction.explicit_uses()) {
    const MachineInstr* copy =
        operand.isReg() && operand.getReg().isVirtual() ? values.getVRegDef(operand.getReg()) : nullptr;
    if (!copy || !copy->isCopy() || copy->getOperand(1).getSubReg() == 0) continue;
    const MachineOperand& word = copy->getOperand(1);
    const MachineInstr* pair = values.getVRegDef(word.getReg());
    if (!pair || pair->getOpcode() != Tile::MOVE_S || !pair->getOperand(1).isImm()) continue;
    operand.setReg(word.getReg());
    operand.setSubReg(word.getSubReg());
    operand.setIsKill(false);
  }
}

MachineBasicBlock* expand_choice(MachineInstr& first) {
  MachineBasicBlock& head = *first.getParent();
  MachineFunction& function = *head.getParent();
  const TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  const SmallVector<MachineInstr*> choices = choices_with(first);

  MachineBasicBlock* otherwise = function.CreateMachineBasicBlock(head.getBasicBlock());
  MachineBasicBlock* tail = function.CreateMachineBasicBlock(head.getBasicBlock());
  function.insert(std::next(head.getIterator()), otherwise);
  function.insert(std::next(otherwise->getIterator()), tail);
  otherwise->setCallFrameSize(instructions.getCallFrameSizeAt(first));
  tail->setCallFrameSize(otherwise->getCallFrameSize());
  tail->splice(tail->end(), &head, std::next(choices.back()->getIterator()), head.end());
  const auto rest = tail->begin();
  for (MachineInstr& between : make_early_inc_range(make_range(first.getIterator(), head.instr_end())))
    if (between.isDebugInstr()) tail->splice(rest, &head, between);
  tail->transferSuccessorsAndUpdatePHIs(&head);
  head.addSuccessor(otherwise);
  head.addSuccessor(tail);
  otherwise->addSuccessor(tail);

  instructions.insertBranch(head, tail, nullptr, condition_of(first), first.getDebugLoc());
  for (MachineInstr* choice : choices) {
    MachineInstr* joined = BuildMI(*tail, tail->begin(), choice->getDebugLoc(),
                                   instructions.get(TargetOpcode::PHI), choice->getOperand(0).getReg())
                               .addReg(choice->getOperand(1).getReg())
                               .addMBB(&head)
                               .addReg(choice->getOperand(2).getReg())
                               .addMBB(otherwise);
    function.substituteDebugValuesForInst(*choice, *joined, 1);
    choice->eraseFromParent();
  }
  return tail;
}

}  // namespace llvm
