// Instruction selection that TableGen's patterns cannot express: addresses, comparisons and register pairs.

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/SelectionDAGISel.h>
#include <llvm/Target/TargetMachine.h>

#include "tilevm/assembler/codegen/lowering.hpp"

namespace llvm {
namespace {

Condition condition_of(ISD::CondCode code) {
  switch (code) {
    case ISD::SETEQ: return Condition::eq;
    case ISD::SETNE: return Condition::neq;
    case ISD::SETULT: return Condition::ltu;
    case ISD::SETUGE: return Condition::geu;
    case ISD::SETULE: return Condition::leu;
    case ISD::SETUGT: return Condition::gtu;
    case ISD::SETLT: return Condition::lts;
    case ISD::SETGE: return Condition::ges;
    case ISD::SETLE: return Condition::les;
    default: return Condition::gts;
  }
}

// For the high words of a 64-bit comparison: the borrow alone cannot tell whether the low words were equal.
Condition extended(Condition condition) {
  switch (condition) {
    case Condition::eq: return Condition::xz;
    case Condition::neq: return Condition::xnz;
    case Condition::leu: return Condition::xleu;
    case Condition::gtu: return Condition::xgtu;
    case Condition::les: return Condition::xles;
    case Condition::gts: return Condition::xgts;
    default: return condition;
  }
}

bool is_integer_comparison(SDValue value) {
  return value.getOpcode() == TileISD::COMPARE64 ||
         (value.getOpcode() == ISD::SETCC && value.getOperand(0).getValueType().isInteger());
}

// The constant that two words make, if the high one only repeats the low one's sign.
std::optional<std::int32_t> as_extended_word(SDValue low, SDValue high) {
  const auto* value = dyn_cast<ConstantSDNode>(low);
  const auto* sign = dyn_cast<ConstantSDNode>(high);
  if (!value || !sign || sign->getSExtValue() != value->getSExtValue() >> 31) return std::nullopt;
  return value->getSExtValue();
}

// An instruction that compares, with its operands from the condition on.
struct Comparison {
  unsigned opcode;
  SmallVector<SDValue, 8> operands;
};

// The opcodes of one kind of comparison, and the width of its immediate on the DPU.
struct ComparisonForms {
  unsigned with_register, with_immediate, of_pairs, dpu_immediate_bits;
};

constexpr ComparisonForms branch_forms{Tile::BRANCHrr, Tile::BRANCHri, Tile::BRANCH64, 11};
constexpr ComparisonForms dpu_set_forms{Tile::SETrr, Tile::SETri, Tile::SET64, 24};
constexpr ComparisonForms wse_set_forms{Tile::WSE_SETrr, Tile::WSE_SETri};

class Selector : public SelectionDAGISel {
 public:
  explicit Selector(TargetMachine& machine) : SelectionDAGISel(machine, machine.getOptLevel()) {}

  void Select(SDNode* node) override {
    if (node->isMachineOpcode())
      node->setNodeId(-1);
    else if (!select_by_hand(node))
      SelectCode(node);
  }

  bool SelectInlineAsmMemoryOperand(const SDValue& address, InlineAsm::ConstraintCode,
                                    std::vector<SDValue>& operands) override {
    operands.resize(2);
    return !select_address(address, operands[0], operands[1]);
  }

 private:
#include "dag-isel.inc"

  bool is_dpu() const { return llvm::is_dpu(*MF); }

  SDValue number(std::int64_t value) { return CurDAG->getTargetConstant(value, SDLoc(), MVT::i32); }

  bool select_constant(SDValue value, SDValue& constant) {
    const EVT type = value.getValueType();
    if (const auto* integer = dyn_cast<ConstantSDNode>(value))
      constant = CurDAG->getTargetConstant(integer->getAPIntValue(), SDLoc(), type);
    else if (const auto* real = dyn_cast<ConstantFPSDNode>(value))
      constant = number(real->getValueAPF().bitcastToAPInt().getSExtValue());
    else if (const auto* global = dyn_cast<GlobalAddressSDNode>(value))
      constant = CurDAG->getTargetGlobalAddress(global->getGlobal(), SDLoc(), type, global->getOffset());
    else if (const auto* external = dyn_cast<ExternalSymbolSDNode>(value))
      constant = CurDAG->getTargetExternalSymbol(external->getSymbol(), type);
    else if (const auto* table = dyn_cast<JumpTableSDNode>(value))
      constant = CurDAG->getTargetJumpTable(table->getIndex(), type);
    else if (const auto* label = dyn_cast<BlockAddressSDNode>(value))
      constant = CurDAG->getTargetBlockAddress(label->getBlockAddress(), type, label->getOffset());
    else if (const auto* pooled = dyn_cast<ConstantPoolSDNode>(value))
      constant =
          CurDAG->getTargetConstantPool(pooled->getConstVal(), type, pooled->getAlign(), pooled->getOffset());
    else
      return false;
    return true;
  }

