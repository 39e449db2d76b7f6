// Instruction selection that TableGen's patterns cannot express: constants, addresses, comparisons and pairs.

#include <llvm/CodeGen/SelectionDAGISel.h>
#include <llvm/Target/TargetMachine.h>

#include "tilevm/assembler/codegen/ipu/lowering.hpp"

namespace llvm::Ipu {
namespace {

// The three opcodes of one kind of load or store; see main_pipe.td.
struct AccessForms {
  unsigned with_offset, indexed, stepping;
};

AccessForms forms_of(const LoadSDNode& load) {
  const bool is_signed = load.getExtensionType() == ISD::SEXTLOAD;
  switch (load.getMemoryVT().getSimpleVT().SimpleTy) {
    case MVT::i8: return is_signed ? AccessForms{LDS8o, LDS8x, LDS8s} : AccessForms{LDZ8o, LDZ8x, LDZ8s};
    case MVT::i16:
      return is_signed ? AccessForms{LDS16o, LDS16x, LDS16s} : AccessForms{LDZ16o, LDZ16x, LDZ16s};
    case MVT::i32: return {LD32o, LD32x, LD32s};
    case MVT::f16: return {LDB16o, LDB16x, LDB16s};
    case MVT::f32:
    case MVT::v2f16: return {LD32Ao, LD32Ax, LD32As};
    default: return {LD64o, LD64x, LD64s};
  }
}

AccessForms forms_of(const StoreSDNode& store) {
  if (store.getMemoryVT() == MVT::i32) return {ST32o, ST32x, ST32s};
  return store.getMemoryVT().getSizeInBits() == 32 ? AccessForms{ST32Ao, ST32Ax, ST32As}
                                                   : AccessForms{ST64o, ST64x, ST64s};
}

// A condition holds when `value` is not zero or, if it is inverted, when `value` is zero.
struct Test {
  SDValue value;
  bool is_inverted = false;
  // Whether the value can only be 0 or 1.
  bool is_boolean = false;

  Test inverted_if(bool flips) const { return {value, is_inverted != flips, is_boolean}; }
};

bool is_comparison(SDValue value) {
  return value.getOpcode() == ISD::SETCC || value.getOpcode() == IpuISD::MASK_TO_BOOL;
}

// The bits of a float or of two halves, if they are constant.
std::optional<std::uint32_t> constant_bits(SDValue value) {
  if (value.isUndef()) return 0;
  if (const auto* number = dyn_cast<ConstantFPSDNode>(value))
    return number->getValueAPF().bitcastToAPInt().getZExtValue();
  if (value.getOpcode() != ISD::BUILD_VECTOR) return std::nullopt;
  const auto low = constant_bits(value.getOperand(0));
  const auto high = constant_bits(value.getOperand(1));
  return low && high ? std::optional(*low | *high << 16) : std::nullopt;
}

class Selector : public SelectionDAGISel {
 public:
  explicit Selector(TargetMachine& machine) : SelectionDAGISel(machine, machine.getOptLevel()) {}

  void Select(SDNode* node) override {
    if (node->isMachineOpcode()) return node->setNodeId(-1);
    place_ = SDLoc(node);
    if (const SDValue selected = select_by_hand(SDValue(node, 0)))
      ReplaceNode(node, selected.getNode());
    else
      SelectCode(node);
  }

  // Returns whether it failed.
  bool SelectInlineAsmMemoryOperand(const SDValue& address, InlineAsm::ConstraintCode,
                                    std::vector<SDValue>& operands) override {
    operands.push_back(address);
    return false;
  }

 private:
#include "ipu-dag-isel.inc"

  SDValue make(unsigned opcode, EVT type, ArrayRef<SDValue> operands) {
    return {CurDAG->getMachineNode(opcode, place_, type, operands), 0};
  }

  SDValue number(std::int32_t value) { return CurDAG->getTargetConstant(value, place_, MVT::i32); }
  SDValue zero() { return CurDAG->getRegister(MZERO, MVT::i32); }

