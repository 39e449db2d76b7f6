#include "tilevm/assembler/codegen/deferred_stores.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "tilevm/assembler/codegen/target.hpp"

namespace tilevm::codegen {
namespace {

using namespace llvm;

constexpr std::string_view assignments_metadata = "tilevm.assignments";

DeferredStores::Line line_of(const DILocation* place) {
  if (place == nullptr) return {};
  return {place->getScope()->getSubprogram(), place->getLine()};
}

bool has_address(const MachineInstr& instruction) {
  return !instruction.isMetaInstruction() && instruction.getOpcode() != Tile::FUSED_JUMP;
}

using InstructionSet = DenseSet<const MachineInstr*>;

// The instructions that can follow one of `starts`, up to and including the next of `stops`.
InstructionSet reached_from(ArrayRef<const MachineInstr*> starts, const InstructionSet& stops) {
  InstructionSet reached;
  DenseSet<const MachineBasicBlock*> entered;
  // Each is a block, and the instruction in it to go on from. That is null at the block's end.
  SmallVector<std::pair<const MachineBasicBlock*, const MachineInstr*>> open;
  for (const MachineInstr* start : starts) open.emplace_back(start->getParent(), start->getNextNode());
  while (!open.empty()) {
    auto [block, next] = open.pop_back_val();
    while (next != nullptr && reached.insert(next).second && !stops.contains(next))
      next = next->getNextNode();
    if (next != nullptr) continue;
    for (const MachineBasicBlock* successor : block->successors())
      if (entered.insert(successor).second)
        open.emplace_back(successor, successor->empty() ? nullptr : &successor->front());
  }
  return reached;
}

}  // namespace

void list_assignments(Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* store = dyn_cast<StoreInst>(&instruction);
      if (!store || !store->isSimple() || !store->getDebugLoc() || function.hasOptNone()) continue;
      if (auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(store->getPointerOperand())))
        module.getOrInsertNamedMetadata(assignments_metadata)
            ->addOperand(
                MDNode::get(module.getContext(), {store->getDebugLoc().get(), ValueAsMetadata::get(global)}));
    }
  }
}

void DeferredStores::begin_module(const Module& module) {
  const NamedMDNode* list = module.getNamedMetadata(assignments_metadata);
  if (list == nullptr) return;
  for (const MDNode* entry : list->operands())
    if (const auto* global = mdconst::dyn_extract_or_null<GlobalVariable>(entry->getOperand(1)))
      assignments_[line_of(cast<DILocation>(entry->getOperand(0)))].insert(global);
}

// A line has been parted from its store if some of its code is in a loop, or a function, that has no store to
// the global from that line. The memory is then in doubt from that code to the next store.
std::vector<DeferredStores::Range> DeferredStores::ranges_in(MachineFunction& function,
                                                             const Provenance& provenance) const {
  MapVector<const GlobalVariable*, SmallVector<const MachineInstr*>> assigning_code;
  DenseMap<const Value*, InstructionSet> stores;
  for (const MachineBasicBlock& block : function) {
    for (const MachineInstr& instruction : make_filter_range(block, has_address)) {
      if (const auto found = assignments_.find(line_of(instruction.getDebugLoc()));
          found != assignments_.end())
        for (const GlobalVariable* global : found->second) assigning_code[global].push_back(&instruction);
      if (!instruction.mayStore()) continue;
      for (const bool is_mram : {false, true})
        stores[provenance.object_of(instruction, [&](const MachineMemOperand& operand) {
          return operand.isStore() && (operand.getAddrSpace() == mram_space) == is_mram;
        })].insert(&instruction);
    }
  }
  if (assigning_code.empty()) return {};

  MachineDominatorTree dominators(function);
  const MachineLoopInfo loops(dominators);
  std::vector<Range> ranges;
  for (auto& [global, code] : assigning_code) {
    const InstructionSet& own_stores = stores[global];
    std::multimap<Line, const MachineInstr*> stores_by_line;
    for (const MachineInstr* store : own_stores) stores_by_line.emplace(line_of(store->getDebugLoc()), store);
    erase_if(code, [&](const MachineInstr* instruction) {
      const MachineLoop* loop = loops.getLoopFor(instruction->getParent());
      return any_of(make_range(stores_by_line.equal_range(line_of(instruction->getDebugLoc()))),
                    [&](const auto& store) { return loop == nullptr || loop->contains(store.second); });
    });
    if (code.empty()) continue;
    const InstructionSet in_doubt = reached_from(code, own_stores);
    bool is_open = false;
    for (MachineBasicBlock& block : function) {
      for (MachineInstr& instruction : make_filter_range(block, has_address)) {
        const bool was_open = std::exchange(is_open, in_doubt.contains(&instruction));
        if (is_open && !was_open) ranges.push_back({global, &instruction});
        if (is_open) ranges.back().last = &instruction;
      }
    }
  }
  return ranges;
}

}  // namespace tilevm::codegen
