#pragma once

// What the printers of both back ends share: operands, and what our assembler and linker are told of a frame.

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCStreamer.h>

namespace llvm {

class PrinterBase : public AsmPrinter {
 public:
  PrinterBase(TargetMachine& machine, std::unique_ptr<MCStreamer> streamer, MCRegister return_register,
              MCRegister stack_register)
      : AsmPrinter(machine, std::move(streamer)),
        return_register_(return_register),
        stack_register_(stack_register) {}

  // The assembler serves several machines, so it assumes nothing about a frame.
  void emitFunctionBodyStart() override {
    if (getFunctionCFISectionType(*MF) == CFISection::None) return;
    const MCRegisterInfo& registers = *OutContext.getRegisterInfo();
    OutStreamer->emitCFIReturnColumn(registers.getDwarfRegNum(return_register_, false));
    OutStreamer->emitCFIDefCfa(registers.getDwarfRegNum(stack_register_, false), 0);
  }

 protected:
  void emit_frame_size() {
    const std::uint64_t bytes = MF->getFrameInfo().getStackSize();
    if (bytes == 0) return;
    OutStreamer->pushSection();
    OutStreamer->switchSection(OutContext.getELFSection(".stack_sizes", ELF::SHT_PROGBITS, 0));
    OutStreamer->emitSymbolValue(CurrentFnSym, 4);
    OutStreamer->emitULEB128IntValue(bytes);
    OutStreamer->popSection();
  }

  MCOperand lower(const MachineOperand& operand) {
    if (operand.isReg()) return MCOperand::createReg(operand.getReg());
    if (operand.isImm()) return MCOperand::createImm(operand.getImm());
    if (operand.isMBB()) return address(operand.getMBB()->getSymbol());
    if (operand.isGlobal()) return address(getSymbol(operand.getGlobal()), operand.getOffset());
    if (operand.isSymbol()) return address(GetExternalSymbolSymbol(operand.getSymbolName()));
    if (operand.isJTI()) return address(GetJTISymbol(operand.getIndex()));
    if (operand.isCPI()) return address(GetCPISymbol(operand.getIndex()), operand.getOffset());
    return address(GetBlockAddressSymbol(operand.getBlockAddress()), operand.getOffset());
  }

 private:
  MCOperand address(const MCSymbol* symbol, std::int64_t offset = 0) {
    const MCExpr* sum = MCSymbolRefExpr::create(symbol, OutContext);
    if (offset != 0)
      sum = MCBinaryExpr::createAdd(sum, MCConstantExpr::create(offset, OutContext), OutContext);
    return MCOperand::createExpr(sum);
  }

  MCRegister return_register_;
  MCRegister stack_register_;
};

}  // namespace llvm
