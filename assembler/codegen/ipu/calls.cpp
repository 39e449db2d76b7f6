// The calling convention, which is the vendor's since hand-written assembly calls C++. Integers travel in $m0
// to $m3 and floats in $a0 to $a5, a 64-bit vector in an aligned pair. The rest, and every argument of a
// variadic function, lie on the stack from $m11 upwards. A structure travels as the address of a copy.

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/IR/DiagnosticInfo.h>

#include "tilevm/assembler/codegen/ipu/lowering.hpp"

namespace llvm::Ipu {
namespace {

constexpr unsigned word_bytes = 4;
constexpr unsigned main_argument_registers = 4;
constexpr unsigned aux_argument_registers = 6;

// The lanes of such a vector travel side by side in one word or two, although they are computed one by one.
bool is_packed(EVT type) {
  return type.isVector() && type.isInteger() && (type.getSizeInBits() == 32 || type.getSizeInBits() == 64);
}

// Where a part of an argument or result travels: in a register or, without one, at an offset from $m11.
struct ArgumentLocation {
  Register reg;
  unsigned offset = 0;
};

struct Assignment {
  SmallVector<ArgumentLocation> locations;
  unsigned stack_bytes = 0;
};

template <class Part>
Assignment assign(const SmallVectorImpl<Part>& parts, bool is_variadic = false) {
  Assignment result;
  // For each file, a bit for each register that is taken.
  unsigned taken_in_main = 0;
  unsigned taken_in_aux = 0;
  while (result.locations.size() < parts.size()) {
    const Part& part = parts[result.locations.size()];
    const bool in_aux = part.VT.isFloatingPoint();
    const bool is_packed_pair = is_packed(part.ArgVT) && part.ArgVT.getSizeInBits() == 64;
    const unsigned words = is_packed_pair || part.VT.getSizeInBits() == 64 ? 2 : 1;
    const unsigned mask = (1U << words) - 1;
    const unsigned available = in_aux ? aux_argument_registers : main_argument_registers;
    unsigned& taken = in_aux ? taken_in_aux : taken_in_main;
    unsigned first = is_variadic ? available : 0;
    while (first < available && (taken >> first & mask) != 0) first += words;

    if (first >= available) {
      const unsigned offset = alignTo(result.stack_bytes, is_variadic ? word_bytes : words * word_bytes);
      result.locations.push_back({{}, offset});
      if (is_packed_pair) result.locations.push_back({{}, offset + word_bytes});
      result.stack_bytes = offset + words * word_bytes;
      continue;
    }
    taken |= mask << first;
    if (in_aux && words == 2)
      result.locations.push_back({AuxPairRegClass.getRegister(first / 2)});
    else
      for (unsigned word = 0; word < words; ++word)
        result.locations.push_back({(in_aux ? AuxRegClass : MainRegClass).getRegister(first + word)});
  }
  return result;
}

// Copies a structure that is passed by value to the stack, and returns the copy's address.
SDValue copy_structure(SDValue original, ISD::ArgFlagsTy flags, TargetLowering::CallLoweringInfo& call) {
  SelectionDAG& dag = call.DAG;
  const Align wanted = flags.getNonZeroByValAlign();
  const Align alignment = std::min(wanted, Align(8));
  const unsigned bytes = flags.getByValSize();
  // The stack has no more alignment than 8, so a copy that needs more lies within a larger block.
  const unsigned slack = wanted.value() - alignment.value();
  SDValue copy = dag.CreateStackTemporary(TypeSize::getFixed(std::max(bytes, 1U) + slack), alignment);
  if (slack != 0)
    copy = dag.getNode(ISD::AND, call.DL, MVT::i32,
                       dag.getObjectPtrOffset(call.DL, copy, TypeSize::getFixed(slack)),
                       dag.getConstant(std::uint32_t(-wanted.value()), call.DL, MVT::i32));
  call.Chain =
      dag.getMemcpy(call.Chain, call.DL, copy, original, dag.getIntPtrConstant(bytes, call.DL), alignment,
                    false, false, nullptr, false, MachinePointerInfo(), MachinePointerInfo());
  return copy;
}

// Recognises the routines for singles and halves by names such as __addsf3, __gnu_h2f_ieee and sinf.
bool is_float_routine(StringRef name) {
  return name.contains("sf") || name.contains("hf") || name.starts_with("__gnu_") ||
         (name.ends_with("f") && !name.starts_with("__"));
}

// Workers and the supervisor pass floats differently, so some calls between them cannot work.
void check_context(const TargetLowering::CallLoweringInfo& call) {
  const Function& caller = call.DAG.getMachineFunction().getFunction();
  const auto refuse = [&](const Twine& message) {
    caller.getContext().diagnose(DiagnosticInfoUnsupported(caller, message, call.DL.getDebugLoc()));
  };
  const auto* routine = dyn_cast<ExternalSymbolSDNode>(call.Callee);
  if (on_supervisor(caller) && routine && is_float_routine(routine->getSymbol()))
    refuse("the supervisor cannot compute with floats or halves; it can only copy them");
  const Function* callee = call.CB ? call.CB->getCalledFunction() : nullptr;
  if (!on_supervisor(caller) && callee && on_supervisor(*callee))
    refuse("a worker cannot call a function that has the target \"supervisor\"");
}

// Copies values into their registers, and adds those and the glue to the operands of a call or a return.
void pass_in_registers(ArrayRef<SDValue> values, const Assignment& assignment, const SDLoc& place,
                       SelectionDAG& dag, SmallVectorImpl<SDValue>& operands) {
  SDValue glue;
  for (const auto& [value, location] : zip(values, assignment.locations)) {
    if (!location.reg) continue;
    operands[0] = dag.getCopyToReg(operands[0], place, location.reg, value, glue);
    glue = operands[0].getValue(1);
    operands.push_back(dag.getRegister(location.reg, value.getValueType()));
  }
  if (glue) operands.push_back(glue);
}

// Accepts a register's name in either of its spellings.
MCRegister register_named(StringRef name) {
  name =
      StringSwitch<StringRef>(name).Case("$m12", "$mworker_base").Case("$m13", "$mvertex_base").Default(name);
  for (unsigned reg = 1; reg < NUM_TARGET_REGS; ++reg)
    if (name_of(reg) == name) return reg;
  return {};
}

}  // namespace

SDValue Lowering::LowerFormalArguments(SDValue chain, CallingConv::ID, bool variadic,
                                       const SmallVectorImpl<ISD::InputArg>& parameters, const SDLoc& place,
                                       SelectionDAG& dag, SmallVectorImpl<SDValue>& values) const {
  MachineFunction& function = dag.getMachineFunction();
  MachineFrameInfo& frame = function.getFrameInfo();
  const Assignment assignment = assign(parameters, variadic);
  for (const auto& [parameter, location] : zip(parameters, assignment.locations)) {
    if (location.reg) {
      const Register copy = function.addLiveIn(location.reg, getRegClassFor(parameter.VT));
      values.push_back(dag.getCopyFromReg(chain, place, copy, parameter.VT));
    } else {
      const int slot = frame.CreateFixedObject(parameter.VT.getStoreSize(), location.offset, true);
      values.push_back(dag.getLoad(parameter.VT, place, chain, dag.getFrameIndex(slot, MVT::i32),
                                   MachinePointerInfo::getFixedStack(function, slot),
                                   frame.getObjectAlign(slot)));
    }
  }
  if (variadic)
    function.getInfo<FunctionInfo>()->first_variadic_argument =
        frame.CreateFixedObject(word_bytes, assignment.stack_bytes, true);
  return chain;
}

SDValue Lowering::LowerCall(CallLoweringInfo& call, SmallVectorImpl<SDValue>& results) const {
  SelectionDAG& dag = call.DAG;
  MachineFunction& function = dag.getMachineFunction();
  const SDLoc& place = call.DL;
  call.IsTailCall = false;
  SDValue callee = call.Callee;
  if (const auto* global = dyn_cast<GlobalAddressSDNode>(callee)) {
    if (const StringRef name = global->getGlobal()->getName(); name.starts_with(count_down_function)) {
      const unsigned step = name == short_count_down_function ? COUNT_DOWN_SHORT : COUNT_DOWN;
      results.emplace_back(dag.getMachineNode(step, place, MVT::i32, call.OutVals[0]), 0);
      return call.Chain;
    }
    callee = dag.getTargetGlobalAddress(global->getGlobal(), place, MVT::i32, global->getOffset());
  } else if (const auto* routine = dyn_cast<ExternalSymbolSDNode>(callee)) {
    callee = dag.getTargetExternalSymbol(routine->getSymbol(), MVT::i32);
  }
  check_context(call);

  for (auto [argument, value] : zip(call.Outs, call.OutVals))
    if (argument.Flags.isByVal()) value = copy_structure(value, argument.Flags, call);
  const Assignment assignment = assign(call.Outs, call.IsVarArg);
  const std::uint64_t stack_bytes = alignTo(assignment.stack_bytes, 8);
  SDValue chain = dag.getCALLSEQ_START(call.Chain, stack_bytes, 0, place);
  SmallVector<SDValue> stores{chain};
  for (auto [value, location] : zip(call.OutVals, assignment.locations)) {
    if (location.reg) continue;
    const SDValue bottom = dag.getCopyFromReg(chain, place, stack_pointer, MVT::i32);
    // A half has a word to itself, which one instruction can store.
    const SDValue whole =
        value.getValueType() == MVT::f16 ? dag.getNode(IpuISD::RETYPE, place, MVT::f32, value) : value;
    stores.push_back(dag.getStore(
        chain, place, whole, dag.getObjectPtrOffset(place, bottom, TypeSize::getFixed(location.offset)),
        MachinePointerInfo::getUnknownStack(function), commonAlignment(Align(8), location.offset)));
  }

  const TargetRegisterInfo& registers = *function.getSubtarget().getRegisterInfo();
  SmallVector<SDValue> operands{dag.getTokenFactor(place, stores), callee,
                                dag.getRegisterMask(registers.getCallPreservedMask(function, call.CallConv))};
  pass_in_registers(call.OutVals, assignment, place, dag, operands);
  chain = dag.getNode(IpuISD::CALL, place, dag.getVTList(MVT::Other, MVT::Glue), operands);
  chain = dag.getCALLSEQ_END(chain, stack_bytes, 0, chain.getValue(1), place);

  SDValue glue = chain.getValue(1);
  const Assignment returned = assign(call.Ins);
  for (const auto& [result, location] : zip(call.Ins, returned.locations)) {
    results.push_back(dag.getCopyFromReg(chain, place, location.reg, result.VT, glue));
    chain = results.back().getValue(1);
    glue = results.back().getValue(2);
  }
  return chain;
}

bool Lowering::CanLowerReturn(CallingConv::ID, MachineFunction&, bool,
                              const SmallVectorImpl<ISD::OutputArg>& results, LLVMContext&) const {
  return assign(results).stack_bytes == 0;
}

SDValue Lowering::LowerReturn(SDValue chain, CallingConv::ID, bool,
                              const SmallVectorImpl<ISD::OutputArg>& results,
                              const SmallVectorImpl<SDValue>& values, const SDLoc& place,
                              SelectionDAG& dag) const {
  SmallVector<SDValue> operands{chain};
  if (!is_worker_entry(dag.getMachineFunction().getFunction())) {
    pass_in_registers(values, assign(results), place, dag, operands);
    return dag.getNode(IpuISD::RETURN, place, MVT::Other, operands);
  }
  // A worker without a status of its own succeeds.
  const bool has_status = !values.empty() && values[0].getValueType() == MVT::i32;
  pass_in_registers(has_status ? values[0] : dag.getConstant(1, place, MVT::i32), {.locations = {{M0}}},
                    place, dag, operands);
  return dag.getNode(IpuISD::EXIT, place, MVT::Other, operands);
}

SDValue Lowering::lower_stack_operation(SDValue value, SelectionDAG& dag) {
  const SDLoc place(value);
  MachineFunction& function = dag.getMachineFunction();
  const SDValue chain = value.getOperand(0);
  const SDValue operand = value.getOperand(1);

  if (value.getOpcode() == ISD::VASTART) {
    const int first = function.getInfo<FunctionInfo>()->first_variadic_argument;
    return dag.getStore(chain, place, dag.getFrameIndex(first, MVT::i32), operand, MachinePointerInfo());
  }
  if (value.getOpcode() == ISD::VAARG) {
    const SDValue next = dag.getLoad(MVT::i32, place, chain, operand, MachinePointerInfo());
    const TypeSize bytes = alignTo(value.getValueType().getStoreSize(), word_bytes);
    const SDValue advanced = dag.getStore(next.getValue(1), place, dag.getObjectPtrOffset(place, next, bytes),
                                          operand, MachinePointerInfo());
    return dag.getLoad(value.getValueType(), place, advanced, next, MachinePointerInfo(), Align(word_bytes));
  }
  // What remains is a block of variable size, which LLVM has rounded to the stack's alignment.
  const SDValue top = dag.getCopyFromReg(chain, place, stack_pointer, MVT::i32);
  const SDValue block = dag.getNode(ISD::SUB, place, MVT::i32, top, operand);
  const SDValue moved = dag.getCopyToReg(top.getValue(1), place, stack_pointer, block);
  const SDValue checked(dag.getMachineNode(stack_check_of(function.getFunction()), place, MVT::Other, moved),
                        0);
  return dag.getMergeValues({block, checked}, place);
}

// The constraint "r" chooses the file by the operand's type.
std::pair<unsigned, const TargetRegisterClass*> Lowering::getRegForInlineAsmConstraint(
    const TargetRegisterInfo*, StringRef constraint, MVT type) const {
  if (constraint == "r") {
    if (type == MVT::Other || type.getSizeInBits() > 64) return {};
    if (has_floats_ && type.isFloatingPoint() && isTypeLegal(type)) return {0, getRegClassFor(type)};
    return {0, type.getSizeInBits() == 64 ? &MainPairRegClass : &MainRegClass};
  }
  const MCRegister reg = register_named(constraint.trim("{}"));
  for (const TargetRegisterClass* file : {&MainRegClass, &MainPairRegClass, &AuxRegClass, &AuxPairRegClass})
    if (file->contains(reg)) return {reg, file};
  return {};
}

Register Lowering::getRegisterByName(const char* name, LLT, const MachineFunction& function) const {
  const MCRegister reg = register_named(name);
  if (reg == stack_pointer || reg == WORKER_BASE || reg == VERTEX_BASE) return reg;
  function.getFunction().getContext().diagnose(DiagnosticInfoUnsupported(
      function.getFunction(), Twine("a global register variable must be in $m11, $m12 or $m13, not ") + name,
      function.getFunction().getSubprogram()));
  return stack_pointer;
}

// The rest is for the values that fill registers in a way of their own: packed vectors in calls, 64-bit
// operands of inline assembly, which sees a pair as one register, and its halves, which LLVM would convert to
// singles.

MVT Lowering::getRegisterTypeForCallingConv(LLVMContext& context, CallingConv::ID, EVT type) const {
  return is_packed(type) ? MVT::i32 : getRegisterType(context, type);
}

unsigned Lowering::getNumRegistersForCallingConv(LLVMContext& context, CallingConv::ID, EVT type) const {
  return is_packed(type) ? type.getSizeInBits() / 32 : getNumRegisters(context, type);
}

unsigned Lowering::getNumRegisters(LLVMContext& context, EVT type, std::optional<MVT> register_type) const {
  return register_type == MVT::Untyped ? 1 : TargetLowering::getNumRegisters(context, type);
}

bool Lowering::splitValueIntoRegisterParts(SelectionDAG& dag, const SDLoc& place, SDValue value,
                                           SDValue* parts, unsigned count, MVT part_type,
                                           std::optional<CallingConv::ID> convention) const {
  const auto words = [&] {
    return dag.SplitScalar(dag.getBitcast(MVT::i64, value), place, MVT::i32, MVT::i32);
  };
  if (part_type == MVT::Untyped) {
    const auto [low, high] = words();
    parts[0] = dag.getNode(IpuISD::PAIR, place, MVT::Untyped, low, high);
    return true;
  }
  if (value.getValueType() == MVT::f16 && part_type == MVT::f32) {
    parts[0] = dag.getNode(IpuISD::RETYPE, place, MVT::f32, value);
    return true;
  }
  if (!convention || !is_packed(value.getValueType())) return false;
  if (count == 2)
    std::tie(parts[0], parts[1]) = words();
  else
    parts[0] = dag.getBitcast(MVT::i32, value);
  return true;
}

SDValue Lowering::joinRegisterPartsIntoValue(SelectionDAG& dag, const SDLoc& place, const SDValue* parts,
                                             unsigned count, MVT part_type, EVT type,
                                             std::optional<CallingConv::ID> convention) const {
  const auto joined = [&](SDValue low, SDValue high) {
    return dag.getBitcast(type, dag.getNode(ISD::BUILD_PAIR, place, MVT::i64, low, high));
  };
  if (part_type == MVT::Untyped)
    return joined(dag.getTargetExtractSubreg(low_word, place, MVT::i32, parts[0]),
                  dag.getTargetExtractSubreg(high_word, place, MVT::i32, parts[0]));
  if (type == MVT::f16 && part_type == MVT::f32) return dag.getNode(IpuISD::RETYPE, place, type, parts[0]);
  if (!convention || !is_packed(type)) return {};
  return count == 2 ? joined(parts[0], parts[1]) : dag.getBitcast(type, parts[0]);
}

}  // namespace llvm::Ipu
