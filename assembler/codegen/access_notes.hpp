#pragma once

// Writes the notes of isa/access_notes.hpp. They come from the memory operands that LLVM keeps with each
// machine instruction, so nothing is added to the code that the optimiser sees.

#include <llvm/CodeGen/MachineMemOperand.h>

#include <set>
#include <vector>

#include "tilevm/assembler/codegen/deferred_stores.hpp"
#include "tilevm/isa/access_notes.hpp"

namespace llvm {
class AsmPrinter;
class DILocation;
class MCSymbol;
}  // namespace llvm

namespace tilevm::codegen {

// Atomic accesses become plain ones before instructions are selected. This metadata marks them until then,
// and this flag afterwards.
inline constexpr std::string_view atomic_metadata = "tilevm.atomic";
inline constexpr auto atomic_flag = llvm::MachineMemOperand::MOTargetFlag1;

void mark_as_atomic(llvm::Instruction& access);
llvm::MachineMemOperand::Flags flags_of_marks(const llvm::Instruction& access);

// Remembers in the module where its block copies are. Call it before they become loads and stores.
void list_block_copies(llvm::Module& module);

class AccessNoteWriter {
 public:
  explicit AccessNoteWriter(llvm::AsmPrinter& printer) : printer_(printer) {}

  void begin_module(const llvm::Module& module);
  // Call just before the function is printed. An instruction gets a label if there is something to note.
  void begin_function(llvm::MachineFunction& function);
  void end_function();

 private:
  struct Pending {
    AccessNote note;
    const llvm::MCSymbol* global = nullptr;
    const llvm::MCSymbol* label = nullptr;
    // For a note on a range of instructions, the last of them.
    const llvm::MCSymbol* last = nullptr;
  };

  void add(llvm::MachineInstr& instruction, const Provenance& provenance);
  void add_variable(llvm::MachineInstr& instruction, const llvm::Value* object, std::uint8_t argument = 0);
  const llvm::MCSymbol* label_of(llvm::MachineInstr& instruction);

  llvm::AsmPrinter& printer_;
  std::set<const llvm::MDNode*> block_copies_;
  DeferredStores deferred_stores_;
  std::vector<Pending> notes_;
};

}  // namespace tilevm::codegen
