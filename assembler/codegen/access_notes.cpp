#include "tilevm/assembler/codegen/access_notes.hpp"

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
#include "tilevm/assembler/codegen/mram.hpp"
#include "tilevm/assembler/codegen/target.hpp"
#include "tilevm/isa/dpu/chip.hpp"

namespace tilevm::codegen {
namespace {

using namespace llvm;

constexpr std::string_view block_copies_metadata = "tilevm.block_copies";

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
  deferred_stores_.begin_module(module);
}

const MCSymbol* AccessNoteWriter::label_of(MachineInstr& instruction) {
  if (instruction.getPreInstrSymbol() == nullptr)
    instruction.setPreInstrSymbol(*instruction.getMF(), printer_.OutContext.createTempSymbol("access"));
  return instruction.getPreInstrSymbol();
}

void AccessNoteWriter::add_variable(MachineInstr& instruction, const Value* object, std::uint8_t argument) {
  if (object == nullptr) return;
  const MachineFunction& function = *instruction.getMF();
  AccessNote note{.space = in_mram(object) ? dpu::mram_space : Space{0}, .argument = argument};
  if (const auto* global = dyn_cast<GlobalVariable>(object)) {
    // The linker's own symbols, such as a heap's, mark a place and not an object.
    if (global->isDeclaration() && global->getName().starts_with("__")) return;
    if (global->hasExactDefinition())
      note.size = function.getDataLayout().getTypeAllocSize(global->getValueType());
    notes_.push_back({note, printer_.getSymbol(global), label_of(instruction)});
  } else if (const std::optional<int> slot = frame_slot_of(function.getFrameInfo(), object)) {
    const TargetSubtargetInfo& target = function.getSubtarget();
    Register base;
    note.kind = AccessNote::Kind::in_local;
    note.place = target.getFrameLowering()->getFrameIndexReference(function, *slot, base).getFixed();
    note.frame_register = target.getRegisterInfo()->getDwarfRegNum(base, false);
    note.size = function.getFrameInfo().getObjectSize(*slot);
    notes_.push_back({note, nullptr, label_of(instruction)});
  }
}

void AccessNoteWriter::add(MachineInstr& instruction, const Provenance& provenance) {
  using enum AccessNote::Kind;
  if (instruction.isInlineAsm())
    return add_variable(instruction, provenance.object_of_descriptor(instruction));
  if (instruction.isCall()) {
    add_variable(instruction, provenance.object_of(instruction, std::mem_fn(&MachineMemOperand::isStore)), 1);
    add_variable(instruction, provenance.object_of(instruction, std::mem_fn(&MachineMemOperand::isLoad)), 2);
    return;
  }
  for (const bool is_mram : {false, true})
    add_variable(instruction, provenance.object_of(instruction, [&](const MachineMemOperand& operand) {
      return (operand.getAddrSpace() == mram_space) == is_mram;
    }));
  const auto add_kind = [&](AccessNote::Kind kind) {
    notes_.push_back({{.kind = kind}, nullptr, label_of(instruction)});
  };
  const auto is_atomic = [](const MachineMemOperand* operand) {
    return (operand->getFlags() & atomic_flag) != 0;
  };
  if (any_of(instruction.memoperands(), is_atomic)) add_kind(atomic);
  if (instruction.mayStore() && block_copies_.contains(instruction.getDebugLoc().get())) add_kind(block_copy);
  // calls.cpp sets this flag, which otherwise only a branch can have.
  if (instruction.getOpcode() == Tile::LSR_ADD && instruction.getFlag(MachineInstr::Unpredictable))
    add_kind(dma_size);
}

void AccessNoteWriter::begin_function(MachineFunction& function) {
  const Provenance provenance(function.getFunction());
  for (MachineBasicBlock& block : function)
    for (MachineInstr& instruction : block) add(instruction, provenance);
  for (const auto& [global, first, last] : deferred_stores_.ranges_in(function, provenance))
    notes_.push_back({{.kind = AccessNote::Kind::deferred_store},
                      printer_.getSymbol(global),
                      label_of(*first),
                      label_of(*last)});
}

void AccessNoteWriter::end_function() {
  if (notes_.empty()) return;
  MCStreamer& out = *printer_.OutStreamer;
  out.pushSection();
  out.switchSection(printer_.OutContext.getELFSection(access_notes_section, ELF::SHT_PROGBITS, 0));
  for (const auto& [note, global, label, last] : std::exchange(notes_, {})) {
    out.emitSymbolValue(label, 4);
    out.emitInt32(static_cast<unsigned>(note.kind) | note.space << 8 | note.frame_register << 16 |
                  note.argument << 24);
    global != nullptr ? out.emitSymbolValue(global, 4) : out.emitInt32(note.place);
    last != nullptr ? out.emitAbsoluteSymbolDiff(last, label, 4) : out.emitInt32(note.size);
  }
  out.popSection();
}

}  // namespace tilevm::codegen
