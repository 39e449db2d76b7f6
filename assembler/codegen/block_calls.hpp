#pragma once

// Calls of the DPU's functions that copy or fill a block. LLVM would forget which pointers such a call was
// made for, and access notes need them.

#include <llvm/CodeGen/SelectionDAGTargetInfo.h>
#include <llvm/CodeGen/TargetLowering.h>

namespace llvm {

// Makes the same calls of memcpy, memmove and memset as LLVM does for a block that it has not unrolled.
class BlockCalls : public SelectionDAGTargetInfo {
 public:
  SDValue EmitTargetCodeForMemcpy(SelectionDAG& dag, const SDLoc& place, SDValue chain, SDValue to,
                                  SDValue from, SDValue bytes, Align, bool, bool must_inline,
                                  MachinePointerInfo destination, MachinePointerInfo source) const override;
  SDValue EmitTargetCodeForMemmove(SelectionDAG& dag, const SDLoc& place, SDValue chain, SDValue to,
                                   SDValue from, SDValue bytes, Align, bool, MachinePointerInfo destination,
                                   MachinePointerInfo source) const override;
  SDValue EmitTargetCodeForMemset(SelectionDAG& dag, const SDLoc& place, SDValue chain, SDValue to,
                                  SDValue byte, SDValue bytes, Align, bool, bool must_inline,
                                  MachinePointerInfo destination) const override;
};

// The destination and any source of a call of a block function, and nothing for other calls. A pointer that
// is not known is null.
SmallVector<const Value*, 2> block_pointers_of(const TargetLowering::CallLoweringInfo& call);

}  // namespace llvm
