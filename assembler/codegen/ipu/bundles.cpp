// The last pass. It pairs instructions of the two pipes into bundles, and turns the counters that
// counted_loops.cpp has made into `rpt` or `brnzdec`. Each pipe's instructions keep their order, so accesses
// to memory and uses of the accumulators do too.

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

namespace llvm::Ipu {
namespace {

// A longer loop gains little from `rpt`, and the idle half of each bundle doubles its size.
constexpr std::size_t longest_repeat = 64;

// Intrinsics are inline assembly. One that is a single floating-point instruction belongs to the auxiliary
// pipe.
Pipe issuing_pipe(const MachineInstr& instruction) {
  if (!instruction.isInlineAsm()) return pipe_of(instruction.getDesc());
  const StringRef text = instruction.getOperand(InlineAsm::MIOp_AsmString).getSymbolName();
  const bool is_float = text.starts_with("f16") || text.starts_with("f32");
  const bool is_plain = text.find_first_of("\n;{}#/") == StringRef::npos && !instruction.mayLoadOrStore();
  return is_float && is_plain ? Pipe::aux : Pipe::none;
}

// What a worker issues in one turn.
struct Slot {
  MachineInstr* main = nullptr;
  MachineInstr* aux = nullptr;
};

// Puts each instruction into the first slot that it can have. Both halves of a bundle read their registers
// before either writes, so a register may be overwritten in the slot of its last use.
SmallVector<Slot> schedule(ArrayRef<MachineInstr*> run, const TargetRegisterInfo& registers) {
  SmallVector<Slot> slots;
  // For each part of a register, the first slot that can read its value, and the first that can replace it.
  std::vector<std::size_t> readable(registers.getNumRegUnits());
  std::vector<std::size_t> writable(registers.getNumRegUnits());
  std::size_t next_main = 0;
  std::size_t next_aux = 0;
  for (MachineInstr* instruction : run) {
    const auto for_each_unit = [&](auto visit) {
      for (const MachineOperand& operand : instruction->operands())
        if (operand.isReg() && operand.getReg())
          for (const MCRegUnit unit : registers.regunits(operand.getReg())) visit(unit, operand.isDef());
    };
    const bool is_main = issuing_pipe(*instruction) == Pipe::main;
    std::size_t& next = is_main ? next_main : next_aux;
    std::size_t at = next;
    if (instruction->isTerminator() && !slots.empty()) at = std::max(at, slots.size() - 1);
    for_each_unit(
        [&](MCRegUnit unit, bool writes) { at = std::max(at, (writes ? writable : readable)[unit]); });
    for_each_unit([&](MCRegUnit unit, bool writes) {
      if (writes) readable[unit] = at + 1;
      writable[unit] = std::max(writable[unit], writes ? at + 1 : at);
    });
    slots.resize(std::max(slots.size(), at + 1));
    (is_main ? slots[at].main : slots[at].aux) = instruction;
    next = at + 1;
  }
  return slots;
}

class Bundles : public MachineFunctionPass {
 public:
  Bundles() : MachineFunctionPass(id) {}

  StringRef getPassName() const override { return "Bundles and hardware loops"; }

  bool runOnMachineFunction(MachineFunction& function) override {
    if (skipFunction(function.getFunction())) return false;
    function_ = &function;
    function.getRegInfo().invalidateLiveness();
    // A block that `use_counter` adds comes next in this loop.
    for (MachineBasicBlock& block : function) {
      for (MachineInstr& instruction : make_early_inc_range(block))
        if (instruction.isKill() || instruction.isImplicitDef()) instruction.eraseFromParent();
      use_counter(block);
      bundle(block);
    }
    return true;
  }

 private:
  const TargetRegisterInfo& registers() const { return *function_->getSubtarget().getRegisterInfo(); }

  MachineInstrBuilder make(unsigned opcode, const DebugLoc& place) const {
    return BuildMI(*function_, place, function_->getSubtarget().getInstrInfo()->get(opcode));
  }

  // Moves the slots' instructions to stand before `end`.
  static void issue(ArrayRef<Slot> slots, MachineBasicBlock& block, MachineBasicBlock::iterator end) {
    for (const Slot& slot : slots) {
      for (MachineInstr* instruction : {slot.main, slot.aux})
        if (instruction)
          block.insert(end, instruction->getParent() ? instruction->removeFromParent() : instruction);
      if (slot.main && slot.aux) slot.aux->bundleWithPred();
    }
  }