  // Any value matches. The tasklet's number, times 1, 2, 4 or 8, is read from its own register.
  bool select_source(SDValue value, SDValue& source) {
    constexpr MCPhysReg multiples[] = {Tile::ID, Tile::ID2, Tile::ID4, Tile::ID8};
    source = value;
    std::uint64_t shift = 0;
    if (value.getOpcode() == ISD::SHL && isa<ConstantSDNode>(value.getOperand(1))) {
      shift = value.getConstantOperandVal(1);
      value = value.getOperand(0);
    }
    if (value.getOpcode() == TileISD::TASKLET && shift < std::size(multiples))
      source = CurDAG->getRegister(multiples[shift], MVT::i32);
    return true;
  }

  // The value that a shift acts on. 1 and -1 are read from their registers.
  bool select_shifted(SDValue value, SDValue& source) {
    if (!isOneConstant(value) && !isAllOnesConstant(value)) return select_source(value, source);
    source = CurDAG->getRegister(isOneConstant(value) ? Tile::ONE : Tile::LNEG, MVT::i32);
    return true;
  }

  // The WSE's shifts take their count modulo 32, so a mask that keeps the low five bits is dropped.
  bool select_shift_count(SDValue value, SDValue& count) {
    const auto* mask =
        value.getOpcode() == ISD::AND ? dyn_cast<ConstantSDNode>(value.getOperand(1)) : nullptr;
    count = mask && mask->getZExtValue() % 32 == 31 ? value.getOperand(0) : value;
    return true;
  }

  // The DPU's offsets have 24 bits, which hold any address of WRAM but not those of MRAM.
  bool select_offset(SDValue value, SDValue& offset) {
    const auto* integer = dyn_cast<ConstantSDNode>(value);
    if (integer && !isInt<23>(integer->getSExtValue())) return false;
    const auto* global = dyn_cast<GlobalAddressSDNode>(value);
    if (global && (global->getAddressSpace() != 0 || !isInt<23>(global->getOffset()))) return false;
    return select_constant(value, offset);
  }

  bool select_address(SDValue address, SDValue& base, SDValue& offset) {
    if (select_offset(address, offset)) {
      base = CurDAG->getRegister(Tile::ZERO, address.getValueType());
      return true;
    }
    base = address;
    offset = number(0);
    if (address.getOpcode() == ISD::ADD || CurDAG->isADDLike(address)) {
      if (select_offset(address.getOperand(1), offset))
        base = address.getOperand(0);
      else if (select_offset(address.getOperand(0), offset))
        base = address.getOperand(1);
    }
    if (base.getOpcode() == ISD::FrameIndex && isa<ConstantSDNode>(offset))
      base = CurDAG->getTargetFrameIndex(cast<FrameIndexSDNode>(base)->getIndex(), base.getValueType());
    return select_source(base, base);
  }

  // An address for a store of an immediate, whose offset has only 12 bits.
  bool select_near_address(SDValue address, SDValue& base, SDValue& offset) {
    select_address(address, base, offset);
    const auto* distance = dyn_cast<ConstantSDNode>(offset);
    return distance && isInt<12>(distance->getSExtValue());
  }

  SDValue source(SDValue value) {
    if (isNullConstant(value)) return CurDAG->getRegister(Tile::ZERO, value.getValueType());
    select_source(value, value);
    return value;
  }

  bool select_immediate(SDValue value, unsigned dpu_bits, SDValue& immediate) {
    const auto* integer = dyn_cast<ConstantSDNode>(value);
    if (is_dpu() && !(integer && isIntN(dpu_bits, integer->getSExtValue()))) return false;
    return select_constant(value, immediate);
  }

  // Like the vendor's compiler, compares with a 64-bit constant by first moving it into a pair.
  std::pair<SDValue, SDValue> in_registers(SDValue low, SDValue high, const SDLoc& place) {
    const std::optional<std::int32_t> constant = as_extended_word(low, high);
    if (!constant) return {low, high};
    return words_of(CurDAG->getMachineNode(Tile::MOVE_S, place, MVT::Untyped, number(*constant)));
  }

  std::pair<SDValue, SDValue> words_of(SDNode* pair) {
    return {CurDAG->getTargetExtractSubreg(Tile::low_word, SDLoc(pair), MVT::i32, {pair, 0}),
            CurDAG->getTargetExtractSubreg(Tile::high_word, SDLoc(pair), MVT::i32, {pair, 0})};
  }

