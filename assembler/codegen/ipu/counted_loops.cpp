// Gives an innermost loop whose count is known at its start a counter of its own, which runs down to zero.
// The step is a call that no pass understands, so the counter survives until bundles.cpp turns it into `rpt`
// or `brnzdec`. This runs before strength reduction, which then needs no index for the loop's test.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

namespace llvm::Ipu {
namespace {

// A division other than a shift costs more than the counter saves in a short loop.
bool needs_division(const SCEV* count) {
  return SCEVExprContains(count, [](const SCEV* part) {
    const auto* quotient = dyn_cast<SCEVUDivExpr>(part);
    const auto* divisor = quotient ? dyn_cast<SCEVConstant>(quotient->getRHS()) : nullptr;
    return quotient && !(divisor && divisor->getAPInt().isPowerOf2());
  });
}

class CountedLoops : public FunctionPass {
 public:
  explicit CountedLoops(std::uint32_t most_repeats) : FunctionPass(id), most_repeats_(most_repeats) {}

  StringRef getPassName() const override { return "Counted loops"; }

  void getAnalysisUsage(AnalysisUsage& usage) const override {
    usage.addRequiredID(LoopSimplifyID);
    usage.addRequired<LoopInfoWrapperPass>();
    usage.addRequired<ScalarEvolutionWrapperPass>();
  }

  bool runOnFunction(Function& function) override {
    if (skipFunction(function)) return false;
    bool changed = false;
    for (Loop* loop : getAnalysis<LoopInfoWrapperPass>().getLoopInfo().getLoopsInPreorder())
      if (loop->isInnermost() && loop->isLoopSimplifyForm()) changed |= add_counter(*loop);
    return changed;
  }

 private:
  bool add_counter(Loop& loop) {
    ScalarEvolution& evolution = getAnalysis<ScalarEvolutionWrapperPass>().getSE();
    BasicBlock* latch = loop.getLoopLatch();
    auto* branch = dyn_cast<BranchInst>(latch->getTerminator());
    if (!branch || !loop.isLoopExiting(latch)) return false;
    const SCEV* back_edges = evolution.getExitCount(&loop, latch);
    if (isa<SCEVCouldNotCompute>(back_edges) || back_edges->getType()->getScalarSizeInBits() > 32)
      return false;

    IRBuilder<> builder(&loop.getHeader()->front());
    Type* word = builder.getInt32Ty();
    // 2^32 rounds come to a count of 0, from which the counter takes as many steps.
    const SCEV* rounds =
        evolution.getAddExpr(evolution.getNoopOrZeroExtend(back_edges, word), evolution.getOne(word));
    Instruction* entry = loop.getLoopPreheader()->getTerminator();
    SCEVExpander expander(evolution, latch->getDataLayout(), "count");
    if (needs_division(rounds) || !expander.isSafeToExpandAt(rounds, entry)) return false;
    const auto* most =
        dyn_cast<SCEVConstant>(evolution.getExitCount(&loop, latch, ScalarEvolution::ConstantMaximum));
    const bool is_short = most && most->getAPInt().getLimitedValue() < most_repeats_;
    Value* first = expander.expandCodeFor(rounds, word, entry);
    expander.clear();
    evolution.forgetLoop(&loop);

    PHINode* counter = builder.CreatePHI(word, 2);
    builder.SetInsertPoint(branch);
    CallInst* next =
        builder.CreateCall(latch->getModule()->getOrInsertFunction(
                               is_short ? short_count_down_function : count_down_function, word, word),
                           counter);
    next->setDoesNotAccessMemory();
    counter->addIncoming(first, entry->getParent());
    counter->addIncoming(next, latch);

    Value* old_test = branch->getCondition();
    if (branch->getSuccessor(0) != loop.getHeader()) branch->swapSuccessors();
    branch->setCondition(builder.CreateIsNotNull(next));
    RecursivelyDeleteTriviallyDeadInstructions(old_test);
    DeleteDeadPHIs(loop.getHeader());
    return true;
  }

  static inline char id;
  std::uint32_t most_repeats_;
};

}  // namespace

FunctionPass* make_counted_loops_pass(std::uint32_t most_repeats) { return new CountedLoops(most_repeats); }

}  // namespace llvm::Ipu
