// The main pipe: integers, memory and jumps. select.cpp chooses the instructions that have no pattern here.

class MainInst<dag outputs, dag inputs, string text> : Inst<outputs, inputs, text, main_pipe>;

def Label : Operand<OtherVT>;

def any16 : ImmLeaf<i32, [{ return isInt<16>(Imm) || isUInt<16>(Imm); }]>;
def signed16 : ImmLeaf<i32, [{ return isInt<16>(Imm); }]>;
def unsigned12 : ImmLeaf<i32, [{ return isUInt<12>(Imm); }]>;
def low_or_high12 : ImmLeaf<i32, [{ return isUInt<12>(Imm) || (Imm & 0xfffff) == 0; }]>;
def complement12 : ImmLeaf<i32, [{ return isUInt<12>(~Imm); }]>;
def complement : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(~N->getSExtValue(), SDLoc(N), MVT::i32);
}]>;

class Binary<string mnemonic> : MainInst<(outs Main:$d), (ins Main:$a, Main:$b), mnemonic#" $d, $a, $b">;

// An operation in two forms: `rr` has a register for its second source, and `ri` an immediate.
multiclass Forms<string mnemonic> {
  def rr : Binary<mnemonic>;
  def ri : MainInst<(outs Main:$d), (ins Main:$a, i32imm:$b), mnemonic#" $d, $a, $b">;
}
multiclass Alu<string mnemonic, SDNode node, ImmLeaf immediate> : Forms<mnemonic> {
  def : Pat<(i32 (node i32:$a, i32:$b)), (!cast<Inst>(NAME#"rr") $a, $b)>;
  def : Pat<(i32 (node i32:$a, immediate:$b)), (!cast<Inst>(NAME#"ri") $a, imm:$b)>;
}

defm ADD : Alu<"add", add, any16>;
defm MUL : Alu<"mul", mul, signed16>;
defm MIN : Alu<"min", smin, any16>;
defm MAX : Alu<"max", smax, any16>;
defm AND : Alu<"and", and, unsigned12>;
defm SHL : Alu<"shl", shl, unsigned12>;
defm SHR : Alu<"shr", srl, unsigned12>;
defm SHRS : Alu<"shrs", sra, unsigned12>;
defm ANDC : Forms<"andc">;
defm CMPEQ : Forms<"cmpeq">;
defm CMPSLT : Forms<"cmpslt">;
defm CMPULT : Forms<"cmpult">;
foreach name = ["sub", "or", "xor", "xnor", "cmpne", "sort4x16lo"] in
  def !toupper(name) : Binary<name>;
def SUBir : MainInst<(outs Main:$d), (ins i32imm:$a, Main:$b), "sub $d, $a, $b">;

// The assembler wants an immediate's high bits as an unsigned number.
def Bits : Operand<i32> { let PrintMethod = "print_bits"; }
def ORri : MainInst<(outs Main:$d), (ins Main:$a, Bits:$b), "or $d, $a, $b">;

foreach name = ["clz", "popc", "mov"] in
  def !toupper(name) : MainInst<(outs Main:$d), (ins Main:$a), name#" $d, $a">;
def NOP : MainInst<(outs), (ins), "nop">;

let isReMaterializable = true, isAsCheapAsAMove = true, isMoveImm = true in {
  def SETZI : MainInst<(outs Main:$d), (ins unknown:$x), "setzi $d, $x">;
  def SET_NEGATIVE : MainInst<(outs Main:$d), (ins i32imm:$x), "add $d, $$mzero, $x">;
  def SET_HIGH : MainInst<(outs Main:$d), (ins Bits:$x), "or $d, $$mzero, $x">;
}

// Despite its name, this copies when the condition is not zero.
let Constraints = "$d = $otherwise" in
  def MOVZ : MainInst<(outs Main:$d), (ins Main:$condition, Main:$a, Main:$otherwise),
                      "movz $d, $condition, $a">;

def : Pat<(i32 (sub i32:$a, i32:$b)), (SUB $a, $b)>;
def : Pat<(i32 (sub any16:$a, i32:$b)), (SUBir imm:$a, $b)>;
def : Pat<(i32 (or i32:$a, i32:$b)), (OR $a, $b)>;
def : Pat<(i32 (or i32:$a, low_or_high12:$b)), (ORri $a, imm:$b)>;
def : Pat<(i32 (xor i32:$a, i32:$b)), (XOR $a, $b)>;
def : Pat<(i32 (not i32:$a)), (XNOR $a, (i32 MZERO))>;
def : Pat<(i32 (not (xor i32:$a, i32:$b))), (XNOR $a, $b)>;
def : Pat<(i32 (and i32:$a, (not i32:$b))), (ANDCrr $a, $b)>;
def : Pat<(i32 (and i32:$a, complement12:$b)), (ANDCri $a, (complement imm:$b))>;
def : Pat<(i32 (and i32:$a, 0xffff)), (SORT4X16LO $a, (i32 MZERO))>;
def : Pat<(i32 (ctlz i32:$a)), (CLZ $a)>;
def : Pat<(i32 (ctpop i32:$a)), (POPC $a)>;

// Memory. An access has three forms: `o` adds a base, a delta and an offset, `x` adds a base and an index
// that it scales, and `s` steps its pointer afterwards. An offset is in bytes until it is printed.
def Address : Operand<i32> {
  let MIOperandInfo = (ops Main, Main, i32imm);
  let PrintMethod = "print_address";
}

multiclass Load<string mnemonic, RegisterClass file, int bytes> {
  let mayLoad = true, access_bytes = bytes in {
    def o : MainInst<(outs file:$d), (ins Address:$at), mnemonic#" $d, $at">;
    def x : MainInst<(outs file:$d), (ins Main:$base, Main:$index), mnemonic#" $d, $base, $$mzero, $index">;
    let Constraints = "$at = $next" in
      def s : MainInst<(outs file:$d, Main:$next), (ins Main:$at, i32imm:$stride),
                       mnemonic#"step $d, $$mzero, ${at}+=, $stride">;
  }
}

multiclass Store<string mnemonic, RegisterClass file, int bytes, string indexed> {
  let mayStore = true, access_bytes = bytes in {
    def o : MainInst<(outs), (ins file:$value, Address:$at), mnemonic#" $value, $at">;
    def x : MainInst<(outs), (ins file:$value, Main:$base, Main:$index), indexed>;
    let Constraints = "$at = $next" in
      def s : MainInst<(outs Main:$next), (ins file:$value, Main:$at, i32imm:$stride),
                       mnemonic#"step $value, $$mzero, ${at}+=, $stride">;
  }
}

defm LDZ8 : Load<"ldz8", Main, 1>;
defm LDS8 : Load<"lds8", Main, 1>;
defm LDZ16 : Load<"ldz16", Main, 2>;
defm LDS16 : Load<"lds16", Main, 2>;
defm LD32 : Load<"ld32", Main, 4>;
defm LDB16 : Load<"ldb16", Aux, 2>;
defm LD32A : Load<"ld32", Aux, 4>;
defm LD64 : Load<"ld64", AuxPair, 8>;
defm ST32 : Store<"st32", Main, 4, "stm32 $value, $base, $index">;
defm ST32A : Store<"st32", Aux, 4, "st32 $value, $base, $$mzero, $index">;
defm ST64 : Store<"st64", AuxPair, 8, "st64 $value, $base, $$mzero, $index">;

// These spill the operands of inline assembly.
let isPseudo = true, access_bytes = 4 in {
  let mayLoad = true in
    def LOAD_MAIN_PAIR : Inst<(outs MainPair:$d), (ins Address:$at), "", no_pipe>;
  let mayStore = true in
    def STORE_MAIN_PAIR : Inst<(outs), (ins MainPair:$value, Address:$at), "", no_pipe>;
}

// A tile stores only whole words, so a routine of the library merges a narrower value into its word. Each
// routine overwrites few registers. NARROW_STORE becomes the moves into $m0 and $m1 or $a0, and the call.
let mayStore = true in {
  let Uses = [M0, M1], Defs = [M1, M2, M3, M10] in
    def CALL_ST8 : Inst<(outs), (ins), "call $$m10, __st8", no_pipe>;
  let Uses = [M0, M1], Defs = [M0, M2, M3, M10] in
    def CALL_ST16 : Inst<(outs), (ins), "call $$m10, __st16", no_pipe>;
  let Uses = [M0, A0], Defs = [M0, M1, A0, A1, M10] in
    def CALL_ST16F : Inst<(outs), (ins), "call $$m10, __st16f", no_pipe>;
  let usesCustomInserter = true in
    def NARROW_STORE : Inst<(outs), (ins unknown:$value, Main:$at, i32imm:$call), "", no_pipe>;
}

// The address of a stack object. It becomes an addition once the frame is laid out.
let isReMaterializable = true, isAsCheapAsAMove = true in
  def FRAME_ADDRESS : MainInst<(outs Main:$d), (ins unknown:$slot, i32imm:$offset), "add $d, $slot, $offset">;

// These stop the program if $m11 has left the stack. A worker's check always passes on the supervisor, whose
// $mworker_base is 0, so the library serves both.
let hasSideEffects = true, Uses = [M11], Defs = [M6] in {
  def CHECK_WORKER_STACK : Inst<(outs), (ins),
      "setzi $$m6, __worker_stack_max_growth_plus_one\n\tadd $$m6, $$m6, $$m11\n\t"
      "cmpslt $$m6, $$mworker_base, $$m6\n\tbrz $$m6, _stackoverflow", no_pipe>;
  def CHECK_SUPERVISOR_STACK : Inst<(outs), (ins),
      "setzi $$m6, __supervisor_base - __supervisor_stack_max_growth_plus_one\n\t"
      "cmpslt $$m6, $$m6, $$m11\n\tbrz $$m6, _stackoverflow", no_pipe>;
}

// Jumps.
let isTerminator = true, isBranch = true in {
  foreach name = ["brz", "brnz", "brneg", "brpos"] in
    def !toupper(name) : MainInst<(outs), (ins Main:$a, Label:$to), name#" $a, $to">;
  let Constraints = "$count = $next" in
    def BRNZDEC : MainInst<(outs Main:$next), (ins Main:$count, Label:$to), "brnzdec $count, $to">;
  let isBarrier = true in {
    def BRI : MainInst<(outs), (ins Label:$to), "bri $to">;
    let isIndirectBranch = true in
      def BR : MainInst<(outs), (ins Main:$to), "br $to">;
  }
}
def : Pat<(br bb:$to), (BRI bb:$to)>;
def : Pat<(brind i32:$to), (BR $to)>;

// The step of a loop's counter; see counted_loops.cpp. The short form promises that the count fits `rpt`.
let Constraints = "$count = $next" in
  foreach name = ["COUNT_DOWN", "COUNT_DOWN_SHORT"] in
    def "" # name : MainInst<(outs Main:$next), (ins Main:$count), "add $next, $count, -1">;
let hasSideEffects = true in {
  def RPT : MainInst<(outs), (ins Main:$count, i32imm:$last), "rpt $count, $last">;
  def TRAP : Inst<(outs), (ins), "trap 0", no_pipe>;
}
def : Pat<(trap), (TRAP)>;

let isCall = true, Defs = [M10], Uses = [M11] in {
  def CALL : Inst<(outs), (ins unknown:$callee), "call $$m10, $callee", no_pipe>;
  def CALL_POINTER : Inst<(outs), (ins Callee:$callee), "setzi $$m10, . + 8\n\tbr $callee", no_pipe>;
}
let isTerminator = true, isReturn = true, isBarrier = true in {
  def RETURN : MainInst<(outs), (ins), "br $$m10">;
  def EXIT : Inst<(outs), (ins), "exitnz $$m0", no_pipe>;
}

def call_node : SDNode<"IpuISD::CALL", SDTypeProfile<0, -1, [SDTCisVT<0, i32>]>,
                       [SDNPHasChain, SDNPOptInGlue, SDNPOutGlue, SDNPVariadic]>;
def return_node : SDNode<"IpuISD::RETURN", SDTNone, [SDNPHasChain, SDNPOptInGlue, SDNPVariadic]>;
def exit_node : SDNode<"IpuISD::EXIT", SDTNone, [SDNPHasChain, SDNPOptInGlue, SDNPVariadic]>;
def : Pat<(call_node tglobaladdr:$callee), (CALL tglobaladdr:$callee)>;
def : Pat<(call_node texternalsym:$callee), (CALL texternalsym:$callee)>;
def : Pat<(call_node i32:$callee), (CALL_POINTER $callee)>;
def : Pat<(return_node), (RETURN)>;
def : Pat<(exit_node), (EXIT)>;

// These bracket a call, and give the size of its arguments on the stack. frame.cpp removes them.
let Defs = [M11], Uses = [M11], isPseudo = true, hasSideEffects = true in
  foreach name = ["CALL_SETUP", "CALL_DONE"] in
    def "" # name : Inst<(outs), (ins i32imm:$bytes, i32imm:$unused), "", no_pipe>;
def callseq_start : SDNode<"ISD::CALLSEQ_START", SDCallSeqStart<[SDTCisVT<0, i32>, SDTCisVT<1, i32>]>,
                           [SDNPHasChain, SDNPOutGlue]>;
def callseq_end : SDNode<"ISD::CALLSEQ_END", SDCallSeqEnd<[SDTCisVT<0, i32>, SDTCisVT<1, i32>]>,
                         [SDNPHasChain, SDNPOptInGlue, SDNPOutGlue]>;
def : Pat<(callseq_start timm:$bytes, timm:$unused), (CALL_SETUP timm:$bytes, timm:$unused)>;
def : Pat<(callseq_end timm:$bytes, timm:$unused), (CALL_DONE timm:$bytes, timm:$unused)>;
