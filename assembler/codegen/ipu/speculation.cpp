// A program may turn on the floating-point exceptions, and then `x != 0 ? 1 / x : 0` must not divide first.
// LLVM takes an operation on floats to be harmless, so while it optimises, one operand of each goes through a
// *pin*. That is a call which LLVM may merge, drop, or lift out of a loop, but never run where the source
// does not. LLVM's constrained intrinsics would also do, but they stop most optimisation of floats.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

namespace llvm::Ipu {
namespace {

constexpr StringLiteral pin_prefix = "ipu.pin.";

// Doubles are software, and raise nothing. Their arithmetic counts because LLVM may narrow it to singles.
bool can_trap(const Instruction& operation) {
  if (operation.getNumOperands() == 0) return false;
  const Type* source = operation.getOperand(0)->getType()->getScalarType();
  if (const auto* call = dyn_cast<IntrinsicInst>(&operation))
    return source->isFloatingPointTy() &&
           !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::is_fpclass},
                         call->getIntrinsicID());
  switch (operation.getOpcode()) {
    case Instruction::FPExt: return source->isHalfTy();
    // A double may be only a widened single. Arithmetic has a pin already, and another would keep it wide.
    case Instruction::FPTrunc:
      return source->isFloatTy() || (operation.getType()->getScalarType()->isHalfTy() &&
                                     !isa<BinaryOperator>(operation.getOperand(0)));
    case Instruction::SIToFP:
    case Instruction::UIToFP: return operation.getType()->getScalarType()->isHalfTy();
    case Instruction::FPToSI:
    case Instruction::FPToUI:
    case Instruction::FCmp: return true;
    default: return operation.isBinaryOp() && source->isFloatingPointTy();
  }
}

// A pin gives its first argument. The others name the operation, so that only equal operations share a pin.
Value* make_pin(IRBuilder<>& builder, ArrayRef<Value*> arguments) {
  Type* type = arguments.front()->getType();
  std::string name(pin_prefix);
  raw_string_ostream(name) << *type;
  FunctionCallee callee =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, FunctionType::get(type, {type}, true));
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return builder.CreateCall(callee, arguments);
}

void pin_operand(Instruction& operation) {
  auto* call = dyn_cast<CallInst>(&operation);
  const auto operands = call ? call->args() : operation.operands();
  Use* pinned = find_if_not(operands, [](const Use& operand) { return isa<Constant>(operand); });
  if (pinned == operands.end()) return;
  unsigned variant = call ? call->getIntrinsicID() : 0;
  if (const auto* comparison = dyn_cast<CmpInst>(&operation)) variant = comparison->getPredicate();
  IRBuilder<> builder(&operation);
  SmallVector<Value*> arguments{*pinned, builder.getInt32(operation.getOpcode()), builder.getInt32(variant)};
  // An operation on wider types does not show that the narrow one is safe.
  for (const Type* type : {pinned->get()->getType(), operation.getType()})
    arguments.push_back(builder.getInt32(type->getScalarSizeInBits()));
  append_range(arguments, operands);
  pinned->set(make_pin(builder, arguments));
}

// A handle becomes null when its pin is erased.
SmallVector<WeakVH> pins_in(Function& function) {
  SmallVector<WeakVH> pins;
  for (Instruction& instruction : instructions(function))
    if (is_pin(&instruction)) pins.emplace_back(&instruction);
  return pins;
}

Value* before_widening(Value* value) {
  auto* widening = dyn_cast<FPExtInst>(value);
  return widening && value->getType()->getScalarType()->isDoubleTy() ? widening->getOperand(0) : value;
}

struct PinOperations : PassInfoMixin<PinOperations> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
    for (Function& function : module)
      for (Instruction& operation : instructions(function))
        // Under -ffast-math a program has given up its exceptions.
        if (can_trap(operation) && !(isa<FPMathOperator>(operation) && operation.hasNoNaNs()))
          pin_operand(operation);
    return PreservedAnalyses::none();
  }
};

// Lets LLVM fold an operation on constants, and see that a double is only a widened single.
struct LoosenPins : PassInfoMixin<LoosenPins> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager&) {
    PreservedAnalyses preserved = PreservedAnalyses::all();
    for (Value* handle : pins_in(function)) {
      auto* pin = cast_or_null<CallInst>(handle);
      if (!pin) continue;
      Value* value = pin->getArgOperand(0);
      if (!all_of(pin->args(), [](const Use& argument) { return isa<Constant>(argument); })) {
        if (before_widening(value) == value) continue;
        IRBuilder<> builder(pin);
        value = builder.CreateFPExt(make_pin(builder, map_to_vector(pin->args(), before_widening)),
                                    pin->getType());
      }
      replaceAndRecursivelySimplify(pin, value);
      preserved = PreservedAnalyses::allInSet<CFGAnalyses>();
    }
    return preserved;
  }
};

class RemovePins : public FunctionPass {
 public:
  RemovePins() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Remove pins"; }

  bool runOnFunction(Function& function) override {
    const SmallVector<WeakVH> pins = pins_in(function);
    for (Value* pin : pins) {
      if (!pin) continue;
      pin->replaceAllUsesWith(cast<CallInst>(pin)->getArgOperand(0));
      RecursivelyDeleteTriviallyDeadInstructions(pin);
    }
    return !pins.empty();
  }

 private:
  static inline char id;
};

}  // namespace

bool is_pin(const Value* value) {
  if (const auto* call = dyn_cast<CallInst>(value)) value = call->getCalledOperand();
  return isa<Function>(value) && value->getName().starts_with(pin_prefix);
}

FunctionPass* make_pin_removal_pass() { return new RemovePins; }

}  // namespace llvm::Ipu

void tilevm::codegen::ipu::register_passes(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel level) {
    if (level != llvm::OptimizationLevel::O0) passes.addPass(llvm::Ipu::PinOperations());
  });
  builder.registerPeepholeEPCallback([](llvm::FunctionPassManager& passes, llvm::OptimizationLevel) {
    passes.addPass(llvm::Ipu::LoosenPins());
  });
}
