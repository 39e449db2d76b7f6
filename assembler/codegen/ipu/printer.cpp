// Machine instructions to assembly text.

#include <llvm/Target/TargetMachine.h>

#include "tilevm/assembler/codegen/common/printer_base.hpp"
#include "tilevm/assembler/codegen/ipu/target.hpp"

#define GET_REGINFO_MC_DESC
#include "ipu-register-info.inc"
#define GET_INSTRINFO_MC_DESC
#include "ipu-instr-info.inc"

namespace llvm {

class IpuInstPrinter : public InstPrinterBase<IpuInstPrinter> {
 public:
  using InstPrinterBase::InstPrinterBase;

  void printInst(const MCInst* instruction, std::uint64_t address, StringRef, const MCSubtargetInfo&,
                 raw_ostream& out) override {
    printInstruction(instruction, address, out);
  }

  // TableGen writes these three.
  std::pair<const char*, std::uint64_t> getMnemonic(const MCInst* MI) override;
  void printInstruction(const MCInst* MI, std::uint64_t Address, raw_ostream& O);
  static const char* getRegisterName(MCRegister Reg);

 private:
  static void print_bits(const MCInst* instruction, unsigned index, raw_ostream& out) {
    out << format_hex(std::uint32_t(instruction->getOperand(index).getImm()), 0);
  }

  void print_address(const MCInst* instruction, unsigned index, raw_ostream& out) {
    printOperand(instruction, index, out);
    printOperand(instruction, index + 1, out << ", ");
    out << ", "
        << instruction->getOperand(index + 2).getImm() / Ipu::access_bytes(MII.get(instruction->getOpcode()));
  }
};

#include "ipu-asm-writer.inc"

namespace Ipu {
namespace {

class Printer : public PrinterBase<IpuInstPrinter> {
 public:
  Printer(TargetMachine& machine, std::unique_ptr<MCStreamer> streamer)
      : PrinterBase(machine, std::move(streamer), return_address, stack_pointer) {}

  // The assembler then aligns the body of each `rpt`. Inline assembly may count on where the vendor's code
  // ends.
  void emitStartOfAsmFile(Module&) override {
    OutStreamer->emitRawText("\t.allow_optimizations\n\t.align_repeats");
  }

  // A constant or a reload has no place in the source. It belongs to the statement that follows.
  bool runOnMachineFunction(MachineFunction& function) override {
    for (MachineBasicBlock& block : function) {
      DebugLoc next;
      for (MachineInstr& instruction : reverse(block.instrs())) {
        // A debugger trusts a frame from the first instruction that has a place, so the stores of an
        // unoptimised function's arguments must have none.
        if (function.getFunction().hasOptNone() && instruction.mayStore() && !instruction.getDebugLoc())
          next = {};
        if (instruction.isMetaInstruction() || instruction.getFlag(MachineInstr::FrameSetup)) continue;
        if (!instruction.getDebugLoc()) instruction.setDebugLoc(next);
        next = instruction.getDebugLoc();
      }
    }
    return AsmPrinter::runOnMachineFunction(function);
  }

  void emitFunctionEntryLabel() override {
    OutStreamer->emitRawText(on_supervisor(MF->getFunction()) ? "\t.supervisor" : "\t.worker");
    AsmPrinter::emitFunctionEntryLabel();
  }

  // Records the frame's size, from which the linker sizes the stacks.
  void emitFunctionBodyEnd() override { emit_frame_size(); }

  void emitInstruction(const MachineInstr* instruction) override {
    if (!instruction->isBundledWithSucc()) return emit(*instruction);
    OutStreamer->emitRawText("\t{");
    emit(*instruction);
    emit(*instruction->getNextNode());
    OutStreamer->emitRawText("\t}");
  }

  // Returns whether it failed.
  bool PrintAsmMemoryOperand(const MachineInstr* assembly, unsigned index, const char* modifier,
                             raw_ostream& out) override {
    if ((modifier && *modifier) || PrintAsmOperand(assembly, index, nullptr, out)) return true;
    out << ", $mzero, 0";
    return false;
  }

 private:
  void emit(const MachineInstr& instruction) {
    if (instruction.isInlineAsm()) return emit_bundled_assembly(instruction);
    MCInst lowered;
    lowered.setOpcode(instruction.getOpcode());
    for (const MachineOperand& operand : instruction.explicit_operands()) lowered.addOperand(lower(operand));
    EmitToStreamer(*OutStreamer, lowered);
  }

  // LLVM prints inline assembly only outside bundles. Here its text has just "$$" and operands such as "$1".
  void emit_bundled_assembly(const MachineInstr& assembly) {
    std::string line = "\t";
    raw_string_ostream out(line);
    StringRef rest = assembly.getOperand(InlineAsm::MIOp_AsmString).getSymbolName();
    while (!rest.empty()) {
      const char letter = rest.front();
      rest = rest.drop_front();
      unsigned number = 0;
      if (letter != '$' || rest.consume_front("$") || rest.consumeInteger(10, number)) {
        out << letter;
        continue;
      }
      // Each operand is a word of flags, and then its registers or its value.
      unsigned index = InlineAsm::MIOp_FirstOperand;
      while (number-- > 0)
        index += 1 + InlineAsm::Flag(assembly.getOperand(index).getImm()).getNumOperandRegisters();
      PrintAsmOperand(&assembly, index + 1, nullptr, out);
    }
    OutStreamer->emitRawText(line);
  }
};

}  // namespace

StringRef name_of(MCRegister reg) { return IpuInstPrinter::getRegisterName(reg); }

void register_printer(Target& target) {
  register_printer_parts<InitIpuMCRegisterInfo, InitIpuMCInstrInfo, return_address, SyntaxBase,
                         IpuInstPrinter, Printer>(target);
}

}  // namespace Ipu
}  // namespace llvm
