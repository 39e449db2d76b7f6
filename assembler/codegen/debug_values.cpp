#include "tilevm/assembler/codegen/debug_values.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/DemandedBits.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Pass.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/KnownBits.h>

#include <mutex>

namespace llvm {
namespace {

void for_each_record(Function& function, function_ref<void(DbgVariableRecord&)> visit) {
  for (Instruction& instruction : instructions(function))
    for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) visit(record);
}

void for_each_record(const Loop& loop, function_ref<void(DbgVariableRecord&)> visit) {
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block)
      for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) visit(record);
}

// Where the program uses only some bits of a result, LLVM may compute the others differently, and it does not
// tell the variables that hold that result. So those variables lose their location first.
class PartlyUsedValues {
 public:
  explicit PartlyUsedValues(Function& function)
      : function_(function),
        assumptions_(function),
        dominators_(function),
        demanded_(function, assumptions_, dominators_) {}

  void forget() {
    for_each_record(function_, [&](DbgVariableRecord& record) {
      const auto is_kept = [&](Value* value) { return is_safe(value, 0); };
      if (!record.isKillLocation() && !all_of(record.location_ops(), is_kept)) record.setKillLocation();
    });
  }

 private:
  static constexpr int deepest_search = 6;

  bool is_safe(Value* value, int depth) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || !value->getType()->isIntegerTy()) return true;
    if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)) return true;
    // An unused value will be described by a formula of its operands.
    if (demanded_.isInstructionDead(instruction))
      return isa<PHINode, LoadInst>(instruction) ||
             (depth < deepest_search &&
              all_of(instruction->operands(), [&](Value* operand) { return is_safe(operand, depth + 1); }));
    return isa<LoadInst>(instruction) ||
           (demanded_.getDemandedBits(instruction).isAllOnes() && is_top_bit_used(*instruction, 0));
  }

  // DemandedBits overlooks what instruction selection sees: an even factor pushes the other's top bits out.
  bool is_top_bit_used(Instruction& value, int depth) {
    return depth == deepest_search || any_of(value.uses(), [&](Use& use) {
             auto* user = dyn_cast<BinaryOperator>(use.getUser());
             if (!user) return true;
             if (demanded_.isInstructionDead(user) || !demanded_.getDemandedBits(&use).isSignBitSet())
               return false;
             if (user->getOpcode() == Instruction::Mul &&
                 computeKnownBits(user->getOperand(1 - use.getOperandNo()), function_.getDataLayout())
                         .countMinTrailingZeros() != 0)
               return false;
             return user->isShift() || user->isIntDivRem() || is_top_bit_used(*user, depth + 1);
           });
  }

  Function& function_;
  AssumptionCache assumptions_;
  DominatorTree dominators_;
  DemandedBits demanded_;
};

// Assignment tracking follows only the stores whose place in a variable was a constant when it began. If a
// pass removes another store, or a call that writes only a dead variable, the variable keeps its older value.
// So for the length of such a pass, each of those writers is followed by a record that ends the variable's
// location. The record stays if the writer has gone.
class WriterGuard {
 public:
  void before(Function& function) {
    writers_.clear();
    for (Instruction& instruction : instructions(function)) {
      if (instruction.hasMetadata(LLVMContext::MD_DIAssignID) || instruction.isLifetimeStartOrEnd()) continue;
      if (auto* store = dyn_cast<StoreInst>(&instruction)) guard(*store, *store->getPointerOperand());
      if (auto* call = dyn_cast<CallInst>(&instruction); call && !call->isInlineAsm())
        for (const Use& argument : call->args())
          if (!call->onlyReadsMemory(argument.getOperandNo())) guard(*call, *argument);
    }
  }

  void after(Function& function) const {
    if (writers_.empty()) return;
    SmallVector<DbgVariableRecord*> needless;
    for_each_record(function, [&](DbgVariableRecord& record) {
      if (record.isKillLocation() && writers_.lookup(&record) != nullptr) needless.push_back(&record);
    });
    for (DbgVariableRecord* record : needless) record->eraseFromParent();
  }

