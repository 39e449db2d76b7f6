// What LLVM's own passes need to know of the instructions: copies, spills and branches. Also the
// pseudo-instructions that are expanded before registers are allocated.

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineLoopInfo.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

#define GET_INSTRINFO_CTOR_DTOR
#include "ipu-instr-info.inc"

namespace llvm::Ipu {
namespace {

struct SpillForms {
  unsigned load, store;
};

SpillForms spill_forms_of(const TargetRegisterClass* kind) {
  if (AuxPairRegClass.hasSubClassEq(kind)) return {LD64o, ST64o};
  if (MainPairRegClass.hasSubClassEq(kind)) return {LOAD_MAIN_PAIR, STORE_MAIN_PAIR};
  return AuxRegClass.hasSubClassEq(kind) ? SpillForms{LD32Ao, ST32Ao} : SpillForms{LD32o, ST32o};
}

void add_slot(const MachineInstrBuilder& access, int slot, MachineMemOperand::Flags direction) {
  MachineFunction& function = *access->getMF();
  const MachineFrameInfo& frame = function.getFrameInfo();
  access.addFrameIndex(slot).addReg(MZERO).addImm(0).addMemOperand(
      function.getMachineMemOperand(MachinePointerInfo::getFixedStack(function, slot), direction,
                                    frame.getObjectSize(slot), frame.getObjectAlign(slot)));
}

// The register that an access moves to or from a whole stack slot, if it does. Then sets `slot`.
Register moved_through_slot(const MachineInstr& access, int& slot) {
  if (!access.getOperand(1).isFI() || access.getOperand(2).getReg() != MZERO ||
      access.getOperand(3).getImm() != 0 || access.getOperand(0).getSubReg() != 0)
    return {};
  slot = access.getOperand(1).getIndex();
  const bool is_whole = access.getMF()->getFrameInfo().getObjectSize(slot) == access_bytes(access.getDesc());
  return is_whole ? access.getOperand(0).getReg() : Register();
}

// The branch that is taken when this one is not, or 0 for an instruction that is no such branch.
unsigned opposite_branch(unsigned opcode) {
  switch (opcode) {
    case BRZ: return BRNZ;
    case BRNZ: return BRZ;
    case BRNEG: return BRPOS;
    case BRPOS: return BRNEG;
    default: return 0;
  }
}

const TargetInstrInfo& instructions_of(const MachineInstr& instruction) {
  return *instruction.getMF()->getSubtarget().getInstrInfo();
}

MachineInstrBuilder insert_before(MachineInstr& next, unsigned opcode) {
  return BuildMI(*next.getParent(), next, next.getDebugLoc(), instructions_of(next).get(opcode));
}

void expand_narrow_store(MachineInstr& store) {
  const auto call = unsigned(store.getOperand(2).getImm());
  insert_before(store, TargetOpcode::COPY)
      .addDef(call == CALL_ST16F ? A0 : M1)
      .addReg(store.getOperand(0).getReg());
  insert_before(store, TargetOpcode::COPY).addDef(M0).addReg(store.getOperand(1).getReg());
  MachineInstr* routine = insert_before(store, call).cloneMemRefs(store);
  routine->setPhysRegsDeadExcept({}, *store.getMF()->getSubtarget().getRegisterInfo());
}

void expand_move_to_aux(MachineInstr& move) {
  MachineFunction& function = *move.getMF();
  std::optional<int>& slot = function.getInfo<FunctionInfo>()->transfer_slot;
  if (!slot) slot = function.getFrameInfo().CreateStackObject(4, Align(4), false);
  add_slot(insert_before(move, ST32o).addReg(move.getOperand(1).getReg()), *slot, MachineMemOperand::MOStore);
  add_slot(insert_before(move, LD32Ao).addDef(move.getOperand(0).getReg()), *slot, MachineMemOperand::MOLoad);
}

MachineBasicBlock* expand_choice(MachineInstr& choice) {
  MachineBasicBlock& head = *choice.getParent();
  MachineFunction& function = *head.getParent();
  MachineBasicBlock* otherwise = function.CreateMachineBasicBlock(head.getBasicBlock());
  MachineBasicBlock* tail = function.CreateMachineBasicBlock(head.getBasicBlock());
  function.insert(std::next(head.getIterator()), otherwise);
  function.insert(std::next(otherwise->getIterator()), tail);
  otherwise->setCallFrameSize(instructions_of(choice).getCallFrameSizeAt(choice));
  tail->setCallFrameSize(otherwise->getCallFrameSize());
  tail->splice(tail->end(), &head, std::next(choice.getIterator()), head.end());
  tail->transferSuccessorsAndUpdatePHIs(&head);
  head.addSuccessor(otherwise);
  head.addSuccessor(tail);
  otherwise->addSuccessor(tail);

  insert_before(choice, BRNZ).addReg(choice.getOperand(1).getReg()).addMBB(tail);
  BuildMI(*tail, tail->begin(), choice.getDebugLoc(), instructions_of(choice).get(TargetOpcode::PHI),
          choice.getOperand(0).getReg())
      .addReg(choice.getOperand(2).getReg())
      .addMBB(&head)
      .addReg(choice.getOperand(3).getReg())
      .addMBB(otherwise);
  return tail;
}

}  // namespace

MachineBasicBlock* expand_pseudo(MachineInstr& pseudo) {
  MachineBasicBlock* rest = pseudo.getParent();
  if (pseudo.getOpcode() == NARROW_STORE)
    expand_narrow_store(pseudo);
  else if (pseudo.getOpcode() == TO_AUX)
    expand_move_to_aux(pseudo);
  else
    rest = expand_choice(pseudo);
  pseudo.eraseFromParent();
  return rest;
}

InstrInfo::InstrInfo() : IpuGenInstrInfo(CALL_SETUP, CALL_DONE) {}

void InstrInfo::copyPhysReg(MachineBasicBlock& block, MachineBasicBlock::iterator at, const DebugLoc& place,
                            MCRegister to, MCRegister from, bool kill) const {
  const TargetRegisterInfo& registers = *block.getParent()->getSubtarget().getRegisterInfo();
  if (MainPairRegClass.contains(to, from)) {
    for (const unsigned word : {low_word, high_word})
      BuildMI(block, at, place, get(MOV), registers.getSubReg(to, word))
          .addReg(registers.getSubReg(from, word), getKillRegState(kill));
    return;
  }
  unsigned opcode = MOV;
  if (AuxPairRegClass.contains(to, from))
    opcode = MOV_PAIR;
  else if (AuxRegClass.contains(to, from))
    opcode = MOV_AUX;
  else if (!MainRegClass.contains(to, from))
    report_fatal_error("inline assembly moves a value between the register files", false);
  BuildMI(block, at, place, get(opcode), to).addReg(from, getKillRegState(kill));
}

void InstrInfo::storeRegToStackSlot(MachineBasicBlock& block, MachineBasicBlock::iterator at, Register value,
                                    bool kill, int slot, const TargetRegisterClass* kind,
                                    const TargetRegisterInfo*, Register) const {
  add_slot(
      BuildMI(block, at, DebugLoc(), get(spill_forms_of(kind).store)).addReg(value, getKillRegState(kill)),
      slot, MachineMemOperand::MOStore);
}

void InstrInfo::loadRegFromStackSlot(MachineBasicBlock& block, MachineBasicBlock::iterator at, Register value,
                                     int slot, const TargetRegisterClass* kind, const TargetRegisterInfo*,
                                     Register) const {
  add_slot(BuildMI(block, at, DebugLoc(), get(spill_forms_of(kind).load), value), slot,
           MachineMemOperand::MOLoad);
}

Register InstrInfo::isLoadFromStackSlot(const MachineInstr& instruction, int& slot) const {
  if (!is_contained({LD32o, LD32Ao, LD64o}, instruction.getOpcode())) return {};
  return moved_through_slot(instruction, slot);
}

Register InstrInfo::isStoreToStackSlot(const MachineInstr& instruction, int& slot) const {
  if (!is_contained({ST32o, ST32Ao, ST64o}, instruction.getOpcode())) return {};
  return moved_through_slot(instruction, slot);
}

// The main file has no access of 64 bits, so a pair is spilled word by word.
bool InstrInfo::expandPostRAPseudo(MachineInstr& instruction) const {
  const bool loads = instruction.getOpcode() == LOAD_MAIN_PAIR;
  if (!loads && instruction.getOpcode() != STORE_MAIN_PAIR) return false;
  const TargetRegisterInfo& registers = *instruction.getMF()->getSubtarget().getRegisterInfo();
  const Register base = instruction.getOperand(1).getReg();
  const Register pair = instruction.getOperand(0).getReg();
  // The word that replaces the base is loaded last.
  const bool high_first = Register(registers.getSubReg(pair, low_word)) == base;
  for (const bool is_high : {high_first, !high_first}) {
    MachineInstrBuilder access = insert_before(instruction, loads ? LD32o : ST32o);
    access.addReg(registers.getSubReg(pair, is_high ? high_word : low_word), getDefRegState(loads))
        .addReg(base)
        .addReg(MZERO)
        .addImm(instruction.getOperand(3).getImm() + (is_high ? 4 : 0));
    if (!loads) access.addReg(pair, RegState::Implicit);
  }
  instruction.eraseFromParent();
  return true;
}

// What can trap must not leave a part of the loop that some rounds skip. aux_pipe.td marks such instructions.
bool InstrInfo::shouldHoist(const MachineInstr& instruction, const MachineLoop* loop) const {
  const bool can_trap = instruction.isNotDuplicable() || instruction.isInlineAsm();
  return !can_trap || instruction.getParent() == loop->getHeader();
}

bool InstrInfo::analyzeBranch(MachineBasicBlock& block, MachineBasicBlock*& taken,
                              MachineBasicBlock*& otherwise, SmallVectorImpl<MachineOperand>& condition,
                              bool) const {
  // LLVM takes a result of false to mean that the branches are understood.
  constexpr bool understood = false;
  SmallVector<MachineInstr*, 2> branches;
  for (MachineInstr& terminator : block.terminators())
    if (!terminator.isDebugInstr()) branches.push_back(&terminator);
  taken = otherwise = nullptr;
  MachineBasicBlock* jump = nullptr;
  if (!branches.empty() && branches.back()->getOpcode() == BRI)
    jump = branches.pop_back_val()->getOperand(0).getMBB();
  if (branches.empty()) {
    taken = jump;
    return understood;
  }
  if (branches.size() > 1 || opposite_branch(branches[0]->getOpcode()) == 0) return !understood;
  taken = branches[0]->getOperand(1).getMBB();
  otherwise = jump;
  condition.append({MachineOperand::CreateImm(branches[0]->getOpcode()), branches[0]->getOperand(0)});
  return understood;
}

unsigned InstrInfo::removeBranch(MachineBasicBlock& block, int*) const {
  unsigned removed = 0;
  for (MachineInstr& terminator : make_early_inc_range(block.terminators())) {
    if (terminator.getOpcode() != BRI && opposite_branch(terminator.getOpcode()) == 0) continue;
    terminator.eraseFromParent();
    ++removed;
  }
  return removed;
}

unsigned InstrInfo::insertBranch(MachineBasicBlock& block, MachineBasicBlock* taken,
                                 MachineBasicBlock* otherwise, ArrayRef<MachineOperand> condition,
                                 const DebugLoc& place, int*) const {
  if (condition.empty()) {
    BuildMI(&block, place, get(BRI)).addMBB(taken);
    return 1;
  }
  BuildMI(&block, place, get(condition[0].getImm())).add(condition[1]).addMBB(taken)->clearKillInfo();
  if (!otherwise) return 1;
  BuildMI(&block, place, get(BRI)).addMBB(otherwise);
  return 2;
}

bool InstrInfo::reverseBranchCondition(SmallVectorImpl<MachineOperand>& condition) const {
  condition[0].setImm(opposite_branch(condition[0].getImm()));
  return false;
}

}  // namespace llvm::Ipu