  // `setzi` gives the low 20 bits, and `or` the high 12.
  SDValue constant(std::uint32_t bits, EVT type) {
    const bool in_aux = type.isFloatingPoint();
    const auto low = std::int32_t(bits & 0xf'ffff);
    const auto high = std::int32_t(bits - low);
    if (bits == 0)
      return CurDAG->getCopyFromReg(CurDAG->getEntryNode(), place_, in_aux ? AZERO : MZERO, type);
    if (!in_aux && high != 0 && isInt<16>(std::int32_t(bits)))
      return make(SET_NEGATIVE, type, number(high | low));
    if (low == 0) return make(in_aux ? SET_HIGH_AUX : SET_HIGH, type, number(high));
    const SDValue low_part = make(in_aux ? SETZI_AUX : SETZI, type, number(low));
    return high == 0 ? low_part : make(in_aux ? ORri_AUX : ORri, type, {low_part, number(high)});
  }

  SDValue select_pair(SDValue pair) {
    const EVT type = pair.getValueType();
    const bool in_main = type == MVT::Untyped;
    if (!in_main && all_of(pair->op_values(), [](SDValue word) { return constant_bits(word) == 0U; }))
      return make(ZERO_PAIR, type, {});
    return make(TargetOpcode::REG_SEQUENCE, type,
                {number(in_main ? MainPairRegClassID : AuxPairRegClassID), pair.getOperand(0),
                 number(low_word), pair.getOperand(1), number(high_word)});
  }

  // Appends an access's operands for its address, and returns the opcode that takes them.
  unsigned select_address(const LSBaseSDNode& access, AccessForms forms, SmallVectorImpl<SDValue>& operands) {
    const auto bytes = std::int32_t(access.getMemoryVT().getStoreSize());
    const auto signed_value = [](SDValue constant) {
      return std::int32_t(cast<ConstantSDNode>(constant)->getSExtValue());
    };
    SDValue base = access.getBasePtr();
    if (access.isIndexed()) {
      operands.append({base, number(signed_value(access.getOffset()) / bytes)});
      return forms.stepping;
    }
    std::int32_t offset = 0;
    if (CurDAG->isBaseWithConstantOffset(base) && is_offset(signed_value(base.getOperand(1)), bytes)) {
      offset = signed_value(base.getOperand(1));
      base = base.getOperand(0);
    }
    SDValue delta = zero();
    if (base.getOpcode() == ISD::ADD) {
      for (const unsigned side : {0, 1}) {
        const SDValue scaled = base.getOperand(side);
        if (offset != 0 || scaled.getOpcode() != ISD::SHL || !isa<ConstantSDNode>(scaled.getOperand(1)) ||
            scaled.getConstantOperandVal(1) != Log2_32(bytes))
          continue;
        operands.append({base.getOperand(1 - side), scaled.getOperand(0)});
        return forms.indexed;
      }
      delta = base.getOperand(1);
      base = base.getOperand(0);
    }
    if (base.getOpcode() == ISD::FrameIndex)
      base = CurDAG->getTargetFrameIndex(cast<FrameIndexSDNode>(base)->getIndex(), MVT::i32);
    operands.append({base, delta, number(offset)});
    return forms.with_offset;
  }

  SDValue select_access(const LSBaseSDNode& access) {
    SmallVector<SDValue> operands;
    unsigned opcode = NARROW_STORE;
    const EVT type = access.getMemoryVT();
    if (const auto* load = dyn_cast<LoadSDNode>(&access)) {
      opcode = select_address(access, forms_of(*load), operands);
    } else if (const auto& store = cast<StoreSDNode>(access); type.getSizeInBits() >= 32) {
      operands.push_back(store.getValue());
      opcode = select_address(access, forms_of(store), operands);
    } else {
      const unsigned of_integer = type == MVT::i16 ? CALL_ST16 : CALL_ST8;
      operands = {store.getValue(), store.getBasePtr(),
                  number(int(type == MVT::f16 ? CALL_ST16F : of_integer))};
    }
    operands.push_back(access.getChain());
    MachineSDNode* selected = CurDAG->getMachineNode(opcode, place_, access.getVTList(), operands);
    CurDAG->setNodeMemRefs(selected, {access.getMemOperand()});
    return {selected, 0};
  }

  Test test_of(SDValue condition) {
    if (condition.getOpcode() == ISD::XOR && isOneConstant(condition.getOperand(1)) &&
        is_comparison(condition.getOperand(0)))
      return test_of(condition.getOperand(0)).inverted_if(true);
    if (condition.getOpcode() != ISD::SETCC) return {condition, false, is_comparison(condition)};
    const SDValue a = condition.getOperand(0);
    const SDValue b = condition.getOperand(1);
    const ISD::CondCode code = cast<CondCodeSDNode>(condition.getOperand(2))->get();
    return ISD::isIntEqualitySetCC(code) ? test_of_equality(a, b).inverted_if(code == ISD::SETNE)
                                         : test_of_order(a, b, code);
  }

  Test test_of_equality(SDValue a, SDValue b) {
    if (isNullConstant(b)) return test_of(a).inverted_if(true);
    if (isOneConstant(b) && is_comparison(a)) return test_of(a);
    const auto* value = dyn_cast<ConstantSDNode>(b);
    if (value && is_addend(value->getSExtValue()))
      return {make(CMPEQri, MVT::i32, {a, number(std::int32_t(value->getSExtValue()))}), false, true};
    return {make(CMPEQrr, MVT::i32, {a, b}), false, true};
  }

  // The tile has only "less than".
  Test test_of_order(SDValue a, SDValue b, ISD::CondCode code) {
    const bool is_signed = ISD::isSignedIntSetCC(code);
    const bool is_greater = is_contained({ISD::SETGT, ISD::SETGE, ISD::SETUGT, ISD::SETUGE}, code);
    // Whether this is "a <= b" or its opposite, and not "a < b" or its opposite.
    const bool includes_equal = is_greater != ISD::isTrueWhenEqual(code);
    if (const auto* value = dyn_cast<ConstantSDNode>(b)) {
      const std::int64_t bound = (is_signed ? value->getSExtValue() : std::int64_t(value->getZExtValue())) +
                                 (includes_equal ? 1 : 0);
      if (is_signed ? isInt<16>(bound) : isUInt<16>(bound))
        return {make(is_signed ? CMPSLTri : CMPULTri, MVT::i32, {a, number(std::int32_t(bound))}), is_greater,
                true};
    }
    if (includes_equal) std::swap(a, b);
    return {make(is_signed ? CMPSLTrr : CMPULTrr, MVT::i32, {a, b}), is_greater != includes_equal, true};
  }

  SDValue select_truth(SDValue comparison) {
    const Test test = test_of(comparison);
    if (test.is_inverted) return make(CMPEQri, MVT::i32, {test.value, number(0)});
    if (test.is_boolean && test.value->isMachineOpcode()) return test.value;
    return make(CMPNE, MVT::i32, {test.value, zero()});
  }

  // Any value that is zero when the test's is. A mask need not be cut down to one bit for that.
  SDValue tested_register(const Test& test) {
    if (test.value.getOpcode() != IpuISD::MASK_TO_BOOL) return test.value;
    return make(ATOM, MVT::i32, test.value.getOperand(0));
  }

  SDValue select_branch(SDValue branch) {
    const SDValue condition = branch.getOperand(1);
    const auto jump = [&](unsigned opcode, SDValue tested) {
      return make(opcode, MVT::Other, {tested, branch.getOperand(2), branch.getOperand(0)});
    };
    if (condition.getOpcode() == ISD::SETCC) {
      const ISD::CondCode code = cast<CondCodeSDNode>(condition.getOperand(2))->get();
      const SDValue bound = condition.getOperand(1);
      if (code == ISD::SETLT && isNullConstant(bound)) return jump(BRNEG, condition.getOperand(0));
      if (code == ISD::SETGT && isAllOnesConstant(bound)) return jump(BRPOS, condition.getOperand(0));
    }
    const Test test = test_of(condition);
    return jump(test.is_inverted ? BRZ : BRNZ, tested_register(test));
  }

  SDValue select_choice(SDValue choice) {
    const EVT type = choice.getValueType();
    const Test test = test_of(choice.getOperand(0));
    const SDValue if_set = choice.getOperand(test.is_inverted ? 2 : 1);
    const SDValue if_clear = choice.getOperand(test.is_inverted ? 1 : 2);
    if (type == MVT::i32) return make(MOVZ, type, {tested_register(test), if_set, if_clear});
    const bool in_pair = type.getSizeInBits() == 64;
    if (in_pair || test.value.getOpcode() != IpuISD::MASK_TO_BOOL)
      return make(in_pair ? CHOOSE_PAIR : CHOOSE, type, {tested_register(test), if_set, if_clear});
    const SDValue mask = test.value.getOperand(0);
    return make(OR_AUX, type, {make(AND_AUX, type, {if_set, mask}), make(ANDC_AUX, type, {if_clear, mask})});
  }

  // Returns a node with the same results, or nothing to leave the node to the patterns.
  SDValue select_by_hand(SDValue value) {
    const EVT type = value.getValueType();
    switch (value.getOpcode()) {
      case ISD::Constant: return constant(cast<ConstantSDNode>(value)->getZExtValue(), type);
      case ISD::ConstantFP:
      case ISD::BUILD_VECTOR: {
        const std::optional<std::uint32_t> bits = constant_bits(value);
        return bits ? constant(*bits, type) : SDValue();
      }
      case ISD::FrameIndex:
        return make(
            FRAME_ADDRESS, type,
            {CurDAG->getTargetFrameIndex(cast<FrameIndexSDNode>(value)->getIndex(), type), number(0)});
      case ISD::GlobalAddress: {
        const auto* global = cast<GlobalAddressSDNode>(value);
        return make(SETZI, type,
                    CurDAG->getTargetGlobalAddress(global->getGlobal(), place_, type, global->getOffset()));
      }
      case ISD::BlockAddress:
        return make(SETZI, type,
                    CurDAG->getTargetBlockAddress(cast<BlockAddressSDNode>(value)->getBlockAddress(), type));
      case ISD::JumpTable:
        return make(SETZI, type, CurDAG->getTargetJumpTable(cast<JumpTableSDNode>(value)->getIndex(), type));
      case ISD::ConstantPool: {
        const auto* entry = cast<ConstantPoolSDNode>(value);
        return make(
            SETZI, type,
            CurDAG->getTargetConstantPool(entry->getConstVal(), type, entry->getAlign(), entry->getOffset()));
      }
      case ISD::LOAD:
      case ISD::STORE: return select_access(*cast<LSBaseSDNode>(value));
      case ISD::SETCC: return select_truth(value);
      case ISD::BRCOND: return select_branch(value);
      case ISD::SELECT: return select_choice(value);
      case IpuISD::PAIR: return select_pair(value);
      case IpuISD::WORD:
        return CurDAG->getTargetExtractSubreg(isNullConstant(value.getOperand(1)) ? low_word : high_word,
                                              place_, type, value.getOperand(0));
      case IpuISD::RETYPE:
        return make(TargetOpcode::COPY_TO_REGCLASS, type, {value.getOperand(0), number(AuxRegClassID)});
      default: return {};
    }
  }

  SDLoc place_;
};

char selector_id;

}  // namespace

FunctionPass* make_instruction_selector(TargetMachine& machine) {
  return new SelectionDAGISelLegacy(selector_id, std::make_unique<Selector>(machine));
}

}  // namespace llvm::Ipu
