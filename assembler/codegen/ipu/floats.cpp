// The operations on floats and their vectors. A single half is computed as a single: that has more than twice
// a half's bits, so rounding twice gives the same result as rounding once. Vectors of integers are not legal
// types, and LLVM splits them into their lanes.

#include "tilevm/assembler/codegen/ipu/lowering.hpp"

namespace llvm::Ipu {
namespace {

bool is_pair(EVT type) { return type == MVT::v2f32 || type == MVT::v4f16; }

// Makes the nodes that stand for one operation.
class FloatNodes {
 public:
  FloatNodes(SDValue operation, SelectionDAG& dag) : value_(operation), dag_(dag), place_(operation) {}

  SDValue word(SDValue pair, unsigned number) {
    const MVT type = pair.getValueType() == MVT::v4f16 ? MVT::v2f16 : MVT::f32;
    return node(IpuISD::WORD, type, pair, dag_.getTargetConstant(number, place_, MVT::i32));
  }

  SDValue pair(SDValue low, SDValue high) { return node(IpuISD::PAIR, value_.getValueType(), low, high); }

  // The same registers as another type.
  SDValue as(EVT type, SDValue value) {
    if (type.getSizeInBits() == value.getValueSizeInBits()) return dag_.getBitcast(type, value);
    return node(IpuISD::RETYPE, type, value);
  }

  SDValue comparison() {
    const SDValue a = dag_.getFPExtendOrRound(value_.getOperand(0), place_, MVT::f32);
    const SDValue b = dag_.getFPExtendOrRound(value_.getOperand(1), place_, MVT::f32);
    const ISD::CondCode code = cast<CondCodeSDNode>(value_.getOperand(2))->get();
    // Apart from "not equal", what holds for a NaN is the opposite of a comparison that the tile has.
    const bool is_opposite = ISD::getUnorderedFlavor(code) == 1 && code != ISD::SETUNE;
    const SDValue truth = node(IpuISD::MASK_TO_BOOL, MVT::i32,
                               mask_of(is_opposite ? ISD::getSetCCInverse(code, MVT::f32) : code, a, b));
    return is_opposite ? node(ISD::XOR, MVT::i32, truth, dag_.getConstant(1, place_, MVT::i32)) : truth;
  }

  // Arithmetic would flush a denormal and replace a NaN, so signs change by operations on bits.
  SDValue sign_change() {
    const EVT type = value_.getValueType();
    const MVT bits = is_pair(type) ? MVT::v2f32 : MVT::f32;
    const APInt mask(32, type.getScalarType() == MVT::f16 ? 0x8000'8000 : 0x8000'0000);
    const SDValue signs = dag_.getConstantFP(APFloat(APFloat::IEEEsingle(), mask), place_, bits);
    const SDValue source = as(bits, value_.getOperand(0));
    const SDValue magnitude = node(IpuISD::ANDC, bits, source, signs);
    if (value_.getOpcode() == ISD::FABS) return as(type, magnitude);
    if (value_.getOpcode() == ISD::FNEG)
      return as(type, node(IpuISD::OR, bits, magnitude, node(IpuISD::ANDC, bits, signs, source)));
    // LLVM takes the sign from a value of another type itself.
    if (value_.getOperand(1).getValueType() != type) return {};
    const SDValue sign = node(IpuISD::AND, bits, signs, as(bits, value_.getOperand(1)));
    return as(type, node(IpuISD::OR, bits, magnitude, sign));
  }

  // An infinite single becomes a NaN as a half, so the minimum and maximum of halves must not go by singles.
  SDValue in_both_lanes() {
    const auto both = [&](unsigned number) {
      return dag_.getSplatBuildVector(MVT::v2f16, place_, value_.getOperand(number));
    };
    return as(MVT::f16, node(value_.getOpcode(), MVT::v2f16, both(0), both(1)));
  }

