// The last pass over DPU code. Most instructions can also jump, on a condition of their result or first
// source, and one instruction can fill both words of a pair. Each such merger saves a slot of the pipeline.

#include <llvm/CodeGen/LivePhysRegs.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>

#include "tilevm/assembler/codegen/debug_values.hpp"
#include "tilevm/assembler/codegen/target.hpp"

namespace llvm {
namespace {

// How far back to look for a partner, which is an instruction to merge with.
constexpr unsigned search_window = 16;

const TargetRegisterInfo* registers_of(const MachineInstr& instruction) {
  return instruction.getMF()->getSubtarget().getRegisterInfo();
}

const MCInstrDesc& description(const MachineInstr& neighbour, unsigned opcode) {
  return neighbour.getMF()->getSubtarget().getInstrInfo()->get(opcode);
}

// Whether `earlier` means the same when it comes after `later` instead.
bool can_pass(const MachineInstr& earlier, const MachineInstr& later) {
  if (later.isDebugInstr()) return true;
  if (later.isCall() || later.isInlineAsm() || later.isPosition()) return false;
  return none_of(earlier.operands(), [&](const MachineOperand& operand) {
    if (!operand.isReg()) return false;
    if (operand.isDef() && later.readsRegister(operand.getReg(), registers_of(later))) return true;
    // Two writes of the carry may swap places if nothing reads the later one.
    const bool unwanted_carry = operand.isDef() && operand.getReg() == Tile::CARRY &&
                                later.registerDefIsDead(Tile::CARRY, registers_of(later));
    return !unwanted_carry && later.modifiesRegister(operand.getReg(), registers_of(later));
  });
}

// The instructions that could stand directly before `last`, nearest first.
SmallVector<MachineInstr*> partners_of(MachineInstr& last) {
  SmallVector<MachineInstr*> between;
  SmallVector<MachineInstr*> partners;
  for (MachineInstr* earlier = last.getPrevNode(); earlier && between.size() < search_window;
       earlier = earlier->getPrevNode()) {
    if (earlier->isDebugInstr()) continue;
    const auto passes = [&](const MachineInstr* later) { return can_pass(*earlier, *later); };
    if (fuses(*earlier) != Fuses::nothing && all_of(between, passes)) partners.push_back(earlier);
    between.push_back(earlier);
  }
  return partners;
}

bool immediates_fit(const MachineInstr& instruction, unsigned bits) {
  return all_of(instruction.explicit_operands(), [&](const MachineOperand& operand) {
    return operand.isReg() || (operand.isImm() && isIntN(bits, operand.getImm()));
  });
}

// The condition on a result that says the same as a branch's comparison of it with a constant.
std::optional<Condition> as_test_of_result(Condition comparison, std::int64_t constant) {
  struct Equivalence {
    Condition comparison;
    std::int64_t constant;
    Condition test;
  };
  constexpr Equivalence equivalences[] = {{Condition::eq, 0, Condition::z},
                                          {Condition::ltu, 1, Condition::z},
                                          {Condition::lts, 0, Condition::mi},
                                          {Condition::les, -1, Condition::mi}};
  for (const Equivalence& row : equivalences) {
    if (row.constant != constant) continue;
    if (row.comparison == comparison) return row.test;
    if (int(row.comparison) == opposite(int(comparison))) return Condition(opposite(int(row.test)));
  }
  return std::nullopt;
}

// The operand that conditions such as `sz` test, where that is beyond doubt.
Register first_source(const MachineInstr& instruction) {
  const bool plain = fuses(instruction) >= Fuses::zero && instruction.getOperand(1).isReg();
  return plain ? instruction.getOperand(1).getReg() : Register();
}

// The condition with which `partner` can take the branch's place.
std::optional<Condition> fused_condition(const MachineInstr& partner, const MachineInstr& branch) {
  if (branch.getOpcode() == Tile::JUMP) return Condition::always;
  const auto comparison = Condition(branch.getOperand(0).getImm());
  const Register tested = branch.getOperand(1).getReg();
  const bool writes_tested = partner.modifiesRegister(tested, registers_of(branch));

  // A subtraction of the two compared values can test the branch's own condition.
  const MachineOperand& other = branch.getOperand(2);
  const bool subtracts = partner.getOpcode() == Tile::SUBrr || partner.getOpcode() == Tile::SUBri;
  if (subtracts && !writes_tested && first_source(partner) == tested &&
      partner.getOperand(2).isIdenticalTo(other) &&
      !(other.isReg() && partner.modifiesRegister(other.getReg(), registers_of(branch))))
    return comparison;

  if (!other.isImm()) return std::nullopt;
  const std::optional<Condition> test = as_test_of_result(comparison, other.getImm());
  if (!test) return std::nullopt;
  if (!writes_tested) {
    if (first_source(partner) != tested) return std::nullopt;
    // sz, snz, smi and spl test the first source, and are in the same order as z, nz, mi and pl.
    return Condition(int(*test) - int(Condition::z) + int(Condition::sz));
  }
  const Fuses needed = *test == Condition::z || *test == Condition::nz ? Fuses::zero : Fuses::sign;
  return fuses(partner) >= needed && partner.getOperand(0).getReg() == tested ? test : std::nullopt;
}

bool is_live_after(const MachineBasicBlock& block, Register reg) {
  LivePhysRegs live(*block.getParent()->getSubtarget().getRegisterInfo());
  live.addLiveOuts(block);
  return !live.available(block.getParent()->getRegInfo(), reg);
}

// A jump leaves 8 bits for an immediate, or 11 when there is no result to keep. This switches the partner to
// the form without a result, and returns false if it cannot.
bool discard_result(MachineInstr& partner) {
  constexpr std::pair<unsigned, unsigned> tests[] = {
      {Tile::ADDri, Tile::TEST_ADD}, {Tile::ANDri, Tile::TEST_AND}, {Tile::XORri, Tile::TEST_XOR}};
  const auto* test = find_if(tests, [&](const auto& row) { return row.first == partner.getOpcode(); });
  if (test == std::end(tests) || !immediates_fit(partner, 11) ||
      is_live_after(*partner.getParent(), partner.getOperand(0).getReg()))
    return false;
  partner.removeOperand(0);
  partner.setDesc(description(partner, test->second));
  return true;
}

// Moves a partner down to the branch, and lets it make the jump.
void fuse_jump(MachineInstr& branch) {
  MachineBasicBlock& block = *branch.getParent();
  for (MachineInstr* partner : partners_of(branch)) {
    const std::optional<Condition> condition = fused_condition(*partner, branch);
    if (!condition) continue;
    const Register result = partner->getOperand(0).getReg();
    const bool keeps_result = immediates_fit(*partner, 8);
    if (!keeps_result && !discard_result(*partner)) continue;
    delay_debug_values(*partner, result, branch);
    if (!keeps_result) forget_debug_values_after(block, result);
    block.splice(branch, &block, partner);
    BuildMI(block, branch, partner->getDebugLoc(), description(branch, Tile::FUSED_JUMP))
        .addImm(int(*condition))
        .add(branch.getOperand(branch.getNumExplicitOperands() - 1));
    branch.eraseFromParent();
    return;
  }
}

void test_equality_by_words(MachineInstr& branch) {
  const auto condition = Condition(branch.getOperand(0).getImm());
  if (condition == Condition::xz) branch.setDesc(description(branch, Tile::BRANCH64_EQ));
  if (condition == Condition::xnz) branch.setDesc(description(branch, Tile::BRANCH64_NEQ));
}

bool is_move(const MachineInstr& instruction) {
  return instruction.getOpcode() == Tile::MOVEr ||
         (instruction.getOpcode() == Tile::MOVEi && instruction.getOperand(1).isImm());
}

struct PairMove {
  unsigned opcode;
  MachineOperand source;
};

// One instruction that does what a move into a low word and an instruction for its high word do.
std::optional<PairMove> as_pair_move(const MachineInstr& low, const MachineInstr& high, bool low_first) {
  if (!is_move(low)) return std::nullopt;
  const MachineOperand& value = low.getOperand(1);
  const MachineOperand& extension = high.getOperand(1);
  const Register low_word = low.getOperand(0).getReg();
  const Register high_word = high.getOperand(0).getReg();
  if (!low_first && value.isReg() && value.getReg() == high_word) return std::nullopt;

  if (is_move(high) && extension.isImm()) {
    if (value.isImm() && extension.getImm() == value.getImm() >> 31) return PairMove{Tile::MOVE_S, value};
    if (value.isReg() && extension.getImm() == 0) return PairMove{Tile::MOVE_U, value};
  }
  if (!value.isReg() || !extension.isReg()) return std::nullopt;
  const bool reads_moved_value = low_first && extension.getReg() == low_word;
  if (high.getOpcode() == Tile::ASRri && high.getOperand(2).getImm() == 31 &&
      (reads_moved_value || extension.getReg() == value.getReg()))
    return PairMove{Tile::MOVE_S, value};
  const TargetRegisterInfo& registers = *registers_of(low);
  const MCRegister pair = registers.getMatchingSuperReg(value.getReg(), Tile::low_word, &Tile::PairRegClass);
  if (is_move(high) && pair && registers.getSubReg(pair, Tile::high_word) == extension.getReg().asMCReg())
    return PairMove{Tile::MOVD, MachineOperand::CreateReg(pair, false)};
  return std::nullopt;
}

// Merges `second` with an earlier instruction that writes the other word of its pair.
void fuse_pair(MachineInstr& second) {
  if (!is_move(second) && second.getOpcode() != Tile::ASRri) return;
  const TargetRegisterInfo& registers = *registers_of(second);
  const MCRegister written = second.getOperand(0).getReg();
  const MCRegister pair = *registers.superregs(written).begin();
  const bool low_first = registers.getSubReg(pair, Tile::high_word) == written;
  const Register other_word = registers.getSubReg(pair, low_first ? Tile::low_word : Tile::high_word);
  for (MachineInstr* first : partners_of(second)) {
    if (first->getOperand(0).getReg() != other_word) continue;
    const auto move = low_first ? as_pair_move(*first, second, true) : as_pair_move(second, *first, false);
    if (!move) return;
    delay_debug_values(*first, other_word, second);
    BuildMI(*second.getParent(), second, second.getDebugLoc(), description(second, move->opcode), pair)
        .add(move->source);
    first->eraseFromParent();
    second.eraseFromParent();
    return;
  }
}

class Fusion : public MachineFunctionPass {
 public:
  Fusion() : MachineFunctionPass(id) {}

  StringRef getPassName() const override { return "DPU instruction fusion"; }

  bool runOnMachineFunction(MachineFunction& function) override {
    for (MachineBasicBlock& block : function) {
      for (MachineInstr& instruction : make_early_inc_range(block)) fuse_pair(instruction);
      const auto branch = block.getFirstTerminator();
      if (branch == block.end()) continue;
      if (branch->getOpcode() == Tile::BRANCH64) test_equality_by_words(*branch);
      // The vendor's compiler looks only at a block's last instruction.
      if (branch == block.getLastNonDebugInstr() &&
          is_contained({Tile::JUMP, Tile::BRANCHri, Tile::BRANCHrr}, branch->getOpcode()) &&
          !function.getFunction().hasOptNone())
        fuse_jump(*branch);
    }
    // Moving an instruction leaves the marks on last uses out of date.
    function.getProperties().reset(MachineFunctionProperties::Property::TracksLiveness);
    return true;
  }

 private:
  static inline char id;
};

}  // namespace

FunctionPass* make_fusion_pass() { return new Fusion; }

}  // namespace llvm