  // The instruction among `forms` that tests `truth`. A value that is no comparison is compared with zero.
  Comparison select_comparison(SDValue truth, const ComparisonForms& forms) {
    if (truth.getOpcode() == TileISD::COMPARE64) {
      const Condition condition = extended(condition_of(cast<CondCodeSDNode>(truth.getOperand(4))->get()));
      const auto [low, high] = in_registers(truth.getOperand(1), truth.getOperand(3), SDLoc(truth));
      return {forms.of_pairs, {number(int(condition)), truth.getOperand(0), low, truth.getOperand(2), high}};
    }
    SDValue a = truth;
    SDValue b = number(0);
    Condition condition = Condition::neq;
    if (is_integer_comparison(truth)) {
      a = truth.getOperand(0);
      b = truth.getOperand(1);
      condition = condition_of(cast<CondCodeSDNode>(truth.getOperand(2))->get());
    }
    const unsigned width = a.getValueType() == MVT::i16 ? compare_halves : 0;
    const bool immediate = select_immediate(b, forms.dpu_immediate_bits, b);
    return {immediate ? forms.with_immediate : forms.with_register,
            {number(int(condition) + width), source(a), b}};
  }

  SDValue make_pair(SDValue low, SDValue high, const SDLoc& place) {
    const SDValue operands[] = {number(Tile::PairRegClassID), low, number(Tile::low_word), high,
                                number(Tile::high_word)};
    return {CurDAG->getMachineNode(TargetOpcode::REG_SEQUENCE, place, MVT::Untyped, operands), 0};
  }

  void replace_by_words(SDNode* node, SDNode* pair) {
    const auto [low, high] = words_of(pair);
    ReplaceUses({node, 0}, low);
    ReplaceUses({node, 1}, high);
    CurDAG->RemoveDeadNode(node);
  }

  void select_load_pair(MemSDNode* load) {
    // The loads of 1, 2, 4 and 8 bytes.
    constexpr unsigned loads[] = {Tile::LBS_S, Tile::LHS_S, Tile::LW_S, Tile::LD};
    const SDLoc place(load);
    SDValue base;
    SDValue offset;
    select_address(load->getOperand(1), base, offset);
    MachineSDNode* pair = CurDAG->getMachineNode(loads[Log2_32(load->getMemoryVT().getStoreSize())], place,
                                                 MVT::Untyped, MVT::Other, base, offset, load->getChain());
    CurDAG->setNodeMemRefs(pair, {load->getMemOperand()});
    ReplaceUses({load, 2}, {pair, 1});
    replace_by_words(load, pair);
  }

  void select_store_pair(MemSDNode* store) {
    const SDLoc place(store);
    const std::optional<std::int32_t> constant = as_extended_word(store->getOperand(1), store->getOperand(2));
    SDValue base;
    SDValue offset;
    const bool immediate =
        select_near_address(store->getOperand(3), base, offset) && constant && isInt<16>(*constant);
    const SDValue value =
        immediate ? number(*constant) : make_pair(store->getOperand(1), store->getOperand(2), place);
    MachineSDNode* selected = CurDAG->getMachineNode(immediate ? Tile::SDi : Tile::SD, place, MVT::Other,
                                                     {base, offset, value, store->getChain()});
    CurDAG->setNodeMemRefs(selected, {store->getMemOperand()});
    ReplaceNode(store, selected);
  }

  // A memory operand that says only where a pointer came from, for access notes.
  MachineMemOperand* noted_pointer(const Value* pointer, MachineMemOperand::Flags flags) {
    const bool is_pointer = pointer != nullptr && pointer->getType()->isPointerTy();
    return MF->getMachineMemOperand(is_pointer ? MachinePointerInfo(pointer) : MachinePointerInfo(),
                                    flags | MachineMemOperand::MOVolatile,
                                    LocationSize::beforeOrAfterPointer(), Align());
  }

  // A block function's destination becomes a memory operand that stores, and its source one that loads.
  bool select_block_call(SDNode* call) {
    SmallVector<SDValue> operands;
    SmallVector<MachineMemOperand*> blocks;
    for (const SDValue operand : call->op_values()) {
      if (const auto* block = dyn_cast<SrcValueSDNode>(operand))
        blocks.push_back(noted_pointer(
            block->getValue(), blocks.empty() ? MachineMemOperand::MOStore : MachineMemOperand::MOLoad));
      else
        operands.push_back(operand);
    }
    if (blocks.empty()) return false;
    // A node with glue is always changed in place.
    SelectCode(CurDAG->MorphNodeTo(call, TileISD::CALL, call->getVTList(), operands));
    CurDAG->setNodeMemRefs(cast<MachineSDNode>(call), blocks);
    return true;
  }