  SDValue from_integer() {
    const unsigned opcode =
        value_.getOpcode() == ISD::SINT_TO_FP ? IpuISD::FROM_SIGNED : IpuISD::FROM_UNSIGNED;
    const SDValue single = node(opcode, MVT::f32, as(MVT::f32, value_.getOperand(0)));
    return dag_.getFPExtendOrRound(single, place_, value_.getValueType());
  }

  SDValue vector_of(ArrayRef<SDValue> lanes) {
    if (value_.getValueType() == MVT::v2f16) return dag_.getBuildVector(MVT::v2f16, place_, lanes);
    if (value_.getValueType() == MVT::v2f32) return pair(lanes[0], lanes[1]);
    return pair(dag_.getBuildVector(MVT::v2f16, place_, lanes.take_front(2)),
                dag_.getBuildVector(MVT::v2f16, place_, lanes.take_back(2)));
  }

  // For a lane that is not constant, these two return nothing, and LLVM goes through the stack.
  SDValue extracted_lane() {
    const SDValue vector = value_.getOperand(0);
    const auto* lane = dyn_cast<ConstantSDNode>(value_.getOperand(1));
    if (!lane) return {};
    if (vector.getValueType() == MVT::v2f16) return value_;
    const unsigned number = lane->getZExtValue();
    if (vector.getValueType() == MVT::v2f32) return word(vector, number);
    return node(ISD::EXTRACT_VECTOR_ELT, MVT::f16, word(vector, number / 2),
                dag_.getVectorIdxConstant(number % 2, place_));
  }

  SDValue with_inserted_lane() {
    const auto* lane = dyn_cast<ConstantSDNode>(value_.getOperand(2));
    if (!lane) return {};
    SmallVector<SDValue> lanes;
    dag_.ExtractVectorElements(value_.getOperand(0), lanes);
    lanes[lane->getZExtValue() % lanes.size()] = value_.getOperand(1);
    return vector_of(lanes);
  }

  // `ld64` and `st64` need 8-byte alignment. Without that, each word moves alone.
  SDValue pair_access() {
    const auto* access = cast<LSBaseSDNode>(value_);
    if (access->getAlign() >= 8) return value_;
    SmallVector<SDValue, 2> words;
    SmallVector<SDValue, 2> chains;
    for (const unsigned number : {0, 1}) {
      const SDValue at =
          dag_.getObjectPtrOffset(place_, access->getBasePtr(), TypeSize::getFixed(4 * number));
      MachineMemOperand* part =
          dag_.getMachineFunction().getMachineMemOperand(access->getMemOperand(), 4 * number, 4);
      if (const auto* store = dyn_cast<StoreSDNode>(access)) {
        const SDValue single = as(MVT::f32, word(store->getValue(), number));
        chains.push_back(dag_.getStore(access->getChain(), place_, single, at, part));
      } else {
        words.push_back(dag_.getLoad(MVT::f32, place_, access->getChain(), at, part));
        chains.push_back(words.back().getValue(1));
      }
    }
    const SDValue chain = dag_.getTokenFactor(place_, chains);
    return words.empty() ? chain : dag_.getMergeValues({pair(words[0], words[1]), chain}, place_);
  }

 private:
  SDValue node(unsigned opcode, EVT type, auto... operands) {
    return dag_.getNode(opcode, place_, type, operands...);
  }

  SDValue mask_of(ISD::CondCode code, SDValue a, SDValue b) {
    switch (code) {
      case ISD::SETEQ:
      case ISD::SETOEQ: return node(IpuISD::COMPARE_EQ, MVT::f32, a, b);
      case ISD::SETNE:
      case ISD::SETUNE: return node(IpuISD::COMPARE_NE, MVT::f32, a, b);
      case ISD::SETLT:
      case ISD::SETOLT: return node(IpuISD::COMPARE_LT, MVT::f32, a, b);
      case ISD::SETLE:
      case ISD::SETOLE: return node(IpuISD::COMPARE_LE, MVT::f32, a, b);
      case ISD::SETONE:
        return node(IpuISD::OR, MVT::f32, mask_of(ISD::SETOLT, a, b), mask_of(ISD::SETOLT, b, a));
      case ISD::SETO:
        return node(IpuISD::AND, MVT::f32, mask_of(ISD::SETOEQ, a, a), mask_of(ISD::SETOEQ, b, b));
      default: return mask_of(ISD::getSetCCSwappedOperands(code), b, a);
    }
  }

