#include "tilevm/assembler/codegen/mram.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/assembler/codegen/access_notes.hpp"

namespace tilevm::codegen {
namespace {

using namespace llvm;

// The fewest bytes that a DMA transfer moves. A transfer rounds its addresses down to a multiple of this.
constexpr unsigned granule = 8;

AllocaInst* temporary(Instruction& user, Type* type) {
  BasicBlock& entry = user.getFunction()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

// Replaces one instruction that touches MRAM. In the names of the library's copies, the suffix gives the
// destination and then the source: m for MRAM, and w for WRAM.
class MramAccess : IRBuilder<> {
 public:
  explicit MramAccess(Instruction& access) : IRBuilder(&access), module_(*access.getModule()) {
    CollectMetadataToCopy(&access, {access.getContext().getMDKindID(atomic_metadata)});
  }

  void replace(LoadInst& load) {
    Value* address = load.getPointerOperand();
    Value* copy = nullptr;
    if (within_granule(load.getType(), load.getAlign())) {
      Value* buffer = tasklet_buffer();
      transfer(dma_read_builtin, buffer, address);
      copy = place_in(buffer, address, load.getAlign());
    } else {
      copy = temporary(load, load.getType());
      call("__memcpy_wm", {copy, address, getInt32(size_of(load.getType()))});
    }
    load.replaceAllUsesWith(CreateLoad(load.getType(), copy, true));
    load.eraseFromParent();
  }

  void replace(StoreInst& store) {
    Value* address = store.getPointerOperand();
    Value* value = store.getValueOperand();
    if (within_granule(value->getType(), store.getAlign())) {
      Value* buffer = tasklet_buffer();
      if (size_of(value->getType()) < granule) transfer(dma_read_builtin, buffer, address);
      CreateStore(value, place_in(buffer, address, store.getAlign()), true);
      transfer(dma_write_builtin, buffer, address);
    } else {
      Value* copy = temporary(store, value->getType());
      CreateStore(value, copy);
      call("__memcpy_mw", {address, copy, getInt32(size_of(value->getType()))});
    }
    store.eraseFromParent();
  }

  void replace(MemIntrinsic& block) {
    Value* bytes = CreateZExtOrTrunc(block.getLength(), getInt32Ty());
    Value* to = block.getRawDest();
    if (auto* fill = dyn_cast<MemSetInst>(&block)) {
      call("__memset_mram", {to, CreateZExt(fill->getValue(), getInt32Ty()), bytes});
    } else {
      Value* from = cast<MemTransferInst>(block).getRawSource();
      StringRef name = isa<MemMoveInst>(block) ? "__memmove_mm" : "__memcpy_mm";
      if (in_mram(to) != in_mram(from)) name = in_mram(to) ? "__memcpy_mw" : "__memcpy_wm";
      call(name, {to, from, bytes});
    }
    block.eraseFromParent();
  }

 private:
  unsigned size_of(Type* type) const { return module_.getDataLayout().getTypeStoreSize(type); }

  bool within_granule(Type* type, Align alignment) const {
    return size_of(type) <= std::min<std::uint64_t>(alignment.value(), granule);
  }

  Value* call(StringRef name, ArrayRef<Value*> arguments, Type* result = nullptr) {
    SmallVector<Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    return CreateCall(
        module_.getOrInsertFunction(name, FunctionType::get(result ? result : getVoidTy(), types, false)),
        arguments);
  }

  void transfer(StringRef builtin, Value* wram, Value* mram) {
    call(builtin, {wram, mram, getInt32(granule)});
  }

  Value* tasklet_buffer() {
    Value* buffers = module_.getOrInsertGlobal("__sw_cache_buffer", ArrayType::get(getInt64Ty(), 0));
    return CreateGEP(getInt64Ty(), buffers, call(tasklet_builtin, {}, getInt32Ty()));
  }

  // Where the MRAM address's byte lies in a buffer that holds its granule.
  Value* place_in(Value* buffer, Value* address, Align alignment) {
    if (alignment >= granule) return buffer;
    return CreatePtrAdd(buffer, CreateAnd(CreatePtrToInt(address, getInt32Ty()), granule - 1));
  }

  Module& module_;
};

}  // namespace

bool in_mram(const Value* pointer) { return pointer->getType()->getPointerAddressSpace() == mram_space; }

void fetch_structure_arguments(CallBase& call) {
  for (Use& argument : call.args()) {
    auto* cast = dyn_cast<AddrSpaceCastOperator>(argument.get());
    Type* type = call.getParamByValType(argument.getOperandNo());
    if (!cast || !type) continue;
    AllocaInst* copy = temporary(call, type);
    copy->setAlignment(std::max(copy->getAlign(), call.getParamAlign(argument.getOperandNo()).valueOrOne()));
    IRBuilder<>(&call).CreateMemCpy(copy, copy->getAlign(), cast->getPointerOperand(), {},
                                    call.getDataLayout().getTypeAllocSize(type));
    argument.set(copy);
  }
}

void make_opaque(AddrSpaceCastInst& cast) {
  IRBuilder<> builder(&cast);
  Value* number = builder.CreatePtrToInt(cast.getPointerOperand(), builder.getInt32Ty());
  cast.replaceAllUsesWith(builder.CreateIntToPtr(number, cast.getType()));
  cast.eraseFromParent();
}

void lower_mram_access(LoadInst& load) { MramAccess(load).replace(load); }
void lower_mram_access(StoreInst& store) { MramAccess(store).replace(store); }
void lower_mram_access(MemIntrinsic& block) { MramAccess(block).replace(block); }

}  // namespace tilevm::codegen
