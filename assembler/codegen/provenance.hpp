#pragma once

// Finds the one variable into which an instruction's pointers lead.
//
// A wafer's program is compiled as a whole. So there a pointer is also followed through a variable that holds
// it, if every value that the program puts there can be seen. That is how a DSD's array is found, wherever
// the DSD has been moved to since.

#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>

namespace llvm {
class CallBase;
class Function;
class MDNode;
class MachineInstr;
class MachineMemOperand;
class Module;
class Value;
}  // namespace llvm

namespace tilevm::codegen {

// Labels the inline assembly that takes a DSD or its address, so that Provenance knows it again among the
// machine instructions.
void label_descriptor_uses(llvm::Module& module);

class Provenance {
 public:
  explicit Provenance(const llvm::Function& function);

  // These return null unless there is exactly one object. An instruction has several like memory operands if
  // it stands for like instructions on several paths.
  const llvm::Value* object_of(const llvm::MachineInstr& instruction,
                               llvm::function_ref<bool(const llvm::MachineMemOperand&)> is_meant) const;
  const llvm::Value* object_of_descriptor(const llvm::MachineInstr& assembly) const;

 private:
  const llvm::Module& module_;
  // By label.
  std::multimap<const llvm::MDNode*, const llvm::CallBase*> descriptor_uses_;
};

}  // namespace tilevm::codegen
