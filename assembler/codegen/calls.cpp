// The calling convention. Eight words travel in r0 to r7, a DPU's 64-bit value in an aligned pair. Other
// words, and all variadic ones, lie below the link area (see `link_bytes`) of the caller's frame, the first
// highest. A structure passed by value travels as the address of a copy.

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/IR/DiagnosticInfo.h>

#include "tilevm/assembler/codegen/block_calls.hpp"
#include "tilevm/assembler/codegen/lowering.hpp"

namespace llvm {
namespace {

namespace abi = tilevm::codegen;

constexpr int word_bytes = 4;
constexpr unsigned argument_registers = 8;

// Where one word of an argument or result travels: in a register or, without one, at an offset from the stack
// pointer at the call.
struct ArgumentLocation {
  Register reg;
  int offset = 0;
};

struct Assignment {
  SmallVector<ArgumentLocation> locations;
  int stack_bytes = 0;
  // Where a further word would go on the stack, and so where variadic arguments begin.
  int next_offset = 0;
};

bool is_variadic(const ISD::OutputArg& argument) { return !argument.IsFixed; }
bool is_variadic(const ISD::InputArg&) { return false; }

template <class Part>
Assignment assign(const SmallVectorImpl<Part>& parts, const MachineFunction& function) {
  Assignment result{.next_offset = -int(link_bytes(function)) - word_bytes};
  const auto on_stack = [&] {
    result.locations.push_back({Register(), result.next_offset});
    result.next_offset -= word_bytes;
    result.stack_bytes += word_bytes;
  };
  // A bit for each register that is taken.
  unsigned taken = 0;
  for (std::size_t i = 0; i < parts.size();) {
    const bool pair = is_dpu(function) && parts[i].ArgVT.getSizeInBits() == 64;
    const unsigned words = pair ? 2 : 1;
    const unsigned mask = pair ? 3 : 1;
    unsigned first = is_variadic(parts[i]) ? argument_registers : 0;
    while (first < argument_registers && (taken >> first & mask)) first += words;
    taken |= mask << first;
    // The low word comes first, and takes the odd register.
    for (unsigned word = words; word-- > 0; ++i) {
      if (first < argument_registers)
        result.locations.push_back({Tile::WordRegClass.getRegister(first + word)});
      else
        on_stack();
    }
  }
  return result;
}

SDValue offset_from(SDValue pointer, std::int64_t bytes, const SDLoc& place, SelectionDAG& dag) {
  const EVT type = pointer.getValueType();
  return dag.getNode(ISD::ADD, place, type, pointer, dag.getConstant(bytes, place, type));
}

// `ldma` and `sdma` move 1 + immediate + (top byte of the WRAM address) words of 8 bytes. A size that is not
// constant goes into that byte by the same instructions as in the vendor's code.
SDValue lower_dma(unsigned opcode, const TargetLowering::CallLoweringInfo& call) {
  SelectionDAG& dag = call.DAG;
  SDValue wram = call.OutVals[0];
  const SDValue bytes = call.OutVals[2];
  std::uint8_t immediate = 0;
  if (const auto* constant = dyn_cast<ConstantSDNode>(bytes)) {
    immediate = constant->getZExtValue() / 8 - 1;
  } else {
    // This computes (bytes >> 3) - 1.
    const SDValue further_words(
        dag.getMachineNode(Tile::LSR_ADD, call.DL, MVT::i32, dag.getAllOnesConstant(call.DL, MVT::i32), bytes,
                           dag.getTargetConstant(3, call.DL, MVT::i32)),
        0);
    // This flag reaches the machine instruction, where it tells access_notes.cpp of a transfer's size.
    SDNodeFlags mark;
    mark.setUnpredictable(true);
    further_words->setFlags(mark);
    wram = dag.getNode(
        ISD::ADD, call.DL, MVT::i32, wram,
        dag.getNode(ISD::SHL, call.DL, MVT::i32, further_words, dag.getConstant(24, call.DL, MVT::i32)));
  }
  return dag.getNode(opcode, call.DL, MVT::Other, call.Chain, wram, call.OutVals[1],
                     dag.getTargetConstant(immediate, call.DL, MVT::i32), dag.getSrcValue(call.CB));
}

// Turns a call to one of abi.hpp's builtins into its instruction. Returns the chain, or nothing for an
// ordinary call.
SDValue lower_builtin(const TargetLowering::CallLoweringInfo& call, SmallVectorImpl<SDValue>& results) {
  const Function* callee = call.CB ? call.CB->getCalledFunction() : nullptr;
  const std::string_view name = callee ? callee->getName() : "";
  if (name == abi::dma_read_builtin) return lower_dma(TileISD::LDMA, call);
  if (name == abi::dma_write_builtin) return lower_dma(TileISD::SDMA, call);
  if (name != abi::tasklet_builtin) return {};
  results.push_back(call.DAG.getNode(TileISD::TASKLET, call.DL, MVT::i32));
  return call.Chain;
}

// Copies a structure that is passed by value to the stack, and returns the copy's address.
SDValue copy_structure(SDValue original, ISD::ArgFlagsTy flags, TargetLowering::CallLoweringInfo& call) {
  SelectionDAG& dag = call.DAG;
  const Align alignment = flags.getNonZeroByValAlign();
  const unsigned bytes = flags.getByValSize();
  const SDValue copy = dag.CreateStackTemporary(TypeSize::getFixed(std::max(bytes, 1U)), alignment);
  call.Chain = dag.getMemcpy(call.Chain, call.DL, copy, original, dag.getIntPtrConstant(bytes, call.DL),
                             std::min(alignment, Align(8)), false, false, nullptr, false,
                             MachinePointerInfo(), MachinePointerInfo());
  return copy;
}

}  // namespace

SDValue TileLowering::LowerFormalArguments(SDValue chain, CallingConv::ID, bool variadic,
                                           const SmallVectorImpl<ISD::InputArg>& parameters,
                                           const SDLoc& place, SelectionDAG& dag,
                                           SmallVectorImpl<SDValue>& values) const {
  MachineFunction& function = dag.getMachineFunction();
  MachineFrameInfo& frame = function.getFrameInfo();
  const Assignment assignment = assign(parameters, function);
  for (const auto& [parameter, location] : zip(parameters, assignment.locations)) {
    if (location.reg) {
      const Register copy = function.addLiveIn(location.reg, &Tile::WordRegClass);
      values.push_back(dag.getCopyFromReg(chain, place, copy, parameter.VT));
    } else {
      const int slot = frame.CreateFixedObject(word_bytes, location.offset, true);
      values.push_back(dag.getLoad(parameter.VT, place, chain,
                                   dag.getFrameIndex(slot, getPointerTy(dag.getDataLayout())),
                                   MachinePointerInfo::getFixedStack(function, slot)));
    }
  }
  if (variadic)
    function.getInfo<TileFunctionInfo>()->first_variadic_argument =
        frame.CreateFixedObject(word_bytes, assignment.next_offset, true);
  return chain;
}

SDValue TileLowering::LowerCall(CallLoweringInfo& call, SmallVectorImpl<SDValue>& results) const {
  SelectionDAG& dag = call.DAG;
  MachineFunction& function = dag.getMachineFunction();
  const SDLoc& place = call.DL;
  const MVT pointer = getPointerTy(dag.getDataLayout());
  call.IsTailCall = false;
  if (const SDValue chain = lower_builtin(call, results)) return chain;
  if (const auto* helper = dyn_cast<ExternalSymbolSDNode>(call.Callee); helper && !dpu_)
    dag.getContext()->diagnose(DiagnosticInfoUnsupported(
        function.getFunction(),
        Twine("the wafer has no instruction for this operation (") + helper->getSymbol() + ")",
        place.getDebugLoc()));

  for (auto [argument, value] : zip(call.Outs, call.OutVals))
    if (argument.Flags.isByVal()) value = copy_structure(value, argument.Flags, call);

  const Assignment assignment = assign(call.Outs, function);
  SDValue chain = dag.getCALLSEQ_START(call.Chain, assignment.stack_bytes, 0, place);
  SmallVector<SDValue> stores{chain};
  for (const auto& [value, location] : zip(call.OutVals, assignment.locations)) {
    if (location.reg) continue;
    const SDValue top = dag.getCopyFromReg(chain, place, Tile::R22, pointer);
    stores.push_back(dag.getStore(chain, place, value, offset_from(top, location.offset, place, dag),
                                  MachinePointerInfo::getUnknownStack(function), Align(word_bytes)));
  }
  chain = dag.getTokenFactor(place, stores);

  SDValue glue;
  SmallVector<SDValue> operands{chain, call.Callee};
  for (const Value* block : block_pointers_of(call)) operands.push_back(dag.getSrcValue(block));
  for (const auto& [value, location] : zip(call.OutVals, assignment.locations)) {
    if (!location.reg) continue;
    chain = dag.getCopyToReg(chain, place, location.reg, value, glue);
    glue = chain.getValue(1);
    operands.push_back(dag.getRegister(location.reg, value.getValueType()));
  }
  operands[0] = chain;
  const TargetRegisterInfo& registers = *function.getSubtarget().getRegisterInfo();
  operands.push_back(dag.getRegisterMask(registers.getCallPreservedMask(function, call.CallConv)));
  if (glue) operands.push_back(glue);
  chain = dag.getNode(TileISD::CALL, place, dag.getVTList(MVT::Other, MVT::Glue), operands);
  chain = dag.getCALLSEQ_END(chain, assignment.stack_bytes, 0, chain.getValue(1), place);
  glue = chain.getValue(1);

  // When LLVM calls a helper late, it has already forgotten that the result's halves belong together.
  if (call.RetTy->isIntegerTy(64))
    for (ISD::InputArg& half : call.Ins) half.ArgVT = MVT::i64;
  const Assignment returned = assign(call.Ins, function);
  for (const auto& [result, location] : zip(call.Ins, returned.locations)) {
    results.push_back(dag.getCopyFromReg(chain, place, location.reg, result.VT, glue));
    chain = results.back().getValue(1);
    glue = results.back().getValue(2);
  }
  return chain;
}

bool TileLowering::CanLowerReturn(CallingConv::ID, MachineFunction& function, bool,
                                  const SmallVectorImpl<ISD::OutputArg>& results, LLVMContext&) const {
  return assign(results, function).stack_bytes == 0;
}

SDValue TileLowering::LowerReturn(SDValue chain, CallingConv::ID, bool,
                                  const SmallVectorImpl<ISD::OutputArg>& results,
                                  const SmallVectorImpl<SDValue>& values, const SDLoc& place,
                                  SelectionDAG& dag) const {
  const Assignment assignment = assign(results, dag.getMachineFunction());
  SDValue glue;
  SmallVector<SDValue> operands{chain};
  for (const auto& [value, location] : zip(values, assignment.locations)) {
    chain = dag.getCopyToReg(chain, place, location.reg, value, glue);
    glue = chain.getValue(1);
    operands.push_back(dag.getRegister(location.reg, value.getValueType()));
  }
  operands[0] = chain;
  if (glue) operands.push_back(glue);
  return dag.getNode(TileISD::RETURN, place, MVT::Other, operands);
}

// `__builtin_return_address` and `__builtin_frame_address`. Both may give 0 for frames further out.
SDValue TileLowering::lower_frame_query(SDValue query, SelectionDAG& dag) const {
  MachineFunction& function = dag.getMachineFunction();
  const SDLoc place(query);
  if (!isNullConstant(query.getOperand(0))) return dag.getConstant(0, place, query.getValueType());
  if (query.getOpcode() == ISD::FRAMEADDR)
    return dag.getFrameIndex(function.getFrameInfo().CreateFixedObject(1, 0, false), query.getValueType());
  return dag.getCopyFromReg(dag.getEntryNode(), place, function.addLiveIn(Tile::R23, &Tile::WordRegClass),
                            query.getValueType());
}

SDValue TileLowering::lower_stack_operation(SDValue value, SelectionDAG& dag) const {
  const SDLoc place(value);
  const MVT pointer = getPointerTy(dag.getDataLayout());
  const SDValue chain = value.getOperand(0);
  const SDValue operand = value.getOperand(1);

  if (value.getOpcode() == ISD::VASTART) {
    const int first = dag.getMachineFunction().getInfo<TileFunctionInfo>()->first_variadic_argument;
    return dag.getStore(chain, place, dag.getFrameIndex(first, pointer), operand, MachinePointerInfo());
  }
  if (value.getOpcode() == ISD::VAARG) {
    const SDValue next = dag.getLoad(pointer, place, chain, operand, MachinePointerInfo());
    const SDValue advanced = dag.getStore(next.getValue(1), place, offset_from(next, -word_bytes, place, dag),
                                          operand, MachinePointerInfo());
    return dag.getLoad(value.getValueType(), place, advanced, next, MachinePointerInfo());
  }
  // What remains is a block of variable size, which LLVM has rounded to the stack's alignment.
  const SDValue block = dag.getCopyFromReg(chain, place, Tile::R22, pointer);
  const SDValue top = dag.getNode(ISD::ADD, place, pointer, block, operand);
  return dag.getMergeValues({block, dag.getCopyToReg(block.getValue(1), place, Tile::R22, top)}, place);
}

std::pair<unsigned, const TargetRegisterClass*> TileLowering::getRegForInlineAsmConstraint(
    const TargetRegisterInfo* registers, StringRef constraint, MVT type) const {
  const bool wide = dpu_ && (type == MVT::i64 || type == MVT::f64);
  if (constraint == "r") return {0, wide ? &Tile::PairRegClass : &Tile::WordRegClass};
  for (const MCPhysReg pair : Tile::PairRegClass)
    if (dpu_ && constraint.drop_front().drop_back().equals_insensitive(registers->getRegAsmName(pair)))
      return {pair, &Tile::PairRegClass};
  return TargetLowering::getRegForInlineAsmConstraint(registers, constraint, type);
}

Register TileLowering::getRegisterByName(const char* name, LLT, const MachineFunction& function) const {
  if (StringRef(name) != "r22")
    function.getFunction().getContext().diagnose(DiagnosticInfoUnsupported(
        function.getFunction(), Twine("only r22 can hold a global register variable, not ") + name,
        function.getFunction().getSubprogram()));
  return Tile::R22;
}

// Only inline assembly sees a 64-bit value as one register.

unsigned TileLowering::getNumRegisters(LLVMContext& context, EVT type,
                                       std::optional<MVT> register_type) const {
  return register_type == MVT::Untyped ? 1 : TargetLowering::getNumRegisters(context, type);
}

bool TileLowering::splitValueIntoRegisterParts(SelectionDAG& dag, const SDLoc& place, SDValue value,
                                               SDValue* parts, unsigned, MVT part_type,
                                               std::optional<CallingConv::ID>) const {
  if (part_type != MVT::Untyped) return false;
  const SDValue bits = dag.getBitcast(value.getValueType().changeTypeToInteger(), value);
  const auto [low, high] =
      dag.SplitScalar(dag.getAnyExtOrTrunc(bits, place, MVT::i64), place, MVT::i32, MVT::i32);
  parts[0] = dag.getNode(TileISD::MAKE_PAIR, place, MVT::Untyped, low, high);
  return true;
}

SDValue TileLowering::joinRegisterPartsIntoValue(SelectionDAG& dag, const SDLoc& place, const SDValue* parts,
                                                 unsigned, MVT part_type, EVT type,
                                                 std::optional<CallingConv::ID>) const {
  if (part_type != MVT::Untyped) return {};
  const SDValue low = dag.getTargetExtractSubreg(Tile::low_word, place, MVT::i32, parts[0]);
  const SDValue high = dag.getTargetExtractSubreg(Tile::high_word, place, MVT::i32, parts[0]);
  const SDValue bits = dag.getNode(ISD::BUILD_PAIR, place, MVT::i64, low, high);
  return dag.getBitcast(type, dag.getAnyExtOrTrunc(bits, place, type.changeTypeToInteger()));
}

}  // namespace llvm
