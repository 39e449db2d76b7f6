// The auxiliary pipe, which computes with floats, and the moves between the two files. lowering.hpp explains
// the IpuISD nodes.

class AuxInst<dag outputs, dag inputs, string text> : Inst<outputs, inputs, text, aux_pipe> {
  // An operation on floats can trap, so LLVM must not copy it to a place ahead of its branch.
  let isNotDuplicable = !or(!eq(!find(text, "f16"), 0), !eq(!find(text, "f32"), 0));
}
class AuxUnary<string mnemonic, RegisterClass to = Aux, RegisterClass from = to>
    : AuxInst<(outs to:$d), (ins from:$a), mnemonic#" $d, $a">;
class AuxBinary<string mnemonic, RegisterClass file = Aux>
    : AuxInst<(outs file:$d), (ins file:$a, file:$b), mnemonic#" $d, $a, $b">;

multiclass Binaries<string mnemonic, SDNode node, ValueType type, RegisterClass file> {
  def "" : AuxBinary<mnemonic, file>;
  def : Pat<(type (node type:$a, type:$b)), (!cast<Inst>(NAME) $a, $b)>;
}

def FNOP : AuxInst<(outs), (ins), "fnop">;
def MOV_AUX : AuxUnary<"mov">;
def MOV_PAIR : AuxUnary<"mov", AuxPair>;
let isReMaterializable = true, isAsCheapAsAMove = true, isMoveImm = true in {
  def SETZI_AUX : AuxInst<(outs Aux:$d), (ins i32imm:$x), "setzi $d, $x">;
  def SET_HIGH_AUX : AuxInst<(outs Aux:$d), (ins Bits:$x), "or $d, $$azero, $x">;
  def ZERO_PAIR : AuxInst<(outs AuxPair:$d), (ins), "zero $d">;
}
def ORri_AUX : AuxInst<(outs Aux:$d), (ins Aux:$a, Bits:$b), "or $d, $a, $b">;

// Arithmetic.
multiclass Arithmetic<string name, SDNode node> {
  defm _F32 : Binaries<"f32"#name, node, f32, Aux>;
  defm _F32V2 : Binaries<"f32v2"#name, node, v2f32, AuxPair>;
  defm _F16V2 : Binaries<"f16v2"#name, node, v2f16, Aux>;
  defm _F16V4 : Binaries<"f16v4"#name, node, v4f16, AuxPair>;
}
defm ADD : Arithmetic<"add", fadd>;
defm SUB : Arithmetic<"sub", fsub>;
defm MUL : Arithmetic<"mul", fmul>;
defm MIN : Arithmetic<"min", fminnum>;
defm MAX : Arithmetic<"max", fmaxnum>;
defm F32DIV : Binaries<"f32div", fdiv, f32, Aux>;

multiclass Function<string mnemonic, SDNode node> {
  def "" : AuxUnary<mnemonic>;
  def : Pat<(f32 (node f32:$a)), (!cast<Inst>(NAME) $a)>;
}
defm F32SQRT : Function<"f32sqrt", fsqrt>;
defm F32EXP : Function<"f32exp", SDNode<"ISD::FEXP", SDTFPUnaryOp>>;
defm F32EXP2 : Function<"f32exp2", fexp2>;
defm F32LN : Function<"f32ln", SDNode<"ISD::FLOG", SDTFPUnaryOp>>;
defm F32LOG2 : Function<"f32log2", flog2>;

def F32INT : AuxInst<(outs Aux:$d), (ins Aux:$a, i32imm:$mode), "f32int $d, $a, $mode">;
defvar toward_zero = 3;
class Rounding<SDNode node, int mode> : Pat<(f32 (node f32:$a)), (F32INT $a, mode)>;
foreach node = [frint, fnearbyint, froundeven] in
  def : Rounding<node, 0>;
def : Rounding<fceil, 1>;
def : Rounding<ffloor, 2>;
def : Rounding<ftrunc, toward_zero>;
def : Rounding<fround, 4>;

// Comparisons, which give masks, and operations on bits.
foreach name = ["eq", "ne", "lt", "le"] in
  defm F32CMP#!toupper(name)
      : Binaries<"f32cmp"#name, SDNode<"IpuISD::COMPARE_"#!toupper(name), SDTFPBinOp>, f32, Aux>;
