#include "tilevm/assembler/codegen/provenance.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/MachineInstr.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <set>

#include "tilevm/assembler/codegen/abi.hpp"

namespace tilevm::codegen {
namespace {

using namespace llvm;

// The only metadata that inline assembly keeps as a machine instruction.
constexpr const char* label_metadata = "srcloc";

// What the first argument of a wafer's instruction is. A descriptor's record begins with its address, and
// these instructions leave that unchanged.
enum class DescriptorArgument : std::uint8_t { none, record, address };

DescriptorArgument descriptor_argument_of(const User& user) {
  const auto* call = dyn_cast<CallBase>(&user);
  if (!call || !call->isInlineAsm() || call->arg_empty() || !call->getArgOperand(0)->getType()->isPointerTy())
    return DescriptorArgument::none;
  const StringRef text = cast<InlineAsm>(call->getCalledOperand())->getAsmString();
  if (text.find_first_of("\n;") != StringRef::npos) return DescriptorArgument::none;
  for (const char* mnemonic : {"ldsr ", "v.count ", "v.get", "v.put"})
    if (text.starts_with(mnemonic)) return DescriptorArgument::record;
  return text.starts_with("dsr.address ") ? DescriptorArgument::address : DescriptorArgument::none;
}

bool only_reads(const Use& address) {
  const auto* user = dyn_cast<Instruction>(address.getUser());
  if (!user) return false;
  return isa<LoadInst>(user) || user->isLifetimeStartOrEnd() ||
         (isa<MemTransferInst>(user) && address.getOperandNo() == 1) ||
         (descriptor_argument_of(*user) == DescriptorArgument::record && address.getOperandNo() == 0);
}

// Collects where pointers lead. Each `add` returns false once it is clear that there is no single object.
class ObjectSearch {
 public:
  explicit ObjectSearch(const Module& module)
      : layout_(module.getDataLayout()), follows_memory_(module.getTargetTriple() == wse_triple) {}

  // A local whose address has been in a global may belong to another call of the function.
  const Value* object() const {
    return has_passed_global_ && isa_and_nonnull<AllocaInst>(only_) ? nullptr : only_;
  }

  bool add_pointer(const Value& pointer) {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(&pointer, objects, nullptr, /*MaxLookup=*/32);
    return all_of(objects, [&](const Value* object) {
      if (const auto* load = dyn_cast<LoadInst>(object); load && follows_memory_)
        return add_pointer_at(*load->getPointerOperand());
      const Value* earlier = std::exchange(only_, object);
      return earlier == nullptr || earlier == object;
    });
  }

  // Adds every pointer that may ever lie at an address.
  bool add_pointer_at(const Value& address) {
    APInt offset(layout_.getIndexTypeSizeInBits(address.getType()), 0);
    const Value* holder =
        address.stripAndAccumulateConstantOffsets(layout_, offset, /*AllowNonInbounds=*/true);
    if (!visited_.emplace(holder, offset.getSExtValue()).second) return true;
    if (isa<AllocaInst>(holder)) return add_stores(*holder, offset.getSExtValue());
    const auto* global = dyn_cast<GlobalVariable>(holder);
    if (!global || !global->hasDefinitiveInitializer()) return false;
    has_passed_global_ = true;
    const Constant* initial = ConstantFoldLoadFromConst(const_cast<Constant*>(global->getInitializer()),
                                                        address.getType(), offset, layout_);
    if (!initial || (!initial->isNullValue() && !add_pointer(*initial))) return false;
    return global->isConstant() || add_stores(*global, offset.getSExtValue());
  }

 private:
  // Adds what is stored `distance` bytes after an address. Fails if the address goes anywhere unseen.
  bool add_stores(const Value& address, std::int64_t distance) {
    return all_of(address.uses(), [&](const Use& use) {
      if (--uses_left_ < 0) return false;
      if (const auto* step = dyn_cast<GEPOperator>(use.getUser())) {
        APInt offset(layout_.getIndexTypeSizeInBits(step->getType()), 0);
        return step->accumulateConstantOffset(layout_, offset) &&
               add_stores(*step, distance - offset.getSExtValue());
      }
      const auto* store = dyn_cast<StoreInst>(use.getUser());
      if (!store) return only_reads(use);
      const Value& stored = *store->getValueOperand();
      if (&stored == &address) return false;
      const auto size_of = [&](const Value& value) {
        return static_cast<std::int64_t>(layout_.getTypeStoreSize(value.getType()));
      };
      if (distance <= -size_of(address) || distance >= size_of(stored)) return true;
      return distance == 0 && stored.getType()->isPointerTy() && add_pointer(stored);
    });
  }

  const DataLayout& layout_;
  bool follows_memory_;
  const Value* only_ = nullptr;
  bool has_passed_global_ = false;
  // Variables, each with an offset.
  std::set<std::pair<const Value*, std::int64_t>> visited_;
  // Bounds the time of a search, of which there is one for each instruction.
  int uses_left_ = 500;
};

}  // namespace

void label_descriptor_uses(Module& module) {
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (descriptor_argument_of(instruction) != DescriptorArgument::none)
        instruction.setMetadata(label_metadata, MDNode::getDistinct(module.getContext(), {}));
}

Provenance::Provenance(const Function& function) : module_(*function.getParent()) {
  for (const Instruction& instruction : instructions(function))
    if (descriptor_argument_of(instruction) != DescriptorArgument::none)
      descriptor_uses_.emplace(instruction.getMetadata(label_metadata), cast<CallBase>(&instruction));
}

const Value* Provenance::object_of(const MachineInstr& instruction,
                                   function_ref<bool(const MachineMemOperand&)> is_meant) const {
  ObjectSearch search(module_);
  for (const MachineMemOperand* operand : instruction.memoperands())
    if (is_meant(*operand) && (operand->getValue() == nullptr || !search.add_pointer(*operand->getValue())))
      return nullptr;
  return search.object();
}

const Value* Provenance::object_of_descriptor(const MachineInstr& assembly) const {
  ObjectSearch search(module_);
  for (const MachineOperand& label : assembly.operands()) {
    if (!label.isMetadata()) continue;
    for (const auto& [key, call] : make_range(descriptor_uses_.equal_range(label.getMetadata()))) {
      const Value& argument = *call->getArgOperand(0);
      const bool is_record = descriptor_argument_of(*call) == DescriptorArgument::record;
      if (!(is_record ? search.add_pointer_at(argument) : search.add_pointer(argument))) return nullptr;
    }
  }
  return search.object();
}

}  // namespace tilevm::codegen
