#pragma once

// Keeps the locations of variables true. Where one cannot be, the variable is described as optimised out.

#include <llvm/CodeGen/Register.h>

namespace llvm {

class FunctionPass;
class MachineBasicBlock;
class MachineInstr;

// Mends the expressions by which LLVM recomputes a variable whose own instruction it has removed.
FunctionPass* make_debug_expressions_pass();

// Call before `moved` goes down its block to stand before `destination`. The variables in its `result` are
// not there until it has run.
void delay_debug_values(MachineInstr& moved, Register result, MachineInstr& destination);

// Call when a block no longer writes a register that no instruction after it reads.
void forget_debug_values_after(MachineBasicBlock& block, Register unwritten);

}  // namespace llvm
