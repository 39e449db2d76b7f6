// The instructions that the DPU and the WSE spell alike.

def IsDpu : Predicate<"is_dpu()">;
def IsWse : Predicate<"!is_dpu()">;

// Which conditions a DPU instruction can test for a jump of its own. `Fuses` in target.hpp explains the
// values.
defvar fuses_nothing = 0;
defvar fuses_source = 1;
defvar fuses_zero = 2;
defvar fuses_sign = 3;

class Inst<dag outputs, dag inputs, string text, int fuses = fuses_nothing> : Instruction {
  let Namespace = "Tile";
  let OutOperandList = outputs;
  let InOperandList = inputs;
  let AsmString = text;
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;
  let TSFlags{1-0} = fuses;
}

def Label : Operand<OtherVT>;
def Condition : Operand<i32> { let PrintMethod = "print_condition"; }
def Address : Operand<iPTR> {
  let MIOperandInfo = (ops Source, i32imm);
  let PrintMethod = "print_address";
}

// select.cpp has the functions that these patterns name. The last argument is a priority, which makes a form
// with an immediate win over one with a register.
def address : ComplexPattern<iPTR, 2, "select_address">;
def constant32 : ComplexPattern<i32, 1, "select_constant", [], [], 20>;
def constant16 : ComplexPattern<i16, 1, "select_constant", [], [], 20>;
// Any value, read from `id` or one of its multiples where it can be.
def source : ComplexPattern<i32, 1, "select_source", [], [], 0>;
// The WSE's shifts take their count modulo 32, so a mask in front of it can go.
def count16 : ComplexPattern<i16, 1, "select_shift_count", [], [], 0>;

class Unary<string mnemonic, int fuses = fuses_nothing>
    : Inst<(outs Word:$rd), (ins Source:$ra), mnemonic#" $rd, $ra", fuses>;
class Binary<string mnemonic, int fuses = fuses_nothing>
    : Inst<(outs Word:$rd), (ins Source:$ra, Word:$rb), mnemonic#" $rd, $ra, $rb", fuses>;

// An operation in two forms: `rr` has a register for its second source, and `ri` an immediate.
multiclass Alu<string mnemonic, int fuses = fuses_sign> {
  def rr : Binary<mnemonic, fuses>;
  def ri : Inst<(outs Word:$rd), (ins Source:$ra, unknown:$x), mnemonic#" $rd, $ra, $x", fuses>;
}

