#pragma once

// Writes the notes of isa/access_notes.hpp. They come from the memory operands that LLVM keeps with each
// machine instruction, so nothing is added to the code that the optimiser sees.

#include <llvm/CodeGen/MachineMemOperand.h>

#include <set>
#include <vector>

#include "tilevm/isa/access_notes.hpp"

namespace llvm {
class AsmPrinter;
class DILocation;
class MCSymbol;
class MachineInstr;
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
  // Call just before the instruction is printed. It gets a label if there is something to note.
  void add(const llvm::MachineInstr& instruction);
  void end_function();

 private:
  struct Pending {
    AccessNote note;
    const llvm::MCSymbol* global = nullptr;
    const llvm::MCSymbol* label = nullptr;
  };

  void add_variable(const llvm::MachineInstr& instruction, bool is_mram);

  llvm::AsmPrinter& printer_;
  std::set<const llvm::MDNode*> block_copies_;
  std::vector<Pending> notes_;
};

}  // namespace tilevm::codegen