  void select_transfer(SDNode* transfer, unsigned opcode) {
    const auto& call = *cast<CallBase>(cast<SrcValueSDNode>(transfer->getOperand(4))->getValue());
    const auto flags =
        MachineMemOperand::MOLoad | MachineMemOperand::MOStore | tilevm::codegen::flags_of_marks(call);
    const auto memory = [&](unsigned argument) { return noted_pointer(call.getArgOperand(argument), flags); };
    SDValue wram;
    select_source(transfer->getOperand(1), wram);
    SDNode* selected = CurDAG->SelectNodeTo(
        transfer, opcode, MVT::Other,
        {wram, transfer->getOperand(2), transfer->getOperand(3), transfer->getOperand(0)});
    CurDAG->setNodeMemRefs(cast<MachineSDNode>(selected), {memory(0), memory(1)});
  }

  bool replace(SDNode* node, unsigned opcode, ArrayRef<SDValue> operands) {
    CurDAG->SelectNodeTo(node, opcode, node->getValueType(0), operands);
    return true;
  }

  bool select_sequence(SDNode* node, unsigned opcode) {
    CurDAG->SelectNodeTo(node, opcode, MVT::i32, MVT::i32, SmallVector<SDValue>(node->op_values()));
    return true;
  }

  // Returns false to leave the node to TableGen's patterns.
  bool select_by_hand(SDNode* node) {
    const SDValue value(node, 0);
    SDValue base;
    SDValue offset;
    switch (node->getOpcode()) {
      case ISD::Constant:
      case ISD::ConstantFP:
      case ISD::GlobalAddress:
      case ISD::ExternalSymbol:
      case ISD::JumpTable:
      case ISD::BlockAddress:
      case ISD::ConstantPool: return select_constant(value, offset) && replace(node, Tile::MOVEi, {offset});
      case ISD::FrameIndex:
      case ISD::ADD:
      case ISD::OR:
        select_address(value, base, offset);
        return base.getOpcode() == ISD::TargetFrameIndex &&
               replace(node, Tile::FRAME_ADDRESS, {base, offset});
      case TileISD::TASKLET:
      case ISD::SHL: return source(value) != value && replace(node, Tile::MOVEr, {source(value)});
      case ISD::BRCOND: {
        Comparison branch = select_comparison(node->getOperand(1), branch_forms);
        branch.operands.append({node->getOperand(2), node->getOperand(0)});
        return replace(node, branch.opcode, branch.operands);
      }
      case ISD::SELECT: {
        if (!is_dpu()) return false;
        Comparison branch = select_comparison(node->getOperand(0), branch_forms);
        branch.operands.insert(branch.operands.begin(),
                               {node->getOperand(1), node->getOperand(2), number(branch.opcode)});
        return replace(node, Tile::CHOOSE, branch.operands);
      }
      case ISD::ZERO_EXTEND:
      case ISD::SETCC:
      case TileISD::COMPARE64: {
        // A comparison writes the whole register, even where its type is i16.
        const SDValue truth = node->getOpcode() == ISD::ZERO_EXTEND ? node->getOperand(0) : value;
        if (!is_integer_comparison(truth)) return false;
        const Comparison set = select_comparison(truth, is_dpu() ? dpu_set_forms : wse_set_forms);
        return replace(node, set.opcode, set.operands);
      }
      case TileISD::MUL_U16: return select_sequence(node, Tile::MUL_U16);
      case TileISD::MUL_S16: return select_sequence(node, Tile::MUL_S16);
      case ISD::SHL_PARTS: return select_sequence(node, Tile::LSL64);
      case ISD::SRL_PARTS: return select_sequence(node, Tile::LSR64);
      case ISD::SRA_PARTS: return select_sequence(node, Tile::ASR64);
      case TileISD::MAKE_PAIR:
        ReplaceNode(node, make_pair(node->getOperand(0), node->getOperand(1), SDLoc(node)).getNode());
        return true;
      case TileISD::EXTEND_SIGN:
      case TileISD::EXTEND_ZERO: {
        const unsigned move = node->getOpcode() == TileISD::EXTEND_SIGN ? Tile::MOVE_S : Tile::MOVE_U;
        replace_by_words(node, CurDAG->getMachineNode(move, SDLoc(node), MVT::Untyped, node->getOperand(0)));
        return true;
      }
      case TileISD::CALL: return select_block_call(node);
      case TileISD::LDMA: select_transfer(node, Tile::LDMA); return true;
      case TileISD::SDMA: select_transfer(node, Tile::SDMA); return true;
      case TileISD::LOAD_PAIR: select_load_pair(cast<MemSDNode>(node)); return true;
      case TileISD::STORE_PAIR: select_store_pair(cast<MemSDNode>(node)); return true;
      default: return false;
    }
  }
};

char selector_id;

}  // namespace

FunctionPass* make_instruction_selector(TargetMachine& machine) {
  return new SelectionDAGISelLegacy(selector_id, std::make_unique<Selector>(machine));
}

}  // namespace llvm
