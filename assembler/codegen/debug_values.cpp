#include "tilevm/assembler/codegen/debug_values.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Pass.h>

namespace llvm {
namespace {

// LLVM writes a DWARF expression as if each value filled the debugger's stack entry. But a 16-bit value in a
// register has anything above it, and a 64-bit one is two registers. This rewrites an expression so that it
// extends a value wherever the bits above it would count.
class ExpressionRewriter {
 public:
  ExpressionRewriter(const DbgVariableRecord& record, const DataLayout& layout, ScalarEvolution& evolution)
      : record_(record), layout_(layout), evolution_(evolution) {}

  // Null if no expression is sure to be right.
  DIExpression* rewrite() {
    const DIExpression& original = *record_.getExpression();
    const auto is_operand = [](const auto& step) { return step.getOp() == dwarf::DW_OP_LLVM_arg; };
    if (none_of(original.expr_ops(), is_operand) && !push_operand(0)) return nullptr;
    for (const DIExpression::ExprOperand& step : original.expr_ops())
      if (!add(step)) return nullptr;
    return DIExpression::get(original.getContext(), steps_);
  }

 private:
  // What is known of an entry of the stack.
  struct Entry {
    // The bits that count. A literal has 0.
    unsigned width = 0;
    // For a literal: its value, and where in `steps_` it begins.
    std::int64_t literal = 0;
    std::size_t position = 0;
    // The loop variable that it is computed from, if any.
    Value* counter = nullptr;
  };

  bool push_operand(unsigned index) {
    Value* operand = record_.getVariableLocationOp(index);
    if (operand == nullptr) return false;
    const auto width = unsigned(layout_.getTypeSizeInBits(operand->getType()));
    const bool counts =
        evolution_.isSCEVable(operand->getType()) && isa<SCEVAddRecExpr>(evolution_.getSCEV(operand));
    stack_.push_back({.width = width, .counter = counts ? operand : nullptr});
    return width <= 32;
  }

  bool add(const DIExpression::ExprOperand& step) {
    using namespace dwarf;
    const std::uint64_t code = step.getOp();
    if (code == DW_OP_LLVM_convert) return convert(step.getArg(0), step.getArg(1) == DW_ATE_signed);
    bool is_right = true;
    if (code == DW_OP_LLVM_arg)
      is_right = push_operand(step.getArg(0));
    else if (code == DW_OP_constu || code == DW_OP_consts)
      stack_.push_back({.literal = std::int64_t(step.getArg(0)), .position = steps_.size()});
    else if (is_contained({DW_OP_plus, DW_OP_minus, DW_OP_mul, DW_OP_and, DW_OP_or, DW_OP_xor}, code))
      is_right = combine();
    else if (is_contained({DW_OP_shl, DW_OP_shr, DW_OP_shra, DW_OP_div, DW_OP_mod}, code))
      is_right = prepare_for_literal(code) && combine();
    else
      // Comparisons are among what is refused, since LLVM forgets whether they are signed.
      is_right = is_contained({DW_OP_plus_uconst, DW_OP_deref, DW_OP_stack_value, DW_OP_LLVM_fragment}, code);
    step.appendToVector(steps_);
    return is_right;
  }

  bool combine() {
    if (stack_.size() < 2) return false;
    const Entry right = stack_.pop_back_val();
    Entry& left = stack_.back();
    left.width = std::max(left.width, right.width);
    if (left.counter == nullptr) left.counter = right.counter;
    return left.width != 0;
  }

  bool convert(unsigned width, bool is_signed) {
    if (stack_.empty() || stack_.back().width == 0 || width > 64) return false;
    if (width > stack_.back().width) extend(steps_.size(), stack_.back().width, is_signed);
    stack_.back().width = width;
    return true;
  }

  // Extends the left operand of a shift or a division, whose right operand must be a literal.
  bool prepare_for_literal(std::uint64_t code) {
    if (stack_.size() < 2 || stack_.back().width != 0) return false;
    const Entry& literal = stack_.back();
    const Entry& left = stack_[stack_.size() - 2];
    if (code == dwarf::DW_OP_shl) return true;
    if (left.width == 0 || left.width > 32) return false;
    bool is_signed = code != dwarf::DW_OP_shr;
    if (code == dwarf::DW_OP_div && left.counter != nullptr) {
      // Strength reduction recovers a loop's index by dividing the distance that another variable has gone.
      if (left.counter->getType()->isPointerTy() && literal.literal > 0)
        is_signed = false;
      else if (may_wrap(*left.counter, left.width))
        return false;
    }
    extend(literal.position, left.width, is_signed);
    return true;
  }

