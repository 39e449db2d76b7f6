#pragma once

// Finds the code in which a global's memory may lag behind the source, for the debugger. The optimiser keeps
// a global in a register during a loop, and drops a store that a later one overwrites. DWARF gives a global
// one location for the whole run, and so cannot say that.

#include <llvm/ADT/SetVector.h>

#include <map>
#include <vector>

#include "tilevm/assembler/codegen/provenance.hpp"

namespace llvm {
class DISubprogram;
class GlobalVariable;
class MachineFunction;
}  // namespace llvm

namespace tilevm::codegen {

// Remembers in the module which lines assign to which globals. Call it before the optimiser.
void list_assignments(llvm::Module& module);

class DeferredStores {
 public:
  // Consecutive instructions, before each of which the global's memory may be out of date.
  struct Range {
    const llvm::GlobalVariable* global = nullptr;
    llvm::MachineInstr* first = nullptr;
    llvm::MachineInstr* last = nullptr;
  };

  // A line's function and number. Each instance of a CSL module has functions of its own.
  using Line = std::pair<const llvm::DISubprogram*, unsigned>;

  void begin_module(const llvm::Module& module);
  std::vector<Range> ranges_in(llvm::MachineFunction& function, const Provenance& provenance) const;

 private:
  // The globals that each line assigns to.
  std::map<Line, llvm::SetVector<const llvm::GlobalVariable*>> assignments_;
};

}  // namespace tilevm::codegen
