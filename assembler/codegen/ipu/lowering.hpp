#pragma once

// Which operations a tile has, and how the others are made from them.

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

#include "tilevm/assembler/codegen/ipu/target.hpp"

namespace llvm {

namespace IpuISD {
enum : unsigned {
  CALL = ISD::BUILTIN_OP_END,
  RETURN,
  EXIT,
  // Comparisons of singles. The result is a single whose bits are all set or all clear.
  COMPARE_EQ,
  COMPARE_NE,
  COMPARE_LT,
  COMPARE_LE,
  // Such a mask as the integer 0 or 1.
  MASK_TO_BOOL,
  // Operations on the bits of a single or of two.
  AND,
  ANDC,
  OR,
  // The single that equals the integer whose bits another single holds.
  FROM_SIGNED,
  FROM_UNSIGNED,
  // The same register as another type of another size: a half as a single's bits, or the reverse.
  RETYPE,
  // Two auxiliary registers as a pair, and one of a pair's registers by its number.
  PAIR,
  WORD,
};
}  // namespace IpuISD

namespace Ipu {

class Lowering : public TargetLowering {
 public:
  // Without floats, as on the supervisor, LLVM keeps a float's bits in an integer.
  Lowering(const TargetMachine& machine, const RegisterInfo& registers, bool has_floats);

  // lowering.cpp
  SDValue LowerOperation(SDValue value, SelectionDAG& dag) const override;
  void ReplaceNodeResults(SDNode* node, SmallVectorImpl<SDValue>& results, SelectionDAG& dag) const override;
  void computeKnownBitsForTargetNode(SDValue value, KnownBits& known, const APInt&, const SelectionDAG&,
                                     unsigned) const override;
  bool isLegalAddressingMode(const DataLayout& layout, const AddrMode& mode, Type* type, unsigned,
                             Instruction* = nullptr) const override;
  bool getPostIndexedAddressParts(SDNode* access, SDNode* step, SDValue& base, SDValue& offset,
                                  ISD::MemIndexedMode& mode, SelectionDAG&) const override;

  MachineBasicBlock* EmitInstrWithCustomInserter(MachineInstr& pseudo, MachineBasicBlock*) const override {
    return expand_pseudo(pseudo);
  }
  EVT getSetCCResultType(const DataLayout&, LLVMContext&, EVT type) const override {
    return type.isVector() ? type.changeVectorElementTypeToInteger() : MVT::i32;
  }
  bool isFPImmLegal(const APFloat&, EVT, bool) const override { return true; }
  bool isLegalAddImmediate(std::int64_t number) const override { return is_addend(number); }
  bool isLegalICmpImmediate(std::int64_t number) const override { return isInt<16>(number); }
  bool isOffsetFoldingLegal(const GlobalAddressSDNode*) const override { return false; }
  bool isCheapToSpeculateCtlz(Type*) const override { return true; }
  bool softPromoteHalfType() const override { return true; }

  // calls.cpp
  SDValue LowerFormalArguments(SDValue chain, CallingConv::ID, bool variadic,
                               const SmallVectorImpl<ISD::InputArg>& parameters, const SDLoc& place,
                               SelectionDAG& dag, SmallVectorImpl<SDValue>& values) const override;
  SDValue LowerCall(CallLoweringInfo& call, SmallVectorImpl<SDValue>& results) const override;
  bool CanLowerReturn(CallingConv::ID, MachineFunction&, bool, const SmallVectorImpl<ISD::OutputArg>& results,
                      LLVMContext&) const override;
  SDValue LowerReturn(SDValue chain, CallingConv::ID, bool, const SmallVectorImpl<ISD::OutputArg>& results,
                      const SmallVectorImpl<SDValue>& values, const SDLoc& place,
                      SelectionDAG& dag) const override;
  std::pair<unsigned, const TargetRegisterClass*> getRegForInlineAsmConstraint(const TargetRegisterInfo*,
                                                                               StringRef constraint,
                                                                               MVT type) const override;
  Register getRegisterByName(const char* name, LLT, const MachineFunction& function) const override;
  MVT getRegisterTypeForCallingConv(LLVMContext& context, CallingConv::ID, EVT type) const override;
  unsigned getNumRegistersForCallingConv(LLVMContext& context, CallingConv::ID, EVT type) const override;
  unsigned getNumRegisters(LLVMContext& context, EVT type,
                           std::optional<MVT> register_type = std::nullopt) const override;
  bool splitValueIntoRegisterParts(SelectionDAG& dag, const SDLoc& place, SDValue value, SDValue* parts,
                                   unsigned count, MVT part_type,
                                   std::optional<CallingConv::ID> convention) const override;
  SDValue joinRegisterPartsIntoValue(SelectionDAG& dag, const SDLoc& place, const SDValue* parts,
                                     unsigned count, MVT part_type, EVT type,
                                     std::optional<CallingConv::ID> convention) const override;

 private:
  // floats.cpp
  void describe_floats();
  SDValue lower_float_operation(SDValue value, SelectionDAG& dag) const;
  SDValue lower_bitcast(SDValue cast, SelectionDAG& dag) const;
  // calls.cpp
  static SDValue lower_stack_operation(SDValue value, SelectionDAG& dag);

  bool has_floats_;
};

}  // namespace Ipu
}  // namespace llvm
