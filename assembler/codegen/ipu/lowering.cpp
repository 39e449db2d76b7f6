// The operations on integers and memory. floats.cpp has the others.

#include "tilevm/assembler/codegen/ipu/lowering.hpp"

#include <llvm/Support/KnownBits.h>

namespace llvm::Ipu {
namespace {

// `mul` gives only a product's low word, so the high word is made from the factors' halves.
SDValue lower_high_product(SDValue product, SelectionDAG& dag) {
  const SDLoc place(product);
  const auto op = [&](unsigned opcode, SDValue a, SDValue b) {
    return dag.getNode(opcode, place, MVT::i32, a, b);
  };
  const auto number = [&](std::uint32_t value) { return dag.getConstant(value, place, MVT::i32); };
  const auto low = [&](SDValue word) { return op(ISD::AND, word, number(UINT16_MAX)); };
  const auto high = [&](SDValue word) { return op(ISD::SRL, word, number(16)); };
  // Each factor is used several times, and every use must see the same value.
  const SDValue a = dag.getFreeze(product.getOperand(0));
  const SDValue b = dag.getFreeze(product.getOperand(1));
  const SDValue left = op(ISD::ADD, op(ISD::MUL, high(a), low(b)), high(op(ISD::MUL, low(a), low(b))));
  const SDValue right = op(ISD::ADD, op(ISD::MUL, low(a), high(b)), low(left));
  const SDValue result = op(ISD::ADD, op(ISD::ADD, op(ISD::MUL, high(a), high(b)), high(left)), high(right));
  if (product.getOpcode() == ISD::MULHU) return result;
  // As an unsigned number, a negative factor is too large by 2^32.
  const auto excess = [&](SDValue x, SDValue y) { return op(ISD::AND, op(ISD::SRA, x, number(31)), y); };
  return op(ISD::SUB, op(ISD::SUB, result, excess(a, b)), excess(b, a));
}

}  // namespace

Lowering::Lowering(const TargetMachine& machine, const RegisterInfo& registers, bool has_floats)
    : TargetLowering(machine), has_floats_(has_floats) {
  addRegisterClass(MVT::i32, &MainRegClass);
  if (has_floats) describe_floats();
  computeRegisterProperties(&registers);

  setStackPointerRegisterToSaveRestore(stack_pointer);
  setBooleanContents(ZeroOrOneBooleanContent);
  setBooleanVectorContents(ZeroOrNegativeOneBooleanContent);
  setSchedulingPreference(Sched::Source);
  // The body of a `rpt` must lie at a multiple of 8 bytes, in inline assembly too.
  setMinFunctionAlignment(Align(8));
  setMaxAtomicSizeInBitsSupported(0);
  setMaxDivRemBitWidthSupported(64);
  setMaxLargeFPConvertBitWidthSupported(64);
  for (const RTLIB::Libcall absent : {RTLIB::MUL_I128, RTLIB::MULO_I32, RTLIB::MULO_I64, RTLIB::MULO_I128,
                                      RTLIB::SHL_I128, RTLIB::SRL_I128, RTLIB::SRA_I128})
    setLibcallName(absent, nullptr);

  setOperationAction({ISD::SMIN, ISD::SMAX}, MVT::i32, Legal);
  setOperationAction({ISD::MULHU, ISD::MULHS, ISD::DYNAMIC_STACKALLOC}, MVT::i32, Custom);
  setOperationAction({ISD::SDIV, ISD::UDIV, ISD::SREM, ISD::UREM, ISD::SDIVREM, ISD::UDIVREM, ISD::SMUL_LOHI,
                      ISD::UMUL_LOHI, ISD::ROTL, ISD::ROTR, ISD::BSWAP, ISD::CTTZ, ISD::SHL_PARTS,
                      ISD::SRL_PARTS, ISD::SRA_PARTS, ISD::SELECT_CC, ISD::BR_CC},
                     MVT::i32, Expand);
  setOperationAction(ISD::SIGN_EXTEND_INREG, {MVT::i1, MVT::i8, MVT::i16}, Expand);
  setOperationAction(
      {ISD::BR_JT, ISD::VACOPY, ISD::VAEND, ISD::STACKSAVE, ISD::STACKRESTORE, ISD::ATOMIC_FENCE}, MVT::Other,
      Expand);
  setOperationAction({ISD::VASTART, ISD::VAARG}, MVT::Other, Custom);
  for (const MVT type : MVT::fixedlen_vector_valuetypes())
    if (!isTypeLegal(type)) setOperationAction(ISD::VAARG, type, Custom);
  setOperationAction(ISD::TRAP, MVT::Other, Legal);
  setLoadExtAction({ISD::EXTLOAD, ISD::ZEXTLOAD, ISD::SEXTLOAD}, MVT::i32, MVT::i1, Promote);
  setIndexedLoadAction(ISD::POST_INC, {MVT::i8, MVT::i16, MVT::i32}, Legal);
  setIndexedStoreAction(ISD::POST_INC, MVT::i32, Legal);
}

SDValue Lowering::LowerOperation(SDValue value, SelectionDAG& dag) const {
  switch (value.getOpcode()) {
    case ISD::MULHU:
    case ISD::MULHS: return lower_high_product(value, dag);
    case ISD::VASTART:
    case ISD::VAARG:
    case ISD::DYNAMIC_STACKALLOC: return lower_stack_operation(value, dag);
    case ISD::BITCAST: return lower_bitcast(value, dag);
    default: return lower_float_operation(value, dag);
  }
}

void Lowering::ReplaceNodeResults(SDNode* node, SmallVectorImpl<SDValue>& results, SelectionDAG& dag) const {
  if (node->getOpcode() == ISD::VAARG) {
    const SDValue load = lower_stack_operation(SDValue(node, 0), dag);
    results.append({load, load.getValue(1)});
  }
  if (node->getOpcode() != ISD::BITCAST) return;
  if (const SDValue bits = lower_bitcast(SDValue(node, 0), dag)) results.push_back(bits);
}

void Lowering::computeKnownBitsForTargetNode(SDValue value, KnownBits& known, const APInt&,
                                             const SelectionDAG&, unsigned) const {
  known.resetAll();
  if (value.getOpcode() == IpuISD::MASK_TO_BOOL) known.Zero.setBitsFrom(1);
}

bool Lowering::isLegalAddressingMode(const DataLayout& layout, const AddrMode& mode, Type* type, unsigned,
                                     Instruction*) const {
  if (mode.BaseGV != nullptr) return false;
  const std::int64_t size = type->isSized() ? std::int64_t(layout.getTypeStoreSize(type)) : 1;
  // What is wider than a register moves in parts.
  const std::int64_t bytes = std::clamp<std::int64_t>(size, 1, type->isVectorTy() ? 8 : 4);
  if (mode.Scale == 0 || mode.Scale == 1) return is_offset(mode.BaseOffs, bytes);
  return mode.Scale == size && size == bytes && mode.BaseOffs == 0;
}

bool Lowering::getPostIndexedAddressParts(SDNode* access, SDNode* step, SDValue& base, SDValue& offset,
                                          ISD::MemIndexedMode& mode, SelectionDAG&) const {
  const auto* memory = cast<LSBaseSDNode>(access);
  const auto bytes = std::int64_t(memory->getMemoryVT().getStoreSize());
  if (step->getOpcode() != ISD::ADD || step->getOperand(0) != memory->getBasePtr()) return false;
  const auto* distance = dyn_cast<ConstantSDNode>(step->getOperand(1));
  if (!distance || distance->getSExtValue() % bytes != 0 || !isInt<8>(distance->getSExtValue() / bytes) ||
      memory->getAlign() < std::uint64_t(bytes))
    return false;
  base = step->getOperand(0);
  offset = step->getOperand(1);
  mode = ISD::POST_INC;
  return true;
}

}  // namespace llvm::Ipu