 private:
  void guard(Instruction& writer, const Value& pointer) {
    const auto* local = dyn_cast<AllocaInst>(getUnderlyingObject(&pointer));
    if (!local) return;
    for (const DbgVariableRecord* home : at::getDVRAssignmentMarkers(local)) {
      DIExpression* part = home->getExpression();
      const auto* store = dyn_cast<StoreInst>(&writer);
      const auto written = store ? at::getAssignmentInfo(store->getDataLayout(), store) : std::nullopt;
      if (written && !part->isFragment() && !written->StoreToWholeAlloca &&
          written->OffsetInBits + written->SizeInBits <= home->getFragmentSizeInBits().value_or(0))
        part = DIExpression::createFragmentExpression(part, written->OffsetInBits, written->SizeInBits)
                   .value_or(part);
      auto* unknown =
          new DbgVariableRecord(ValueAsMetadata::get(PoisonValue::get(Type::getInt1Ty(writer.getContext()))),
                                home->getVariable(), part, home->getDebugLoc());
      writer.getParent()->insertDbgRecordAfter(unknown, &writer);
      writers_[unknown] = &writer;
    }
  }

  // By the record that follows each. A handle becomes null when its writer is deleted.
  DenseMap<const DbgVariableRecord*, WeakVH> writers_;
};

bool removes_dead_writers(StringRef pass) { return pass == "InstCombinePass" || pass == "DSEPass"; }

// LLVM 19's instruction combiner makes three mistakes, which this finds by comparing a function's debug
// records before and after the pass:
// - It removes a shift by shifting the constants within the operand, which keeps its variables.
// - It folds an operation into a new phi, and gives that the variables of the old one.
// - It sinks an instruction, and repeats its assignment after later ones.
class CombinerGuard {
 public:
  void before(Function& function) {
    records_.clear();
    assignments_.clear();
    phis_.clear();
    for (BasicBlock& block : function)
      for (PHINode& phi : block.phis()) phis_.emplace_back(&phi);
    for_each_record(function, [&](DbgVariableRecord& record) {
      ++assignments_[variable_of(record)];
      Operands& operands = records_[&record];
      for (const Value* value : record.location_ops()) operands.emplace_back(value, fingerprint_of(value));
    });
  }

  void after(Function& function) const {
    const DenseSet<const Value*> old_phis(phis_.begin(), phis_.end());
    for_each_record(function, [&](DbgVariableRecord& record) {
      const auto found = records_.find(&record);
      const bool is_new = found == records_.end();
      const auto is_doubtful = [&](const Value* value) {
        const auto was_changed = [&](const auto& old) {
          return old.first == value && old.second != fingerprint_of(value);
        };
        return (isa<PHINode>(value) && !old_phis.contains(value)) ||
               (!is_new && any_of(found->second, was_changed));
      };
      if ((is_new && assignments_.lookup(variable_of(record)) > 1) ||
          any_of(record.location_ops(), is_doubtful))
        record.setKillLocation();
    });
  }

 private:
  using Variable = std::pair<const DILocalVariable*, const DILocation*>;
  // Each with its fingerprint.
  using Operands = SmallVector<std::pair<const Value*, std::size_t>, 1>;

  static Variable variable_of(const DbgVariableRecord& record) {
    return {record.getVariable(), record.getDebugLoc().getInlinedAt()};
  }

  // A hash of the constants that a shift could be pushed into. The order of operands does not count.
  static std::size_t fingerprint_of(const Value* value) {
    constexpr std::size_t most_visited = 32;
    SmallVector<const Value*> visited{value};
    std::size_t sum = 0;
    for (std::size_t next = 0; next < std::min(visited.size(), most_visited); ++next) {
      if (isa<ConstantInt>(visited[next])) sum += hash_value(visited[next]);
      const auto* step = dyn_cast<Instruction>(visited[next]);
      if (step && (step->isBitwiseLogicOp() || step->isLogicalShift() || isa<SelectInst, PHINode>(step)))
        append_range(visited, drop_begin(step->operand_values(), isa<SelectInst>(step) ? 1 : 0));
    }
    return sum;
  }

  // A handle becomes null when its phi is deleted.
  std::vector<WeakVH> phis_;
  DenseMap<const DbgVariableRecord*, Operands> records_;
  DenseMap<Variable, unsigned> assignments_;
};

// LLVM's loop hoisting turns `(a * x + b * y) * c` into `(a * c) * x + (b * c) * y`, and leaves the terms
// their variables. So a term's variables lose their location if the outer product has gone after the pass.
class FactorGuard {
 public:
  void before(const Loop& loop) {
    products_.clear();
    for_each_record(loop, [&](DbgVariableRecord& record) {
      for (Value* value : record.location_ops())
        for (int depth = 0; depth < deepest_term && (value = sum_or_product_using(*value)); ++depth)
          if (is_product(*value)) products_[&record].emplace_back(value);
    });
  }

  void after(const Loop& loop) const {
    if (products_.empty()) return;
    for_each_record(loop, [&](DbgVariableRecord& record) {
      if (is_contained(products_.lookup(&record), nullptr)) record.setKillLocation();
    });
  }

