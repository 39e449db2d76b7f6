#pragma once

// Rewrites of the IR before and after the optimiser.

namespace llvm {
class Module;
}

namespace tilevm::codegen {

// Tells the optimiser what the DPU's builtins do, and keeps it from confusing WRAM with MRAM.
void prepare_for_optimiser(llvm::Module& module);

// Rewrites what instruction selection cannot take: accesses to MRAM, and variables aligned beyond the stack.
// It runs after the optimiser, which can then remove accesses to MRAM like any others.
void prepare_for_selection(llvm::Module& module);

// The last of those rewrites alone.
void align_variables_beyond_stack(llvm::Module& module);

}  // namespace tilevm::codegen