multiclass Alu32<SDPatternOperator node, string name> {
  def : Pat<(i32 (node source:$a, i32:$b)), (!cast<Inst>(name#"rr") source:$a, $b)>;
  def : Pat<(i32 (node source:$a, constant32:$b)), (!cast<Inst>(name#"ri") source:$a, constant32:$b)>;
}

let isReMaterializable = true, isAsCheapAsAMove = true, isMoveImm = true in
  def MOVEi : Inst<(outs Word:$rd), (ins unknown:$x), "move $rd, $x", fuses_sign>;
let isReMaterializable = true, isAsCheapAsAMove = true in
  def MOVEr : Unary<"move", fuses_sign>;

let Defs = [CARRY] in {
  defm ADD : Alu<"add">;
  defm SUB : Alu<"sub">;
}
defm AND : Alu<"and">;
defm OR : Alu<"or">;
defm XOR : Alu<"xor">;
defm LSL : Alu<"lsl">;
defm LSR : Alu<"lsr">;
defm ASR : Alu<"asr">;
def CLZ : Unary<"clz", fuses_zero>;
def EXTSB : Unary<"extsb", fuses_sign>;
def EXTSH : Unary<"extsh", fuses_sign>;

defm : Alu32<add, "ADD">;
defm : Alu32<sub, "SUB">;
defm : Alu32<and, "AND">;
defm : Alu32<or, "OR">;
defm : Alu32<xor, "XOR">;
def : Pat<(i32 (ctlz i32:$a)), (CLZ $a)>;
def : Pat<(i32 (sext_inreg i32:$a, i8)), (EXTSB $a)>;
def : Pat<(i32 (sext_inreg i32:$a, i16)), (EXTSH $a)>;

// The address of a stack object. It becomes an addition once the frame is laid out.
let Defs = [CARRY], isAsCheapAsAMove = true in
  def FRAME_ADDRESS : Inst<(outs Word:$rd), (ins Address:$at), "add $rd, $at">;

let mayLoad = true in
  foreach name = ["lbu", "lbs", "lhu", "lhs", "lw"] in
    def !toupper(name) : Inst<(outs Word:$rd), (ins Address:$at), name#" $rd, $at">;
let mayStore = true in
  foreach name = ["sb", "sh", "sw"] in
    def !toupper(name) : Inst<(outs), (ins Address:$at, Word:$rb), name#" $at, $rb">;

class LoadPattern<ValueType type, PatFrag node, Inst load>
    : Pat<(type (node address:$at)), (load address:$at)>;
class StorePattern<ValueType type, PatFrag node, Inst store>
    : Pat<(node type:$value, address:$at), (store address:$at, $value)>;

foreach type = [i16, i32] in {
  def : LoadPattern<type, extloadi8, LBU>;
  def : LoadPattern<type, zextloadi8, LBU>;
  def : LoadPattern<type, sextloadi8, LBS>;
  def : StorePattern<type, truncstorei8, SB>;
}
def : LoadPattern<i32, extloadi16, LHU>;
def : LoadPattern<i32, zextloadi16, LHU>;
def : LoadPattern<i32, sextloadi16, LHS>;
def : LoadPattern<i32, load, LW>;
def : StorePattern<i32, truncstorei16, SH>;
def : StorePattern<i32, store, SW>;

// Every conditional branch begins with its condition and ends with its target. select.cpp builds them.
let isTerminator = true, isBranch = true in {
  let Defs = [CARRY] in {
    def BRANCHrr : Inst<(outs), (ins Condition:$cc, Source:$ra, Word:$rb, Label:$to), "j$cc $ra, $rb, $to">;
    def BRANCHri : Inst<(outs), (ins Condition:$cc, Source:$ra, unknown:$x, Label:$to), "j$cc $ra, $x, $to">;
  }
  let isBarrier = true in {
    def JUMP : Inst<(outs), (ins Label:$to), "jump $to">;
    let isIndirectBranch = true in
      def JUMPr : Inst<(outs), (ins Word:$ra), "jump $ra">;
  }
}
def : Pat<(br bb:$to), (JUMP bb:$to)>;
foreach type = [i16, i32] in
  def : Pat<(brind type:$to), (JUMPr $to)>;

// A call of a block function has memory operands, which LLVM allows only on what may load and store.
let isCall = true, mayLoad = true, mayStore = true, Defs = [R23, CARRY], Uses = [R22] in {
  def CALLi : Inst<(outs), (ins unknown:$callee), "call r23, $callee">;
  def CALLr : Inst<(outs), (ins Word:$callee), "call r23, $callee">;
}
let isTerminator = true, isReturn = true, isBarrier = true in
  def RETURN : Inst<(outs), (ins), "jump r23">;

def call_node : SDNode<"TileISD::CALL", SDTypeProfile<0, -1, [SDTCisInt<0>]>,
                       [SDNPHasChain, SDNPOptInGlue, SDNPOutGlue, SDNPVariadic, SDNPMayLoad, SDNPMayStore]>;
def return_node : SDNode<"TileISD::RETURN", SDTNone, [SDNPHasChain, SDNPOptInGlue, SDNPVariadic]>;
def : Pat<(call_node constant32:$callee), (CALLi constant32:$callee)>;
def : Pat<(call_node constant16:$callee), (CALLi constant16:$callee)>;
foreach type = [i16, i32] in
  def : Pat<(call_node type:$callee), (CALLr $callee)>;
def : Pat<(return_node), (RETURN)>;

// These bracket a call, and give the size of its arguments on the stack. frame.cpp removes them.
let Defs = [R22, CARRY], Uses = [R22], isPseudo = true, hasSideEffects = true in {
  def CALL_SETUP : Inst<(outs), (ins unknown:$bytes, unknown:$unused), "">;
  def CALL_DONE : Inst<(outs), (ins unknown:$bytes, unknown:$unused), "">;
}
def callseq_start : SDNode<"ISD::CALLSEQ_START", SDCallSeqStart<[SDTCisPtrTy<0>, SDTCisPtrTy<1>]>,
                           [SDNPHasChain, SDNPOutGlue]>;
def callseq_end : SDNode<"ISD::CALLSEQ_END", SDCallSeqEnd<[SDTCisPtrTy<0>, SDTCisPtrTy<1>]>,
                         [SDNPHasChain, SDNPOptInGlue, SDNPOutGlue]>;
def : Pat<(callseq_start timm:$bytes, timm:$unused), (CALL_SETUP timm:$bytes, timm:$unused)>;
def : Pat<(callseq_end timm:$bytes, timm:$unused), (CALL_DONE timm:$bytes, timm:$unused)>;