 private:
  static constexpr int deepest_term = 8;

  static bool is_product(const Value& value) {
    return is_contained({Instruction::Mul, Instruction::FMul}, Operator::getOpcode(&value));
  }
  static bool is_sum_or_product(const Value& value) {
    return is_product(value) ||
           is_contained({Instruction::Add, Instruction::FAdd}, Operator::getOpcode(&value));
  }
  // Null unless `term` is itself a sum or a product, and has no other use.
  static Value* sum_or_product_using(Value& term) {
    const bool is_inner = is_sum_or_product(term) && term.hasOneUse() && is_sum_or_product(*term.user_back());
    return is_inner ? term.user_back() : nullptr;
  }

  // A handle becomes null when its product is deleted.
  DenseMap<const DbgVariableRecord*, SmallVector<WeakVH, 1>> products_;
};

// LLVM writes a DWARF expression as if each value filled the debugger's stack entry. But a 16-bit value in a
// register has anything above it, and a 64-bit one is two registers. This rewrites an expression so that it
// extends a value wherever the bits above it would count.
//
// Of the expressions that compute something, only those of a loop's variables are kept. Several passes give
// an instruction a new meaning without telling the expressions that read it.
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
    return computes_ && !has_counter_ ? nullptr : DIExpression::get(original.getContext(), steps_);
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
    has_counter_ |= counts;
    return width <= 32;
  }

  bool add(const DIExpression::ExprOperand& step) {
    using namespace dwarf;
    const std::uint64_t code = step.getOp();
    if (code == DW_OP_LLVM_convert) return convert(step.getArg(0), step.getArg(1) == DW_ATE_signed);
    computes_ |= !is_contained({DW_OP_LLVM_arg, DW_OP_deref, DW_OP_stack_value, DW_OP_LLVM_fragment}, code);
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
  bool computes_ = false;
  bool has_counter_ = false;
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
    PartlyUsedValues(function).forget();
    ScalarEvolution& evolution = getAnalysis<ScalarEvolutionWrapperPass>().getSE();
    for_each_record(function, [&](DbgVariableRecord& record) {
      if (record.isKillLocation() || !record.getExpression()->isComplex()) return;
      if (DIExpression* mended = ExpressionRewriter(record, function.getDataLayout(), evolution).rewrite())
        record.setExpression(mended);
      else
        record.setKillLocation();
    });
    return true;
  }

 private:
  static inline char id;
};

}  // namespace

void register_debug_value_passes(PassBuilder& builder, PassInstrumentationCallbacks& callbacks) {
  // With instruction referencing, a variable follows its value and not a register that may be reused.
  static std::once_flag once;
  std::call_once(once, [] {
    auto* option = static_cast<cl::opt<cl::boolOrDefault>*>(
        cl::getRegisteredOptions().lookup("experimental-debug-variable-locations"));
    if (option->getValue() == cl::BOU_UNSET) option->setValue(cl::BOU_TRUE);
  });
  // With assignment tracking, a variable on the stack is not read from there after a store to it was removed.
  builder.registerPipelineStartEPCallback([](ModulePassManager& passes, OptimizationLevel level) {
    if (level != OptimizationLevel::O0) passes.addPass(AssignmentTrackingPass());
  });
  const auto guard = std::make_shared<CombinerGuard>();
  const auto writers = std::make_shared<WriterGuard>();
  const auto factors = std::make_shared<FactorGuard>();
  const auto function_in = [](const Any& unit) -> Function& {
    return const_cast<Function&>(*any_cast<const Function*>(unit));
  };
  callbacks.registerBeforeNonSkippedPassCallback([=](StringRef pass, const Any& unit) {
    if (pass == "InstCombinePass" || pass == "BDCEPass") PartlyUsedValues(function_in(unit)).forget();
    if (pass == "InstCombinePass") guard->before(function_in(unit));
    if (removes_dead_writers(pass)) writers->before(function_in(unit));
    if (pass == "LICMPass") factors->before(*any_cast<const Loop*>(unit));
  });
  callbacks.registerAfterPassCallback(
      [=](StringRef pass, const Any& unit, const PreservedAnalyses& preserved) {
        if (removes_dead_writers(pass)) writers->after(function_in(unit));
        if (pass == "LICMPass") factors->after(*any_cast<const Loop*>(unit));
        if (pass != "InstCombinePass" || preserved.areAllPreserved()) return;
        guard->after(function_in(unit));
        PartlyUsedValues(function_in(unit)).forget();
      });
}

FunctionPass* make_debug_expressions_pass() { return new DebugExpressions; }

}  // namespace llvm
