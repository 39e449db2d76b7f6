// The part of debug_values.hpp that works on machine instructions, where variables lie in registers.

#include <llvm/ADT/SetVector.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "tilevm/assembler/codegen/debug_values.hpp"

namespace llvm {
namespace {

bool supersedes(const MachineInstr& later, const MachineInstr& earlier) {
  return later.getDebugVariable() == earlier.getDebugVariable() &&
         later.getDebugLoc().getInlinedAt() == earlier.getDebugLoc().getInlinedAt() &&
         later.getDebugExpression()->fragmentsOverlap(earlier.getDebugExpression());
}

bool describes_register(const MachineInstr& instruction, Register reg) {
  const TargetRegisterInfo& registers = *instruction.getMF()->getSubtarget().getRegisterInfo();
  return instruction.isDebugValue() &&
         any_of(instruction.debug_operands(), [&](const MachineOperand& operand) {
           return operand.isReg() && operand.getReg() && registers.regsOverlap(operand.getReg(), reg);
         });
}

}  // namespace

void mend_stack_arguments(MachineFunction& function) {
  const MachineFrameInfo& frame = function.getFrameInfo();
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& value : block) {
      if (!value.isDebugValue() || !value.getDebugOperand(0).isFI() ||
          !frame.isFixedObjectIndex(value.getDebugOperand(0).getIndex()))
        continue;
      const auto part = value.getDebugExpression()->getFragmentInfo();
      if ((part ? part->SizeInBits : value.getDebugVariable()->getSizeInBits().value_or(0)) > 32)
        value.getDebugOperand(0).ChangeToRegister(Register(), false);
    }
  }
}

void delay_debug_values(MachineInstr& moved, Register result, MachineInstr& destination) {
  SmallVector<MachineInstr*> delayed;
  for (MachineInstr& passed : make_range(std::next(moved.getIterator()), destination.getIterator())) {
    if (!passed.isDebugValue()) continue;
    erase_if(delayed, [&](const MachineInstr* earlier) { return supersedes(passed, *earlier); });
    if (!describes_register(passed, result)) continue;
    // After a jump there is no need to say it again: each block begins by stating its own locations.
    if (passed.isNonListDebugValue() && !destination.isTerminator())
      delayed.push_back(passed.getMF()->CloneMachineInstr(&passed));
    passed.setDebugValueUndef();
  }
  for (MachineInstr* copy : reverse(delayed)) destination.getParent()->insertAfter(destination, copy);
}

void forget_debug_values_in_sequences(MachineBasicBlock& block) {
  SmallVector<MachineInstr*> current;
  for (MachineInstr& instruction : block) {
    if (instruction.isDebugValue()) {
      erase_if(current, [&](const MachineInstr* earlier) { return supersedes(instruction, *earlier); });
      current.push_back(&instruction);
    }
    for (const MachineOperand& written : instruction.all_defs()) {
      const bool is_early = written.isEarlyClobber() || instruction.isInlineAsm();
      erase_if(current, [&](const MachineInstr* value) {
        if (!describes_register(*value, written.getReg())) return false;
        if (is_early)
          block.insert(instruction, block.getParent()->CloneMachineInstr(value))->setDebugValueUndef();
        return true;
      });
    }
  }
}

void forget_false_recoveries(MachineBasicBlock& block) {
  const TargetSubtargetInfo& target = block.getParent()->getSubtarget();
  // The variables' last locations, by whether a register of theirs has been overwritten since.
  SmallVector<const MachineInstr*> intact;
  SmallVector<const MachineInstr*> overwritten;
  // The register that the last instruction has moved into, and the variables that had left it before.
  Register moved_into;
  SmallVector<const MachineInstr*> former;
  for (MachineInstr& instruction : block) {
    if (instruction.isDebugValue()) {
      const auto is_replaced = [&](const MachineInstr* earlier) { return supersedes(instruction, *earlier); };
      if (any_of(former, is_replaced) && !describes_register(instruction, moved_into))
        instruction.setDebugValueUndef();
      erase_if(intact, is_replaced);
      erase_if(overwritten, is_replaced);
      if (!instruction.isUndefDebugValue()) intact.push_back(&instruction);
    }
    if (instruction.isMetaInstruction()) continue;
    former.clear();
    if (const std::optional<DestSourcePair> move = target.getInstrInfo()->isCopyInstr(instruction)) {
      moved_into = move->Destination->getReg();
      copy_if(overwritten, std::back_inserter(former),
              [&](const MachineInstr* location) { return describes_register(*location, moved_into); });
    }
    const auto is_written = [&](const MachineOperand& operand) {
      return operand.isReg() && instruction.modifiesRegister(operand.getReg(), target.getRegisterInfo());
    };
    erase_if(intact, [&](const MachineInstr* location) {
      if (none_of(location->debug_operands(), is_written)) return false;
      overwritten.push_back(location);
      return true;
    });
  }
}

void forget_debug_values_after(MachineBasicBlock& block, Register unwritten) {
  const TargetRegisterInfo* registers = block.getParent()->getSubtarget().getRegisterInfo();
  SmallSetVector<MachineBasicBlock*, 8> reached(block.succ_begin(), block.succ_end());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    MachineBasicBlock& later = *reached[next];
    auto instruction = later.begin();
    for (; instruction != later.end() && !instruction->modifiesRegister(unwritten, registers); ++instruction)
      if (describes_register(*instruction, unwritten)) instruction->setDebugValueUndef();
    if (instruction == later.end()) reached.insert(later.succ_begin(), later.succ_end());
  }
}

}  // namespace llvm
