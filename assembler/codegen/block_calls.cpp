#include "tilevm/assembler/codegen/block_calls.hpp"

#include <llvm/CodeGen/SelectionDAG.h>

#include "tilevm/isa/dpu/block_functions.hpp"

namespace llvm {
namespace {

// Returns the chain, or nothing on a machine that lacks the function. `pointers` are those of the first
// arguments.
SDValue call_block_function(RTLIB::Libcall function, SelectionDAG& dag, const SDLoc& place, SDValue chain,
                            ArrayRef<SDValue> values, ArrayRef<MachinePointerInfo> pointers) {
  const TargetLowering& lowering = dag.getTargetLoweringInfo();
  const char* name = lowering.getLibcallName(function);
  if (name == nullptr) return {};
  TargetLowering::ArgListTy arguments(values.size());
  for (auto [argument, value] : zip(arguments, values)) {
    argument.Node = value;
    argument.Ty = value.getValueType().getTypeForEVT(*dag.getContext());
  }
  for (auto [argument, pointer] : zip(arguments, pointers))
    argument.Val = const_cast<Value*>(dyn_cast_if_present<const Value*>(pointer.V));
  TargetLowering::CallLoweringInfo call(dag);
  Type* const result = arguments[0].Ty;
  call.setDebugLoc(place).setChain(chain).setDiscardResult().setLibCallee(
      CallingConv::C, result, dag.getExternalSymbol(name, values[0].getValueType()), std::move(arguments));
  return lowering.LowerCallTo(call).second;
}

}  // namespace

SDValue BlockCalls::EmitTargetCodeForMemcpy(SelectionDAG& dag, const SDLoc& place, SDValue chain, SDValue to,
                                            SDValue from, SDValue bytes, Align, bool, bool must_inline,
                                            MachinePointerInfo destination, MachinePointerInfo source) const {
  if (must_inline) return {};
  return call_block_function(RTLIB::MEMCPY, dag, place, chain, {to, from, bytes}, {destination, source});
}

SDValue BlockCalls::EmitTargetCodeForMemmove(SelectionDAG& dag, const SDLoc& place, SDValue chain, SDValue to,
                                             SDValue from, SDValue bytes, Align, bool,
                                             MachinePointerInfo destination,
                                             MachinePointerInfo source) const {
  return call_block_function(RTLIB::MEMMOVE, dag, place, chain, {to, from, bytes}, {destination, source});
}

SDValue BlockCalls::EmitTargetCodeForMemset(SelectionDAG& dag, const SDLoc& place, SDValue chain, SDValue to,
                                            SDValue byte, SDValue bytes, Align, bool, bool must_inline,
                                            MachinePointerInfo destination) const {
  if (must_inline) return {};
  return call_block_function(RTLIB::MEMSET, dag, place, chain, {to, byte, bytes}, {destination});
}

SmallVector<const Value*, 2> block_pointers_of(const TargetLowering::CallLoweringInfo& call) {
  using tilevm::dpu::block_functions;
  std::string_view name;
  if (const auto* external = dyn_cast<ExternalSymbolSDNode>(call.Callee)) name = external->getSymbol();
  if (const auto* global = dyn_cast<GlobalAddressSDNode>(call.Callee)) name = global->getGlobal()->getName();
  const auto* function = std::ranges::find(block_functions, name, &tilevm::dpu::BlockFunction::name);
  if (function == std::end(block_functions) || call.Args.size() != 3) return {};
  SmallVector<const Value*, 2> pointers(function->source ? 2 : 1);
  for (auto [index, pointer] : enumerate(pointers))
    pointer = call.CB != nullptr ? call.CB->getArgOperand(index) : call.Args[index].Val;
  return pointers;
}

}  // namespace llvm