foreach name = ["and", "andc", "or"] in {
  defvar node = SDNode<"IpuISD::"#!toupper(name), SDTFPBinOp>;
  defm !toupper(name)#_AUX : Binaries<name, node, f32, Aux>;
  defm !toupper(name)#_PAIR : Binaries<name#"64", node, v2f32, AuxPair>;
}

// Between the files. No instruction leads from the main file to the auxiliary one, so TO_AUX becomes a store
// and a load.
def ATOM : MainInst<(outs Main:$d), (ins Aux:$a), "atom $d, $a">;
let usesCustomInserter = true in
  def TO_AUX : Inst<(outs Aux:$d), (ins Main:$a), "", no_pipe>;
foreach type = [f32, v2f16] in {
  def : Pat<(i32 (bitconvert type:$a)), (ATOM $a)>;
  def : Pat<(type (bitconvert i32:$a)), (TO_AUX $a)>;
}
def : Pat<(i32 (SDNode<"IpuISD::MASK_TO_BOOL", SDTFPToIntOp> f32:$mask)), (ANDri (ATOM $mask), 1)>;

// A choice by a branch, where the condition is not a mask.
let usesCustomInserter = true in {
  def CHOOSE : Inst<(outs Aux:$d), (ins Main:$condition, Aux:$a, Aux:$otherwise), "", no_pipe>;
  def CHOOSE_PAIR
      : Inst<(outs AuxPair:$d), (ins Main:$condition, AuxPair:$a, AuxPair:$otherwise), "", no_pipe>;
}

// Conversions. Those to integers round to nearest, so C's need a rounding towards zero first.
foreach name = ["f16tof32", "f32tof16", "f32toi32", "f32toui32"] in
  def !toupper(name) : AuxUnary<name>;
def F16V2TOF32 : AuxUnary<"f16v2tof32", AuxPair, Aux>;
def F32V2TOF16 : AuxUnary<"f32v2tof16", Aux, AuxPair>;
defm F32FROMI32 : Function<"f32fromi32", SDNode<"IpuISD::FROM_SIGNED", SDTFPUnaryOp>>;
defm F32FROMUI32 : Function<"f32fromui32", SDNode<"IpuISD::FROM_UNSIGNED", SDTFPUnaryOp>>;
def : Pat<(f32 (fpextend f16:$a)), (F16TOF32 $a)>;
def : Pat<(f16 (fpround f32:$a)), (F32TOF16 $a)>;
def : Pat<(v2f32 (fpextend v2f16:$a)), (F16V2TOF32 $a)>;
def : Pat<(v2f16 (fpround v2f32:$a)), (F32V2TOF16 $a)>;
multiclass ToInteger<SDNode node, Inst convert> {
  def : Pat<(i32 (node f32:$a)), (ATOM (f32 (convert (f32 (F32INT $a, toward_zero)))))>;
  def : Pat<(i32 (node f16:$a)), (ATOM (f32 (convert (f32 (F32INT (f32 (F16TOF32 $a)), toward_zero)))))>;
}
defm : ToInteger<fp_to_sint, F32TOI32>;
defm : ToInteger<fp_to_uint, F32TOUI32>;

// The lanes of a register of two halves. select.cpp puts pairs together and takes them apart.
def SWAP16 : AuxUnary<"swap16">;
def LOW_HALVES : AuxBinary<"sort4x16lo">;
def HIGH_HALVES : AuxBinary<"sort4x16hi">;
def ROLL16 : AuxBinary<"roll16">;
def : Pat<(f16 (extractelt v2f16:$a, 0)), (COPY_TO_REGCLASS $a, Aux)>;
def : Pat<(f16 (extractelt v2f16:$a, 1)), (SWAP16 $a)>;
def : Pat<(v2f16 (build_vector f16:$a, f16:$b)), (LOW_HALVES $a, $b)>;
def : Pat<(v2f16 (build_vector (f16 (extractelt v2f16:$a, 1)), f16:$b)), (ROLL16 $a, $b)>;
def : Pat<(v2f16 (build_vector (f16 (extractelt v2f16:$a, 1)), (f16 (extractelt v2f16:$b, 1)))),
          (HIGH_HALVES $a, $b)>;

class SameBits<ValueType to, ValueType from, RegisterClass file>
    : Pat<(to (bitconvert from:$a)), (COPY_TO_REGCLASS $a, file)>;
def : SameBits<f32, v2f16, Aux>;
def : SameBits<v2f16, f32, Aux>;
def : SameBits<v2f32, v4f16, AuxPair>;
def : SameBits<v4f16, v2f32, AuxPair>;
