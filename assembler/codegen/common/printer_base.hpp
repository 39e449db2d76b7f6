#pragma once

// What the printers of both back ends share: our assembler's syntax, operands, what the assembler and the
// linker are told of a frame, and the registration with a target.

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/MC/MCAsmInfoELF.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

namespace llvm {

class SyntaxBase : public MCAsmInfoELF {
 public:
  SyntaxBase() {
    CommentString = "//";
    InlineAsmStart = " inline assembly";
    InlineAsmEnd = " end of inline assembly";
    SupportsDebugInformation = true;
    UsesCFIWithoutEH = true;
    DwarfRegNumForCFI = true;
    UsesELFSectionDirectiveForBSS = true;
  }
};

// `Derived` has the functions that TableGen writes.
template <class Derived>
class InstPrinterBase : public MCInstPrinter {
 public:
  InstPrinterBase(const Triple&, const MCAsmInfo& syntax, const MCInstrInfo& instructions,
                  const MCRegisterInfo& registers)
      : MCInstPrinter(syntax, instructions, registers) {}

  static void print(const MCOperand& operand, const MCAsmInfo& syntax, raw_ostream& out) {
    if (operand.isReg())
      out << Derived::getRegisterName(operand.getReg());
    else if (operand.isImm())
      out << operand.getImm();
    else
      operand.getExpr()->print(out, &syntax);
  }

 protected:
  void printOperand(const MCInst* instruction, unsigned index, raw_ostream& out) {
    print(instruction->getOperand(index), MAI, out);
  }
};

template <class InstPrinter>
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

  // Returns whether it failed.
  bool PrintAsmOperand(const MachineInstr* assembly, unsigned index, const char* modifier,
                       raw_ostream& out) override {
    if (modifier && *modifier) return AsmPrinter::PrintAsmOperand(assembly, index, modifier, out);
    InstPrinter::print(lower(assembly->getOperand(index)), *MAI, out);
    return false;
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

// Adds to a target what LLVM needs to write assembly text. The first two arguments fill in TableGen's tables.
template <auto describe_registers, auto describe_instructions, MCPhysReg return_register, class Syntax,
          class InstPrinter, class Printer>
void register_printer_parts(Target& target) {
  TargetRegistry::RegisterMCRegInfo(target, [](const Triple&) {
    auto* registers = new MCRegisterInfo;
    describe_registers(registers, return_register, 0, 0, 0);
    return registers;
  });
  TargetRegistry::RegisterMCInstrInfo(target, [] {
    auto* instructions = new MCInstrInfo;
    describe_instructions(instructions);
    return instructions;
  });
  TargetRegistry::RegisterMCSubtargetInfo(target, [](const Triple& triple, StringRef, StringRef) {
    return new MCSubtargetInfo(triple, "", "", "", {}, {}, nullptr, nullptr, nullptr, nullptr, nullptr,
                               nullptr);
  });
  TargetRegistry::RegisterMCAsmInfo(
      target,
      [](const MCRegisterInfo&, const Triple&, const MCTargetOptions&) -> MCAsmInfo* { return new Syntax; });
  TargetRegistry::RegisterMCInstPrinter(
      target,
      [](const Triple& triple, unsigned, const MCAsmInfo& syntax, const MCInstrInfo& instructions,
         const MCRegisterInfo& registers) -> MCInstPrinter* {
        return new InstPrinter(triple, syntax, instructions, registers);
      });
  TargetRegistry::RegisterAsmPrinter(
      target, [](TargetMachine& machine, std::unique_ptr<MCStreamer>&& streamer) -> AsmPrinter* {
        return new Printer(machine, std::move(streamer));
      });
}

}  // namespace llvm
