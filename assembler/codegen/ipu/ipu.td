// The LLVM target for a tile of the IPU.

include "llvm/Target/Target.td"

include "registers.td"

// The values of `Pipe` in target.hpp.
defvar no_pipe = 0;
defvar main_pipe = 1;
defvar aux_pipe = 2;

class Inst<dag outputs, dag inputs, string text, int pipe> : Instruction {
  let Namespace = "Ipu";
  let OutOperandList = outputs;
  let InOperandList = inputs;
  let AsmString = text;
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;
  // How many bytes a load or a store moves.
  bits<4> access_bytes = 0;
  let TSFlags{1-0} = pipe;
  let TSFlags{5-2} = access_bytes;
}

include "main_pipe.td"
include "aux_pipe.td"

def IpuInstrInfo : InstrInfo;
def Ipu : Target { let InstructionSet = IpuInstrInfo; }
