#pragma once

// Keeps the locations of variables true. Where one cannot be, the variable is described as optimised out.

#include <llvm/CodeGen/Register.h>

namespace llvm {

class FunctionPass;
class MachineBasicBlock;
class MachineFunction;
class MachineInstr;
class PassBuilder;
class PassInstrumentationCallbacks;

// Turns on LLVM's more exact ways of following variables, and guards them from the optimiser's passes that
// change a value.
void register_debug_value_passes(PassBuilder& builder, PassInstrumentationCallbacks& callbacks);

// Mends the expressions by which LLVM recomputes a variable whose own instruction it has removed.
FunctionPass* make_debug_expressions_pass();

// Call after instruction selection. LLVM takes the high word of a 64-bit argument on the stack to be above
// the low one, and it is below.
void mend_stack_arguments(MachineFunction& function);

// Call before `moved` goes down its block to stand before `destination`. The variables in its `result` are
// not there until it has run.
void delay_debug_values(MachineInstr& moved, Register result, MachineInstr& destination);

// Call last. What LLVM takes for one instruction may be several, which write a register before their end.
void forget_debug_values_in_sequences(MachineBasicBlock& block);

// Call last. When a move overwrites a variable's register, LLVM 19 gives the variable another place that
// holds the same value. It does so even if the variable had already left that register.
void forget_false_recoveries(MachineBasicBlock& block);

// Call when a block no longer writes a register that no instruction after it reads.
void forget_debug_values_after(MachineBasicBlock& block, Register unwritten);

}  // namespace llvm
