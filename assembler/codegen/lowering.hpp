#pragma once

// How LLVM's selection graph is lowered to what the DPU and the wafer have. TileISD lists the nodes that this
// adds.

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

#include "tilevm/assembler/codegen/access_notes.hpp"
#include "tilevm/assembler/codegen/debug_values.hpp"
#include "tilevm/assembler/codegen/target.hpp"

namespace llvm {

namespace TileISD {
enum : unsigned {
  // A call of a block function has its pointers after the callee, as source values.
  CALL = ISD::BUILTIN_OP_END,
  RETURN,
  // The running tasklet's number.
  TASKLET,
  // Transfers from MRAM to WRAM, and back. The last operand is the call that asked for the transfer.
  LDMA,
  SDMA,

  // Logic on one word of a 64-bit value, which LLVM must not fold.
  AND_HALF,
  OR_HALF,
  XOR_HALF,
  // Products of unsigned or signed low bytes, and of 16-bit values.
  MUL_UL_UL,
  MUL_SL_UL,
  MUL_SL_SL,
  MUL_U16,
  MUL_S16,
  // Compares 64-bit values. Its operands are the low words, the high words, and an ISD condition.
  COMPARE64,
  // A low and a high word as one register pair.
  MAKE_PAIR,
  // A word and its sign, as the low and the high word of a pair.
  EXTEND_SIGN,
  // Likewise a word and zero.
  EXTEND_ZERO,
  // Loads 64 bits, or fewer and extends their sign.
  LOAD_PAIR = ISD::FIRST_TARGET_MEMORY_OPCODE,
  STORE_PAIR,
};
}  // namespace TileISD

class TileLowering : public TargetLowering {
 public:
  TileLowering(const TargetMachine& machine, const TargetRegisterInfo& registers);

  // lowering.cpp: which operations exist, and what stands in for the others.
  SDValue LowerOperation(SDValue value, SelectionDAG& dag) const override;
  void ReplaceNodeResults(SDNode* node, SmallVectorImpl<SDValue>& results, SelectionDAG& dag) const override;
  void computeKnownBitsForTargetNode(SDValue value, KnownBits& known, const APInt&, const SelectionDAG&,
                                     unsigned) const override;
  MachineBasicBlock* EmitInstrWithCustomInserter(MachineInstr& choice, MachineBasicBlock*) const override {
    return expand_choice(choice);
  }
  void finalizeLowering(MachineFunction& function) const override {
    mend_stack_arguments(function);
    TargetLowering::finalizeLowering(function);
  }
  void AdjustInstrPostInstrSelection(MachineInstr& branch, SDNode*) const override {
    read_pairs_directly(branch);
  }
  bool isLegalAddressingMode(const DataLayout&, const AddrMode& mode, Type*, unsigned space,
                             Instruction*) const override;
  // A DPU's branch has 11 bits for an immediate.
  bool isLegalICmpImmediate(std::int64_t value) const override { return !dpu_ || isInt<11>(value); }
  EVT getOptimalMemOpType(const MemOp& operation, const AttributeList&) const override;
  bool decomposeMulByConstant(LLVMContext&, EVT type, SDValue factor) const override;
  bool isOffsetFoldingLegal(const GlobalAddressSDNode*) const override { return true; }
  // Loop strength reduction also asks about "truncating" to a wider type. If told that this is free, it gives
  // a loop too narrow a counter.
  bool isTruncateFree(Type* from, Type* to) const override {
    return from->isIntegerTy() && to->isIntegerTy() && from->getIntegerBitWidth() > to->getIntegerBitWidth();
  }
  bool isTruncateFree(EVT from, EVT to) const override {
    return from.isInteger() && to.isInteger() && from.bitsGT(to);
  }
  bool isZExtFree(SDValue value, EVT) const override;
  bool isIntDivCheap(EVT type, AttributeList) const override { return !dpu_ && type == MVT::i16; }
  bool isCheapToSpeculateCtlz(Type*) const override { return true; }
  bool isCheapToSpeculateCttz(Type*) const override { return true; }
  bool isSelectSupported(SelectSupportKind) const override { return !dpu_; }
  bool isFPImmLegal(const APFloat&, EVT, bool) const override { return !dpu_; }
  bool isFMAFasterThanFMulAndFAdd(const MachineFunction&, EVT type) const override {
    return !dpu_ && isTypeLegal(type);
  }
  bool shouldFormOverflowOp(unsigned, EVT, bool) const override { return false; }
  bool shouldFoldConstantShiftPairToMask(const SDNode* shift, CombineLevel) const override;
  bool convertSelectOfConstantsToMath(EVT) const override { return true; }
  // For helpers that LLVM calls with a 64-bit value already in halves: the DPU wants the high word first.
  bool shouldSplitFunctionArgumentsAsLittleEndian(const DataLayout&) const override { return !dpu_; }
  MachineMemOperand::Flags getTargetMMOFlags(const Instruction& access) const override {
    return tilevm::codegen::flags_of_marks(access);
  }
  bool useSoftFloat() const override { return dpu_; }
  bool softPromoteHalfType() const override { return dpu_; }

  // calls.cpp: functions, their stack, and inline assembly.
  SDValue LowerFormalArguments(SDValue chain, CallingConv::ID, bool variadic,
                               const SmallVectorImpl<ISD::InputArg>& parameters, const SDLoc& place,
                               SelectionDAG& dag, SmallVectorImpl<SDValue>& values) const override;
  SDValue LowerCall(CallLoweringInfo& call, SmallVectorImpl<SDValue>& results) const override;
  bool CanLowerReturn(CallingConv::ID, MachineFunction& function, bool,
                      const SmallVectorImpl<ISD::OutputArg>& results, LLVMContext&) const override;
  SDValue LowerReturn(SDValue chain, CallingConv::ID, bool, const SmallVectorImpl<ISD::OutputArg>& results,
                      const SmallVectorImpl<SDValue>& values, const SDLoc& place,
                      SelectionDAG& dag) const override;
  std::pair<unsigned, const TargetRegisterClass*> getRegForInlineAsmConstraint(
      const TargetRegisterInfo* registers, StringRef constraint, MVT type) const override;
  Register getRegisterByName(const char* name, LLT, const MachineFunction& function) const override;
  unsigned getNumRegisters(LLVMContext& context, EVT type, std::optional<MVT> register_type) const override;
  bool splitValueIntoRegisterParts(SelectionDAG& dag, const SDLoc& place, SDValue value, SDValue* parts,
                                   unsigned, MVT part_type, std::optional<CallingConv::ID>) const override;
  SDValue joinRegisterPartsIntoValue(SelectionDAG& dag, const SDLoc& place, const SDValue* parts, unsigned,
                                     MVT part_type, EVT type, std::optional<CallingConv::ID>) const override;

 private:
  void describe_dpu();
  void describe_wse();
  SDValue lower_multiply(SDValue product, SelectionDAG& dag) const;
  SDValue lower_division(SDValue division, SelectionDAG& dag) const;
  SDValue lower_frame_query(SDValue query, SelectionDAG& dag) const;
  SDValue lower_stack_operation(SDValue value, SelectionDAG& dag) const;

  bool dpu_;
};

}  // namespace llvm
