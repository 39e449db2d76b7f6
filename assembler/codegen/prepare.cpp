#include "tilevm/assembler/codegen/prepare.hpp"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/assembler/codegen/access_notes.hpp"
#include "tilevm/assembler/codegen/block_moves.hpp"
#include "tilevm/assembler/codegen/deferred_stores.hpp"
#include "tilevm/assembler/codegen/mram.hpp"
#include "tilevm/assembler/codegen/provenance.hpp"

namespace tilevm::codegen {
namespace {

using namespace llvm;

// An atomic load or store needs only fences for the compiler: one instruction moves up to 64 bits, and all
// tasklets see them in one order.
template <class Access>
void make_non_atomic(Access& access) {
  if (!access.isAtomic()) return;
  access.setAtomic(AtomicOrdering::NotAtomic);
  access.setVolatile(true);
  mark_as_atomic(access);
  IRBuilder<>(&access).CreateFence(AtomicOrdering::SequentiallyConsistent);
  IRBuilder<>(access.getNextNode()).CreateFence(AtomicOrdering::SequentiallyConsistent);
}

// The DPU has no read-modify-write instruction. As with the vendor's compiler, all such operations share a
// lock.
void put_under_lock(Instruction& operation) {
  FunctionType* type = FunctionType::get(Type::getVoidTy(operation.getContext()), false);
  const auto add_before = [&](Instruction* next, StringRef text) {
    return IRBuilder<>(next).CreateCall(InlineAsm::get(type, text, "~{memory}", true));
  };
  Instruction* acquire = add_before(&operation, "acquire zero, __atomic_operations_lock, nz, .");
  Instruction* release =
      add_before(operation.getNextNode(), "release zero, __atomic_operations_lock, nz, .+1");
  if (auto* update = dyn_cast<AtomicRMWInst>(&operation))
    lowerAtomicRMWInst(update);
  else
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&operation));
  for (Instruction& part : make_range(acquire->getIterator(), release->getIterator()))
    if (isa<LoadInst, StoreInst>(part)) mark_as_atomic(part);
}

// To clang 12 a minimum or maximum is a selection, which becomes a branch before instructions are selected.
// Addresses are then computed afresh in each of the blocks that this makes.
void make_selection(MinMaxIntrinsic& extreme) {
  IRBuilder<> builder(&extreme);
  Value* const a = extreme.getLHS();
  Value* const b = extreme.getRHS();
  Value* chosen = builder.CreateSelect(builder.CreateICmp(extreme.getPredicate(), a, b), a, b);
  // LLVM 19 gives many loops a count of max(n, 1) where clang 12 saw that n is not 0. Strength
  // reduction would notice the maximum, and keep the loop's index instead of a counter.
  if (extreme.getIntrinsicID() == Intrinsic::umax && b == ConstantInt::get(b->getType(), 1))
    chosen = builder.CreateFreeze(chosen);
  extreme.replaceAllUsesWith(chosen);
  extreme.eraseFromParent();
}

// In `a[x >> n]`, the shift and the scaling become a shift and a mask. Clang 12 puts those where the source
// shifts, which may be outside a lock that covers the access.
void scale_beside_shift(GetElementPtrInst& address) {
  if (address.getNumIndices() != 1) return;
  auto* shift = dyn_cast<BinaryOperator>(address.getOperand(1));
  if (!shift || shift->getOpcode() != Instruction::LShr || !isa<ConstantInt>(shift->getOperand(1)) ||
      !shift->getType()->isIntegerTy(32) || !shift->hasOneUse() || shift->getParent() != address.getParent())
    return;
  const std::uint64_t size = address.getDataLayout().getTypeAllocSize(address.getSourceElementType());
  if (size < 2 || !isPowerOf2_64(size)) return;
  IRBuilder<> builder(shift->getNextNode());
  address.setOperand(1, builder.CreateShl(shift, Log2_64(size)));
  address.setSourceElementType(builder.getInt8Ty());
  address.setResultElementType(builder.getInt8Ty());
}

void rewrite_for_dpu(Instruction& instruction) {
  const auto is_mram_pointer = [](const Value* value) {
    return value->getType()->isPointerTy() && in_mram(value);
  };
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    make_non_atomic(*load);
    if (in_mram(load->getPointerOperand())) lower_mram_access(*load);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    make_non_atomic(*store);
    if (in_mram(store->getPointerOperand())) lower_mram_access(*store);
  } else if (auto* extreme = dyn_cast<MinMaxIntrinsic>(&instruction)) {
    make_selection(*extreme);
  } else if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    scale_beside_shift(*address);
  } else if (auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
    if (any_of(block->args(), is_mram_pointer))
      lower_mram_access(*block);
    else if (auto* copy = dyn_cast<MemTransferInst>(block))
      copy_by_pairs(*copy);
  }
}

// Unlike LLVM 19, the vendor's compiler gives each local the alignment that its type prefers: at least a
// word, and 8 bytes for a structure. Programs rely on it to cast byte arrays and to fill structures by DMA.
void align_as_vendor_does(AllocaInst& variable) {
  const DataLayout& layout = variable.getDataLayout();
  const Align preferred =
      std::clamp(layout.getPrefTypeAlign(variable.getAllocatedType()), Align(4), layout.getStackAlignment());
  variable.setAlignment(std::max(variable.getAlign(), preferred));
}