  // Whether a loop variable may go further than a signed number of its width can say.
  bool may_wrap(Value& counter, unsigned width) const {
    const auto& recurrence = cast<SCEVAddRecExpr>(*evolution_.getSCEV(&counter));
    const bool is_offset =
        counter.getType()->isPointerTy() || any_of(counter.users(), IsaPred<GetElementPtrInst>);
    if (width == 32 && is_offset) return false;
    const auto* stride = dyn_cast<SCEVConstant>(recurrence.getStepRecurrence(evolution_));
    if (stride == nullptr) return true;
    const std::uint64_t size = stride->getAPInt().abs().getZExtValue();
    const std::uint64_t trips = evolution_.getSmallConstantMaxTripCount(recurrence.getLoop());
    return size != 1 && (trips == 0 || trips * size >= std::uint64_t{1} << (width - 1));
  }

  void extend(std::size_t position, unsigned width, bool is_signed) {
    using namespace dwarf;
    const std::uint64_t sign = std::uint64_t{1} << (width - 1);
    SmallVector<std::uint64_t> extension{DW_OP_constu, 2 * sign - 1, DW_OP_and};
    if (is_signed) extension.append({DW_OP_constu, sign, DW_OP_xor, DW_OP_constu, sign, DW_OP_minus});
    steps_.insert(steps_.begin() + position, extension.begin(), extension.end());
  }

  const DbgVariableRecord& record_;
  const DataLayout& layout_;
  ScalarEvolution& evolution_;
  SmallVector<Entry> stack_;
  SmallVector<std::uint64_t> steps_;
};

class DebugExpressions : public FunctionPass {
 public:
  DebugExpressions() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Mend debug expressions"; }
  void getAnalysisUsage(AnalysisUsage& usage) const override {
    usage.addRequired<ScalarEvolutionWrapperPass>();
    usage.setPreservesAll();
  }

  bool runOnFunction(Function& function) override {
    ScalarEvolution& evolution = getAnalysis<ScalarEvolutionWrapperPass>().getSE();
    for (Instruction& instruction : instructions(function)) {
      for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) {
        if (record.isKillLocation() || !record.getExpression()->isComplex()) continue;
        if (DIExpression* mended = ExpressionRewriter(record, function.getDataLayout(), evolution).rewrite())
          record.setExpression(mended);
        else
          record.setKillLocation();
      }
    }
    return true;
  }

 private:
  static inline char id;
};

bool describes_register(const MachineInstr& instruction, Register reg) {
  const TargetRegisterInfo& registers = *instruction.getMF()->getSubtarget().getRegisterInfo();
  return instruction.isDebugValue() &&
         any_of(instruction.debug_operands(), [&](const MachineOperand& operand) {
           return operand.isReg() && operand.getReg() && registers.regsOverlap(operand.getReg(), reg);
         });
}

}  // namespace

FunctionPass* make_debug_expressions_pass() { return new DebugExpressions; }

void delay_debug_values(MachineInstr& moved, Register result, MachineInstr& destination) {
  SmallVector<MachineInstr*> delayed;
  for (MachineInstr& passed : make_range(std::next(moved.getIterator()), destination.getIterator())) {
    if (!passed.isDebugValue()) continue;
    erase_if(delayed, [&](const MachineInstr* earlier) {
      return earlier->getDebugVariable() == passed.getDebugVariable() &&
             earlier->getDebugExpression()->fragmentsOverlap(passed.getDebugExpression());
    });
    if (!describes_register(passed, result)) continue;
    // After a jump there is no need to say it again: each block begins by stating its own locations.
    if (passed.isNonListDebugValue() && !destination.isTerminator())
      delayed.push_back(passed.getMF()->CloneMachineInstr(&passed));
    passed.setDebugValueUndef();
  }
  for (MachineInstr* copy : reverse(delayed)) destination.getParent()->insertAfter(destination, copy);
}

void forget_debug_values_after(MachineBasicBlock& block, Register unwritten) {
  const TargetRegisterInfo* registers = block.getParent()->getSubtarget().getRegisterInfo();
  SmallSetVector<MachineBasicBlock*, 8> reached(block.succ_begin(), block.succ_end());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    MachineBasicBlock& later = *reached[next];
    auto instruction = later.begin();
    for (; instruction != later.end() && !instruction->modifiesRegister(unwritten, registers); ++instruction)
      if (describes_register(*instruction, unwritten)) instruction->setDebugValueUndef();
    if (instruction == later.end()) reached.insert(later.succ_begin(), later.succ_end());
  }
}

}  // namespace llvm
