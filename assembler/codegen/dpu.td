// The DPU's own instructions.

// Turns a constant into an immediate operand, extending the sign of its low `width` bits.
class SignExtended<int width> : SDNodeXForm<imm,
    "return CurDAG->getTargetConstant(SignExtend64<"#width#">(N->getZExtValue()), SDLoc(N), MVT::i32);">;
def SignedByte : SignExtended<8>;
def SignedHalf : SignExtended<16>;
def Target32 : SignExtended<32>;

def shift_amount : ImmLeaf<i32, [{ return isUInt<5>(Imm); }]>;
def signed16 : ImmLeaf<i32, [{ return isInt<16>(Imm); }]>;
// Storing an immediate leaves room for only a short offset.
def near_address : ComplexPattern<iPTR, 2, "select_near_address">;

// Like `source`, and the constants 1 and -1 are read from their registers.
def shifted : ComplexPattern<i32, 1, "select_shifted", [], [], 0>;

// An `or` of values that have no bits in common is an addition.
def disjoint_or : PatFrag<(ops node:$a, node:$b), (or node:$a, node:$b), [{ return CurDAG->isADDLike(SDValue(N, 0)); }]>;
def add_like : PatFrags<(ops node:$a, node:$b), [(add node:$a, node:$b), (disjoint_or node:$a, node:$b)]>;

foreach name = ["AND_HALF", "OR_HALF", "XOR_HALF", "MUL_UL_UL", "MUL_SL_UL", "MUL_SL_SL"] in
  def name#_node : SDNode<"TileISD::"#name, SDTIntBinOp>;

let Defs = [CARRY] in {
  def SUBir : Inst<(outs Word:$rd), (ins unknown:$x, Source:$ra), "sub $rd, $x, $ra", fuses_sign>;
  let Uses = [CARRY] in {
    defm ADDC : Alu<"addc">;
    defm SUBC : Alu<"subc">;
    def SUBCir : Inst<(outs Word:$rd), (ins unknown:$x, Source:$ra), "subc $rd, $x, $ra", fuses_sign>;
  }
}
defm ROL : Alu<"rol">;
defm ROR : Alu<"ror">;
foreach name = ["nand", "nor", "nxor", "andn", "orn"] in
  def !toupper(name) : Binary<name, fuses_sign>;
def CAO : Unary<"cao", fuses_zero>;
def CLO : Unary<"clo", fuses_zero>;
def EXTUB : Unary<"extub", fuses_sign>;
def EXTUH : Unary<"extuh", fuses_sign>;
foreach name = ["lsl_add", "lsl_sub", "lsr_add", "rol_add"] in
  def !toupper(name)
      : Inst<(outs Word:$rd), (ins Word:$rb, Source:$ra, i32imm:$n), name#" $rd, $rb, $ra, $n", fuses_source>;
foreach name = ["mul_ul_ul", "mul_sl_ul", "mul_sl_sl"] in
  def !toupper(name) : Binary<name, fuses_zero>;

// Several instructions that stay together, and write both results before they have read all their sources.
class Sequence<dag sources, list<string> steps>
    : Inst<(outs Word:$rd, Word:$re), sources, !interleave(steps, "\n\t")> {
  let Constraints = "@earlyclobber $rd,@earlyclobber $re";
}