// A variable that needs more alignment than the stack has is made larger, and its address is rounded up
// within it.
void align_beyond_stack(AllocaInst& variable) {
  const DataLayout& layout = variable.getDataLayout();
  const Align wanted = variable.getAlign();
  if (!layout.exceedsNaturalStackAlignment(wanted)) return;
  IRBuilder<> builder(&variable);
  Type* index = layout.getIndexType(variable.getType());
  Value* slack = ConstantInt::get(index, wanted.value() - 1);
  Value* bytes =
      builder.CreateMul(builder.CreateZExtOrTrunc(variable.getArraySize(), index),
                        ConstantInt::get(index, layout.getTypeAllocSize(variable.getAllocatedType())));
  Value* room = builder.CreateAlloca(builder.getInt8Ty(), builder.CreateAdd(bytes, slack));
  Value* padding = builder.CreateAnd(builder.CreateNeg(builder.CreatePtrToInt(room, index)), slack);
  for (User* user : make_early_inc_range(variable.users()))
    if (cast<Instruction>(user)->isLifetimeStartOrEnd()) cast<Instruction>(user)->eraseFromParent();
  variable.replaceAllUsesWith(builder.CreatePtrAdd(room, padding));
  variable.eraseFromParent();
}

// Our inline assembly stands for intrinsics of Cerebras' compiler. Its inliner counts an intrinsic as one
// instruction, whereas LLVM would charge inline assembly for each operand too.
void count_as_one_instruction(CallBase& assembly) {
  assembly.addFnAttr(Attribute::get(assembly.getContext(), "call-inline-cost",
                                    std::to_string(InlineConstants::getInstrCost())));
}

// Clang has the debugger read a variable in MRAM from another address space. Our ELF addresses say that
// already.
void describe_by_plain_address(GlobalVariable& variable) {
  SmallVector<DIGlobalVariableExpression*> descriptions;
  variable.getDebugInfo(descriptions);
  for (DIGlobalVariableExpression* description : descriptions)
    description->replaceOperandWith(1, DIExpression::get(variable.getContext(), {}));
}

void describe_builtins(Module& module) {
  if (Function* tasklet = module.getFunction(tasklet_builtin)) {
    tasklet->setDoesNotAccessMemory();
    tasklet->setWillReturn();
    tasklet->setSpeculatable();
  }
  // A transfer stays a barrier to all of memory: programs make its addresses from integers, and round them.
  for (const std::string_view name : {tasklet_builtin, dma_read_builtin, dma_write_builtin})
    if (Function* builtin = module.getFunction(name)) builtin->setDoesNotThrow();
}

}  // namespace

void prepare_for_optimiser(Module& module) {
  const bool on_wafer = module.getTargetTriple() == wse_triple;
  describe_builtins(module);
  list_assignments(module);
  for (GlobalVariable& variable : module.globals())
    if (in_mram(&variable)) describe_by_plain_address(variable);
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallBase>(&instruction);
      if (!call) continue;
      fetch_structure_arguments(*call);
      if (on_wafer && call->isInlineAsm()) count_as_one_instruction(*call);
    }
    for (Instruction& instruction : make_early_inc_range(instructions(function)))
      if (auto* cast = dyn_cast<AddrSpaceCastInst>(&instruction)) make_opaque(*cast);
  }
  if (module.getNamedGlobal("llvm.global_ctors") || module.getNamedGlobal("llvm.global_dtors"))
    module.getContext().diagnose(DiagnosticInfoInlineAsm(
        "a DPU starts at main, so functions marked as constructors or destructors never run", DS_Warning));
}

void prepare_for_selection(Module& module) {
  const bool on_dpu = module.getTargetTriple() == dpu_triple;
  list_block_copies(module);
  label_descriptor_uses(module);
  for (GlobalVariable& variable : module.globals())
    if (in_mram(&variable) && !variable.hasSection() && !variable.isDeclaration())
      variable.setSection(".mram");
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function)))
      if (on_dpu && isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) put_under_lock(instruction);
    SmallVector<MemIntrinsic*> wafer_blocks;
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (auto* variable = dyn_cast<AllocaInst>(&instruction); variable && on_dpu)
        align_as_vendor_does(*variable);
      else if (on_dpu)
        rewrite_for_dpu(instruction);
      else if (auto* block = dyn_cast<MemIntrinsic>(&instruction))
        wafer_blocks.push_back(block);
    }
    for (MemIntrinsic* block : wafer_blocks) expand_wafer_block(*block);
  }
  align_variables_beyond_stack(module);
}

void align_variables_beyond_stack(Module& module) {
  SmallVector<AllocaInst*> variables;
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (auto* variable = dyn_cast<AllocaInst>(&instruction)) variables.push_back(variable);
  for (AllocaInst* variable : variables) align_beyond_stack(*variable);
}

}  // namespace tilevm::codegen