  void bundle(MachineBasicBlock& block) const {
    for (auto at = block.begin(); at != block.end();) {
      SmallVector<MachineInstr*> run;
      const auto can_join = [&](const MachineInstr& next) {
        return issuing_pipe(next) != Pipe::none && !next.isBundled() &&
               (run.empty() || !run.back()->isTerminator());
      };
      while (at != block.end() && can_join(*at)) run.push_back(&*at++);
      if (run.empty())
        ++at;
      else
        issue(schedule(run, registers()), block, at);
    }
    // A jump to a bundle that straddles 8 bytes loses a slot.
    if (block.isSuccessor(&block) && block.front().isBundled()) block.setAlignment(Align(8));
  }

  // The step of the counter that a loop of one block tests, if nothing else in the loop touches that counter.
  MachineInstr* counter_step(MachineBasicBlock& loop) const {
    const auto branch = loop.getFirstTerminator();
    if (branch == loop.end() || branch->getOpcode() != BRNZ || branch->getOperand(1).getMBB() != &loop)
      return nullptr;
    const Register counter = branch->getOperand(0).getReg();
    MachineInstr* step = nullptr;
    for (MachineInstr& instruction : make_range(loop.begin(), branch)) {
      if (!instruction.readsRegister(counter, &registers()) &&
          !instruction.modifiesRegister(counter, &registers()))
        continue;
      if (step || !is_contained({COUNT_DOWN, COUNT_DOWN_SHORT}, instruction.getOpcode())) return nullptr;
      step = &instruction;
    }
    return step;
  }

  void use_counter(MachineBasicBlock& loop) const {
    MachineInstr* step = counter_step(loop);
    if (!step) return;
    MachineInstr& branch = *loop.getFirstTerminator();
    const Register counter = branch.getOperand(0).getReg();
    step->removeFromParent();
    if (step->getOpcode() == COUNT_DOWN_SHORT && repeat(loop, branch))
      return function_->deleteMachineInstr(step);

    // `brnzdec` tests the counter before its step, so the first step is taken ahead of the loop.
    MachineBasicBlock* body = function_->CreateMachineBasicBlock(loop.getBasicBlock());
    function_->insert(std::next(loop.getIterator()), body);
    body->splice(body->end(), &loop, loop.begin(), loop.end());
    body->transferSuccessors(&loop);
    body->replaceSuccessor(&loop, body);
    loop.addSuccessor(body);
    loop.push_back(step);
    body->insert(branch.getIterator(),
                 make(BRNZDEC, branch.getDebugLoc()).addDef(counter).addReg(counter).addMBB(body));
    branch.eraseFromParent();
  }

  // The body of a `rpt` holds only bundles. Returns false for a loop that cannot be one.
  bool repeat(MachineBasicBlock& loop, MachineInstr& branch) const {
    SmallVector<MachineInstr*> body(
        make_pointer_range(make_range(loop.begin(), MachineBasicBlock::iterator(branch))));
    const auto stands_alone = [](const MachineInstr* instruction) {
      return issuing_pipe(*instruction) == Pipe::none;
    };
    if (on_supervisor(function_->getFunction()) || body.empty() || any_of(body, stands_alone)) return false;
    SmallVector<Slot> slots = schedule(body, registers());
    if (slots.size() > longest_repeat) return false;
    MachineInstr* start =
        make(RPT, branch.getDebugLoc()).addReg(branch.getOperand(0).getReg()).addImm(std::ssize(slots) - 1);
    slots.insert(slots.begin(), {start});
    for (Slot& slot : slots) {
      const DebugLoc place = (slot.main ? slot.main : slot.aux)->getDebugLoc();
      if (!slot.main) slot.main = make(NOP, place);
      if (!slot.aux) slot.aux = make(FNOP, place);
    }
    issue(slots, loop, branch);
    branch.eraseFromParent();
    loop.removeSuccessor(&loop, true);
    return true;
  }

  static inline char id;
  MachineFunction* function_ = nullptr;
};

}  // namespace

FunctionPass* make_bundles_pass() { return new Bundles; }

}  // namespace llvm::Ipu
