// Rewrites of the IR before and after the optimiser.

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

namespace tilevm::codegen::ipu {
namespace {

using namespace llvm;

// Clang passes on __attribute__((target("supervisor"))) as a feature, which would stop all inlining.
void read_target(Function& function) {
  if (function.getFnAttribute("target-features").getValueAsString().contains("+supervisor"))
    function.addFnAttr(supervisor_attribute);
  function.removeFnAttr("target-features");
}

// A function without a target, such as a member of a vector's class, serves both kinds of context.
void copy_for_supervisor(Module& module) {
  SmallVector<Function*> callers;
  for (Function& function : module)
    if (Ipu::on_supervisor(function)) callers.push_back(&function);
  DenseMap<Function*, Function*> copies;
  while (!callers.empty()) {
    for (Instruction& instruction : instructions(*callers.pop_back_val())) {
      auto* call = dyn_cast<CallBase>(&instruction);
      auto* callee =
          call ? dyn_cast<Function>(call->getCalledOperand()->stripPointerCastsAndAliases()) : nullptr;
      if (!callee || callee->isDeclaration() || Ipu::on_supervisor(*callee)) continue;
      Function*& copy = copies[callee];
      if (!copy) {
        ValueToValueMapTy values;
        copy = CloneFunction(callee, values);
        copy->setName(callee->getName() + ".supervisor");
        copy->setLinkage(GlobalValue::InternalLinkage);
        copy->addFnAttr(supervisor_attribute);
        callers.push_back(copy);
      }
      call->setCalledOperand(copy);
    }
  }
}

// An original that only the supervisor used may hold instructions that a worker lacks.
void remove_unused_functions(Module& module) {
  for (bool removed = true; std::exchange(removed, false);) {
    for (Function& function : make_early_inc_range(module)) {
      if (function.isDeclaration() || !function.isDefTriviallyDead()) continue;
      function.eraseFromParent();
      removed = true;
    }
  }
}

// The tile has an instruction for tanhf, but clang has no intrinsic for it.
void inline_tanh(Module& module) {
  Function* tanh = module.getFunction("tanhf");
  if (!tanh || !tanh->isDeclaration()) return;
  for (User* user : make_early_inc_range(tanh->users()))
    if (auto* call = dyn_cast<CallInst>(user); call && call->getCalledFunction() == tanh)
      call->setCalledOperand(InlineAsm::get(tanh->getFunctionType(), "f32tanh $0, $1", "=r,r", false));
}

// LLVM would turn isnan and its like into comparisons, which fault on a NaN when exceptions are on.
void classify_by_instruction(Function& function) {
  // In the order of the numbers that f32class gives.
  constexpr FPClassTest classes[] = {fcNone,         fcSNan,      fcQNan,     fcNegInf,
                                     fcPosInf,       fcNegZero,   fcPosZero,  fcNegSubnormal,
                                     fcPosSubnormal, fcNegNormal, fcPosNormal};
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* test = dyn_cast<IntrinsicInst>(&instruction);
    if (!test || test->getIntrinsicID() != Intrinsic::is_fpclass) continue;
    Value* value = test->getArgOperand(0);
    Type* single = value->getType();
    if (!single->isFloatTy()) continue;
    const std::uint64_t asked = cast<ConstantInt>(test->getArgOperand(1))->getZExtValue();
    std::uint32_t accepted = 0;
    for (const auto [number, each] : enumerate(classes))
      accepted |= ((asked & each) != 0 ? 1U : 0U) << number;

    IRBuilder<> builder(test);
    CallInst* found = builder.CreateCall(
        InlineAsm::get(FunctionType::get(single, {single}, false), "f32class $0, $1", "=r,r", false),
        {value});
    found->setDoesNotAccessMemory();
    found->setDoesNotThrow();
    Value* shifted =
        builder.CreateLShr(builder.getInt32(accepted), builder.CreateBitCast(found, builder.getInt32Ty()));
    test->replaceAllUsesWith(builder.CreateTrunc(shifted, test->getType()));
    test->eraseFromParent();
  }
}

// The value in a narrower type, or null if that type may not hold it.
Value* narrowed(Value* value, Type* type) {
  if (auto* widening = dyn_cast<FPExtInst>(value))
    return widening->getSrcTy() == type ? widening->getOperand(0) : nullptr;
  const auto* constant = dyn_cast<ConstantFP>(value);
  if (!constant) return nullptr;
  APFloat number = constant->getValueAPF();
  bool is_inexact = false;
  number.convert(type->getFltSemantics(), APFloat::rmNearestTiesToEven, &is_inexact);
  return is_inexact || number.isDenormal() ? nullptr : ConstantFP::get(type, number);
}

// In C++, fmax(x, 0) is an operation on doubles, which are software. One instruction gives the same value.
void narrow_extremes(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || !call->getType()->isDoubleTy() ||
        !is_contained({Intrinsic::maxnum, Intrinsic::minnum}, call->getIntrinsicID()))
      continue;
    const Use* widening = find_if(call->args(), [](const Use& each) { return isa<FPExtInst>(each); });
    if (widening == call->arg_end()) continue;
    Type* type = cast<FPExtInst>(widening->get())->getSrcTy();
    Value* a = narrowed(call->getArgOperand(0), type);
    Value* b = narrowed(call->getArgOperand(1), type);
    if (!a || !b) continue;
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(
        builder.CreateFPExt(builder.CreateBinaryIntrinsic(call->getIntrinsicID(), a, b), call->getType()));
    call->eraseFromParent();
  }
}