  SDValue value_;
  SelectionDAG& dag_;
  SDLoc place_;
};

}  // namespace

void Lowering::describe_floats() {
  for (const MVT type : {MVT::f32, MVT::f16, MVT::v2f16}) addRegisterClass(type, &AuxRegClass);
  for (const MVT type : {MVT::v2f32, MVT::v4f16}) addRegisterClass(type, &AuxPairRegClass);

  const unsigned on_all_lanes[] = {ISD::FADD, ISD::FSUB, ISD::FMUL, ISD::FMINNUM, ISD::FMAXNUM};
  const unsigned on_singles[] = {ISD::FDIV,       ISD::FSQRT,      ISD::FEXP,  ISD::FEXP2,  ISD::FLOG,
                                 ISD::FLOG2,      ISD::FRINT,      ISD::FCEIL, ISD::FFLOOR, ISD::FTRUNC,
                                 ISD::FNEARBYINT, ISD::FROUNDEVEN, ISD::FROUND};
  const unsigned in_library[] = {ISD::FREM,  ISD::FMA,   ISD::FPOW,   ISD::FPOWI,  ISD::FSIN,   ISD::FCOS,
                                 ISD::FTAN,  ISD::FASIN, ISD::FACOS,  ISD::FATAN,  ISD::FSINH,  ISD::FCOSH,
                                 ISD::FTANH, ISD::FCBRT, ISD::FEXP10, ISD::FLOG10, ISD::FLDEXP, ISD::FFREXP};
  setOperationAction(on_all_lanes, MVT::f32, Legal);
  setOperationAction(on_singles, MVT::f32, Legal);
  setOperationAction(in_library, MVT::f32, Expand);
  for (const ArrayRef<unsigned> group : {ArrayRef(on_all_lanes), ArrayRef(on_singles), ArrayRef(in_library)})
    setOperationAction(group, MVT::f16, Promote);
  setOperationAction({ISD::FMINNUM, ISD::FMAXNUM}, MVT::f16, Custom);
  for (const MVT type : {MVT::f32, MVT::f16}) {
    setOperationAction(ISD::ConstantFP, type, Legal);
    setOperationAction(ISD::SETCC, type, Custom);
    setOperationAction({ISD::SELECT_CC, ISD::BR_CC, ISD::FSINCOS}, type, Expand);
  }

  for (const MVT type : {MVT::v2f16, MVT::v2f32, MVT::v4f16}) {
    for (unsigned opcode = 0; opcode < ISD::BUILTIN_OP_END; ++opcode)
      setOperationAction(opcode, type, Expand);
    setOperationAction(on_all_lanes, type, Legal);
    setOperationAction({ISD::UNDEF, ISD::FREEZE, ISD::BITCAST, ISD::SELECT}, type, Legal);
    setOperationAction({ISD::LOAD, ISD::STORE, ISD::BUILD_VECTOR}, type, is_pair(type) ? Custom : Legal);
    setOperationAction({ISD::EXTRACT_VECTOR_ELT, ISD::INSERT_VECTOR_ELT, ISD::SCALAR_TO_VECTOR}, type,
                       Custom);
  }
  setOperationAction(ISD::FP_EXTEND, MVT::v2f32, Legal);
  setOperationAction(ISD::FP_ROUND, MVT::v2f16, Legal);
  setOperationAction(ISD::EXTRACT_SUBVECTOR, MVT::v2f16, Custom);
  setOperationAction(ISD::CONCAT_VECTORS, MVT::v4f16, Custom);

  for (const MVT type : {MVT::f32, MVT::f16, MVT::v2f16, MVT::v2f32, MVT::v4f16}) {
    setOperationAction({ISD::FNEG, ISD::FABS, ISD::FCOPYSIGN}, type, Custom);
    setIndexedLoadAction(ISD::POST_INC, type, Legal);
    if (type != MVT::f16) setIndexedStoreAction(ISD::POST_INC, type, Legal);
    // No load or store converts.
    for (const MVT wider : {MVT::f32, MVT::f64, MVT::v2f32, MVT::v2f64, MVT::v4f32, MVT::v4f64}) {
      setLoadExtAction(ISD::EXTLOAD, wider, type, Expand);
      setTruncStoreAction(wider, type, Expand);
    }
  }
  setOperationAction({ISD::SINT_TO_FP, ISD::UINT_TO_FP}, MVT::i32, Custom);
  setOperationAction(ISD::BITCAST, {MVT::i16, MVT::i64}, Custom);
}

SDValue Lowering::lower_float_operation(SDValue value, SelectionDAG& dag) const {
  FloatNodes nodes(value, dag);
  // LLVM also asks while an operand's type is still illegal, and then splits the operation itself.
  const auto is_legal = [&](SDValue operand) { return isTypeLegal(operand.getValueType()); };
  switch (value.getOpcode()) {
    case ISD::SETCC: return nodes.comparison();
    case ISD::FMINNUM:
    case ISD::FMAXNUM: return nodes.in_both_lanes();
    case ISD::FNEG:
    case ISD::FABS:
    case ISD::FCOPYSIGN: return nodes.sign_change();
    case ISD::SINT_TO_FP:
    case ISD::UINT_TO_FP: return is_legal(value) ? nodes.from_integer() : SDValue();
    case ISD::LOAD:
    case ISD::STORE: return nodes.pair_access();
    case ISD::BUILD_VECTOR: return nodes.vector_of(SmallVector<SDValue>(value->op_values()));
    case ISD::EXTRACT_VECTOR_ELT: return nodes.extracted_lane();
    case ISD::INSERT_VECTOR_ELT: return nodes.with_inserted_lane();
    case ISD::EXTRACT_SUBVECTOR: return nodes.word(value.getOperand(0), value.getConstantOperandVal(1) / 2);
    case ISD::CONCAT_VECTORS: return nodes.pair(value.getOperand(0), value.getOperand(1));
    case ISD::SCALAR_TO_VECTOR:
      if (!is_pair(value.getValueType())) return nodes.as(MVT::v2f16, value.getOperand(0));
      return nodes.pair(value.getOperand(0), dag.getUNDEF(MVT::f32));
    default: return {};
  }
}

// The casts between the auxiliary file and the integer types that are not legal. LLVM would use the stack.
SDValue Lowering::lower_bitcast(SDValue cast, SelectionDAG& dag) const {
  FloatNodes nodes(cast, dag);
  const SDLoc place(cast);
  const SDValue source = cast.getOperand(0);
  const EVT from = source.getValueType();
  const EVT to = cast.getValueType();
  if (from == MVT::f16 && to == MVT::i16)
    return dag.getAnyExtOrTrunc(nodes.as(MVT::i32, nodes.as(MVT::f32, source)), place, to);
  if (from == MVT::i16 && to == MVT::f16)
    return nodes.as(to, nodes.as(MVT::f32, dag.getAnyExtOrTrunc(source, place, MVT::i32)));
  if (is_pair(from) && to == MVT::i64)
    return dag.getNode(ISD::BUILD_PAIR, place, to, nodes.as(MVT::i32, nodes.word(source, 0)),
                       nodes.as(MVT::i32, nodes.word(source, 1)));
  if (from != MVT::i64 || !is_pair(to)) return {};
  const auto [low, high] = dag.SplitScalar(source, place, MVT::i32, MVT::i32);
  return nodes.pair(nodes.as(MVT::f32, low), nodes.as(MVT::f32, high));
}

}  // namespace llvm::Ipu