// 16 by 16 bits from four byte products, or from one when both sources turn out to be bytes.
class Multiply16<string high> : Sequence<(ins Word:$ra, Word:$rb), [
    "mul_ul_ul $rd, $ra, $rb, small, .+7",
    "mul_"#high#"_ul $re, $ra, $rb", "lsl_add $rd, $rd, $re, 8",
    "mul_"#high#"_ul $re, $rb, $ra", "lsl_add $rd, $rd, $re, 8",
    "mul_"#high#"_"#high#" $re, $ra, $rb", "lsl_add $rd, $rd, $re, 16"]>;
def MUL_U16 : Multiply16<"uh">;
def MUL_S16 : Multiply16<"sh">;

// 64-bit shifts into a low word, rd, and a high word, re. The last two steps are for counts from 32 on.
def LSL64 : Sequence<(ins Word:$low, Word:$high, Word:$n), [
    "lslx $rd, $low, $n, sh32, .+4", "lsl $re, $high, $n", "or $re, $re, $rd", "lsl $rd, $low, $n, true, .+3",
    "lsl $re, $low, $n", "move $rd, 0"]>;
class ShiftRight64<string shift, string fill> : Sequence<(ins Word:$low, Word:$high, Word:$n), [
    "lsrx $re, $high, $n, sh32, .+4", "lsr $rd, $low, $n", "or $rd, $rd, $re", shift#" $re, $high, $n, true, .+3",
    shift#" $rd, $high, $n", fill]>;
def LSR64 : ShiftRight64<"lsr", "move $re, 0">;
def ASR64 : ShiftRight64<"asr", "asr $re, $high, 31">;

// Compares a with b, each given as a low word (al, bl) and a high word (ah, bh).
class Branch64<string text>
    : Inst<(outs), (ins Condition:$cc, Word:$al, Word:$bl, Word:$ah, Word:$bh, Label:$to), text>;

// A 64-bit comparison is one unit, because a move between its halves would change the zero flag.
let Defs = [CARRY] in {
  def SETrr : Inst<(outs Word:$rd), (ins Condition:$cc, Source:$ra, Word:$rb), "sub $rd, $ra, $rb, $cc">;
  def SETri : Inst<(outs Word:$rd), (ins Condition:$cc, Source:$ra, unknown:$x), "sub $rd, $ra, $x, $cc">;
  def SET64 : Inst<(outs Word:$rd), (ins Condition:$cc, Word:$al, Word:$bl, Word:$ah, Word:$bh),
                   "sub zero, $al, $bl\n\tsubc $rd, $ah, $bh, $cc">;
  let isTerminator = true, isBranch = true in {
    let hasPostISelHook = true in
      def BRANCH64 : Branch64<"sub zero, $al, $bl\n\tsubc zero, $ah, $bh, $cc, $to">;
    // fusion.cpp turns tests for equality into these, which can stop after the low words.
    def BRANCH64_EQ : Branch64<"jneq $al, $bl, .+2\n\tjeq $ah, $bh, $to">;
    def BRANCH64_NEQ : Branch64<"jneq $al, $bl, $to\n\tjneq $ah, $bh, $to">;
  }
}

// A `select`, which becomes a branch round a move. Its further operands are the branch's opcode and the
// branch's operands, without the target.
let usesCustomInserter = true, isPseudo = true, Defs = [CARRY] in
  def CHOOSE : Inst<(outs Word:$rd), (ins Word:$taken, Word:$otherwise, variable_ops), "">;

// With no result to keep, these have room for a wider immediate beside a jump.
foreach name = ["add", "and", "xor"] in
  def TEST_#!toupper(name) : Inst<(outs), (ins Source:$ra, unknown:$x), name#" zero, $ra, $x">;

// Printed as the last two operands of the instruction before it.
let isTerminator = true, isBranch = true in
  def FUSED_JUMP : Inst<(outs), (ins Condition:$cc, Label:$to), "">;

def MOVD : Inst<(outs Pair:$dd), (ins Pair:$db), "movd $dd, $db", fuses_nothing>;
def MOVE_U : Inst<(outs Pair:$dd), (ins unknown:$x), "move.u $dd, $x", fuses_source>;
let isAsCheapAsAMove = true in
  def MOVE_S : Inst<(outs Pair:$dd), (ins unknown:$x), "move.s $dd, $x", fuses_source>;

let mayLoad = true in {
  def LD : Inst<(outs Pair:$dd), (ins Address:$at), "ld $dd, $at">;
  foreach name = ["lbs", "lhs", "lw"] in
    def !toupper(name)#_S : Inst<(outs Pair:$dd), (ins Address:$at), name#".s $dd, $at">;
}
let mayStore = true in {
  def SD : Inst<(outs), (ins Address:$at, Pair:$db), "sd $at, $db">;
  foreach name = ["sb", "sh", "sw", "sd"] in
    def !toupper(name)#i : Inst<(outs), (ins Address:$at, i32imm:$x), name#" $at, $x">;
}

let mayLoad = true, mayStore = true, hasSideEffects = true in
  foreach name = ["ldma", "sdma"] in
    def !toupper(name) : Inst<(outs), (ins Source:$wram, Word:$mram, i32imm:$words), name#" $wram, $mram, $words">;

// 4 is the fault code that the vendor's `halt()` reports.
let hasSideEffects = true in
  def HALT : Inst<(outs), (ins), "fault 4">;

multiclass Shift<SDPatternOperator node, string name> {
  def : Pat<(i32 (node shifted:$a, i32:$n)), (!cast<Inst>(name#"rr") shifted:$a, $n)>;
  def : Pat<(i32 (node source:$a, shift_amount:$n)), (!cast<Inst>(name#"ri") source:$a, (i32 (Target32 $n)))>;
}

let Predicates = [IsDpu] in {
  defm : Alu32<addc, "ADD">;
  defm : Alu32<subc, "SUB">;
  defm : Alu32<adde, "ADDC">;
  defm : Alu32<sube, "SUBC">;
  def : Pat<(i32 (sub constant32:$x, source:$a)), (SUBir constant32:$x, source:$a)>;
  def : Pat<(i32 (subc constant32:$x, source:$a)), (SUBir constant32:$x, source:$a)>;
  def : Pat<(i32 (sube constant32:$x, source:$a)), (SUBCir constant32:$x, source:$a)>;

  defm : Alu32<AND_HALF_node, "AND">;
  defm : Alu32<OR_HALF_node, "OR">;
  defm : Alu32<XOR_HALF_node, "XOR">;

  defm : Shift<shl, "LSL">;
  defm : Shift<srl, "LSR">;
  defm : Shift<sra, "ASR">;
  defm : Shift<rotl, "ROL">;
  defm : Shift<rotr, "ROR">;

  def : Pat<(i32 (add_like i32:$b, (shl source:$a, shift_amount:$n))), (LSL_ADD $b, source:$a, (Target32 $n))>;
  def : Pat<(i32 (sub i32:$b, (shl source:$a, shift_amount:$n))), (LSL_SUB $b, source:$a, (Target32 $n))>;
  def : Pat<(i32 (add_like i32:$b, (srl source:$a, shift_amount:$n))), (LSR_ADD $b, source:$a, (Target32 $n))>;
  def : Pat<(i32 (add i32:$b, (rotl source:$a, shift_amount:$n))), (ROL_ADD $b, source:$a, (Target32 $n))>;

  // These outrank common.td's forms with an immediate, which would also match.
  let AddedComplexity = 30 in {
    def : Pat<(i32 (not (and i32:$a, i32:$b))), (NAND $a, $b)>;
    def : Pat<(i32 (not (or i32:$a, i32:$b))), (NOR $a, $b)>;
    def : Pat<(i32 (not (xor i32:$a, i32:$b))), (NXOR $a, $b)>;
    // Unlike an `and` with these masks, they leave room for a jump.
    def : Pat<(i32 (and i32:$a, 0xff)), (EXTUB $a)>;
    def : Pat<(i32 (and i32:$a, 0xffff)), (EXTUH $a)>;
  }
  def : Pat<(i32 (and (not i32:$a), i32:$b)), (ANDN $a, $b)>;
  def : Pat<(i32 (or (not i32:$a), i32:$b)), (ORN $a, $b)>;
  def : Pat<(i32 (ctpop i32:$a)), (CAO $a)>;
  def : Pat<(i32 (ctlz (not i32:$a))), (CLO $a)>;

  foreach name = ["MUL_UL_UL", "MUL_SL_UL", "MUL_SL_SL"] in
    def : Pat<(i32 (!cast<SDNode>(name#"_node") i32:$a, i32:$b)), (!cast<Inst>(name) $a, $b)>;

  def : Pat<(truncstorei8 (i32 imm:$x), near_address:$at), (SBi near_address:$at, (SignedByte $x))>;
  def : Pat<(truncstorei16 (i32 imm:$x), near_address:$at), (SHi near_address:$at, (SignedHalf $x))>;
  def : Pat<(store signed16:$x, near_address:$at), (SWi near_address:$at, (Target32 $x))>;

  def : Pat<(trap), (HALT)>;
}