// The constant that a value is, if it is one or has only been passed through variables that are written once.
Constant* constant_behind(Value* value) {
  // Variables that copy one another never arrive at a constant.
  constexpr int most_copies = 16;
  for (int copies = 0; copies < most_copies && isa<LoadInst>(value); ++copies) {
    auto* variable = dyn_cast<AllocaInst>(cast<LoadInst>(value)->getPointerOperand());
    if (!variable || !isAllocaPromotable(variable)) return nullptr;
    if (count_if(variable->users(), IsaPred<StoreInst>) != 1) return nullptr;
    value = cast<StoreInst>(*find_if(variable->users(), IsaPred<StoreInst>))->getValueOperand();
  }
  return dyn_cast<Constant>(value);
}

// A builtin takes an instruction's immediate as an argument, which unoptimised code keeps in a variable.
void pass_constants_to_assembly(Function& function) {
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallInst>(&instruction); call && call->isInlineAsm())
      for (Use& operand : call->args())
        if (Constant* constant = constant_behind(operand)) operand = constant;
}

// LLVM would make each of these give 0.
void refuse_queries(Function& function) {
  for (const Instruction& instruction : instructions(function))
    if (const auto* call = dyn_cast<IntrinsicInst>(&instruction);
        call && is_contained({Intrinsic::returnaddress, Intrinsic::frameaddress, Intrinsic::readcyclecounter,
                              Intrinsic::readsteadycounter},
                             call->getIntrinsicID()))
      function.getContext().diagnose(DiagnosticInfoUnsupported(
          function, "this builtin is not implemented for the IPU", call->getDebugLoc()));
}

// Nothing runs on a tile before its vertices do.
void refuse_initialisers(Module& module) {
  const GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  const auto* entries = list ? dyn_cast<ConstantArray>(list->getInitializer()) : nullptr;
  if (!entries) return;
  const Function* culprit = cast<Function>(cast<User>(entries->getOperand(0))->getOperand(1));
  // The whole file's initialiser has no line, but its code or the first function that it calls has one.
  DiagnosticLocation place;
  for (const Instruction& instruction : instructions(*culprit)) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0)
      place = instruction.getDebugLoc();
    else if (call && call->getCalledFunction())
      place = call->getCalledFunction()->getSubprogram();
    if (place.isValid()) break;
  }
  module.getContext().diagnose(DiagnosticInfoUnsupported(
      *culprit, "a global variable needs a constant initial value, since no code runs before a vertex",
      place));
}

}  // namespace

void prepare_for_optimiser(Module& module) {
  // Our linker keeps one of several weak definitions, and so needs no groups of sections.
  for (GlobalObject& object : module.global_objects()) object.setComdat(nullptr);
  for (Function& function : module) read_target(function);
  copy_for_supervisor(module);
  remove_unused_functions(module);
  for (Function& function : module)
    if (!Ipu::on_supervisor(function)) classify_by_instruction(function);
}

void prepare_for_selection(Module& module) {
  refuse_initialisers(module);
  inline_tanh(module);
  for (Function& function : module) {
    if (!Ipu::on_supervisor(function)) narrow_extremes(function);
    refuse_queries(function);
    pass_constants_to_assembly(function);
  }
}

}  // namespace tilevm::codegen::ipu
