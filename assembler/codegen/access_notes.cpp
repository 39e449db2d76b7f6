#include "tilevm/assembler/codegen/access_notes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCStreamer.h>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/assembler/codegen/target.hpp"
#include "tilevm/isa/dpu/chip.hpp"

namespace tilevm::codegen {
namespace {

using namespace llvm;

constexpr std::string_view block_copies_metadata = "tilevm.block_copies";

// The one object into which all of an instruction's pointers to a memory lead, or null. An instruction has
// several pointers if it stands for like instructions on several paths.
const Value* only_object_of(const MachineInstr& instruction, bool is_mram) {
  const Value* only = nullptr;
  for (const MachineMemOperand* operand : instruction.memoperands()) {
    if ((operand->getAddrSpace() == mram_space) != is_mram) continue;
    if (operand->getValue() == nullptr) return nullptr;
    SmallVector<const Value*> objects;
    getUnderlyingObjects(operand->getValue(), objects, nullptr, /*MaxLookup=*/32);
    for (const Value* object : objects)
      if (const Value* earlier = std::exchange(only, object); earlier != nullptr && earlier != object)
        return nullptr;
  }
  return only;
}

std::optional<int> frame_slot_of(const MachineFrameInfo& frame, const Value* object) {
  for (int slot = 0; slot < frame.getObjectIndexEnd(); ++slot)
    if (frame.getObjectAllocation(slot) == object && !frame.isDeadObjectIndex(slot) &&
        !frame.isVariableSizedObjectIndex(slot))
      return slot;
  return std::nullopt;
}

}  // namespace

void mark_as_atomic(Instruction& access) {
  access.setMetadata(atomic_metadata, MDNode::get(access.getContext(), {}));
}

MachineMemOperand::Flags flags_of_marks(const Instruction& access) {
  return access.hasMetadata(atomic_metadata) ? atomic_flag : MachineMemOperand::MONone;
}

// The loads and stores that replace a copy keep its place in the source, and nothing else of it.
void list_block_copies(Module& module) {
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (isa<MemTransferInst>(instruction) && instruction.getDebugLoc())
        module.getOrInsertNamedMetadata(block_copies_metadata)->addOperand(instruction.getDebugLoc().get());
}

void AccessNoteWriter::begin_module(const Module& module) {
  if (const NamedMDNode* places = module.getNamedMetadata(block_copies_metadata))
    block_copies_.insert(places->op_begin(), places->op_end());
}

void AccessNoteWriter::add_variable(const MachineInstr& instruction, bool is_mram) {
  const Value* object = only_object_of(instruction, is_mram);
  if (object == nullptr) return;
  const MachineFunction& function = *instruction.getMF();
  AccessNote note{.space = is_mram ? dpu::mram_space : Space{0}};
  if (const auto* global = dyn_cast<GlobalVariable>(object)) {
    // The linker's own symbols, such as a heap's, mark a place and not an object.
    if (global->isDeclaration() && global->getName().starts_with("__")) return;
    if (global->hasExactDefinition())
      note.size = function.getDataLayout().getTypeAllocSize(global->getValueType());
    notes_.push_back({note, printer_.getSymbol(global)});
  } else if (const std::optional<int> slot = frame_slot_of(function.getFrameInfo(), object)) {
    const TargetSubtargetInfo& target = function.getSubtarget();
    Register base;
    note.kind = AccessNote::Kind::in_local;
    note.place = target.getFrameLowering()->getFrameIndexReference(function, *slot, base).getFixed();
    note.frame_register = target.getRegisterInfo()->getDwarfRegNum(base, false);
    note.size = function.getFrameInfo().getObjectSize(*slot);
    notes_.push_back({note});
  }
}

void AccessNoteWriter::add(const MachineInstr& instruction) {
  using enum AccessNote::Kind;
  const std::size_t first = notes_.size();
  for (const bool is_mram : {false, true}) add_variable(instruction, is_mram);
  const auto is_atomic = [](const MachineMemOperand* operand) {
    return (operand->getFlags() & atomic_flag) != 0;
  };
  if (any_of(instruction.memoperands(), is_atomic)) notes_.push_back({{.kind = atomic}});
  if (instruction.mayStore() && block_copies_.contains(instruction.getDebugLoc().get()))
    notes_.push_back({{.kind = block_copy}});
  // calls.cpp sets this flag, which otherwise only a branch can have.
  if (instruction.getOpcode() == Tile::LSR_ADD && instruction.getFlag(MachineInstr::Unpredictable))
    notes_.push_back({{.kind = dma_size}});
  if (notes_.size() == first) return;
  MCSymbol* label = printer_.OutContext.createTempSymbol("access");
  printer_.OutStreamer->emitLabel(label);
  for (Pending& pending : drop_begin(notes_, first)) pending.label = label;
}

void AccessNoteWriter::end_function() {
  if (notes_.empty()) return;
  MCStreamer& out = *printer_.OutStreamer;
  out.pushSection();
  out.switchSection(printer_.OutContext.getELFSection(access_notes_section, ELF::SHT_PROGBITS, 0));
  for (const auto& [note, global, label] : std::exchange(notes_, {})) {
    out.emitSymbolValue(label, 4);
    out.emitInt32(static_cast<unsigned>(note.kind) | note.space << 8 | note.frame_register << 16);
    global != nullptr ? out.emitSymbolValue(global, 4) : out.emitInt32(note.place);
    out.emitInt32(note.size);
  }
  out.popSection();
}

}  // namespace tilevm::codegen
