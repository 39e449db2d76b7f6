// Machine instructions to assembly text.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/Support/Regex.h>
#include <llvm/Target/TargetMachine.h>

#include "tilevm/assembler/codegen/abi.hpp"
#include "tilevm/assembler/codegen/access_notes.hpp"
#include "tilevm/assembler/codegen/common/printer_base.hpp"
#include "tilevm/assembler/codegen/debug_values.hpp"
#include "tilevm/assembler/codegen/target.hpp"

#define GET_REGINFO_MC_DESC
#include "register-info.inc"
#define GET_INSTRINFO_MC_DESC
#include "instr-info.inc"

namespace llvm {
namespace {

// In the order of `Condition`.
constexpr const char* condition_names[] = {
    "eq", "neq", "ltu", "geu", "leu", "gtu", "lts", "ges",  "les",  "gts",  "z",    "nz",   "mi",
    "pl", "sz",  "snz", "smi", "spl", "xz",  "xnz", "xleu", "xgtu", "xles", "xgts", "true", "false"};

class Syntax : public SyntaxBase {
 public:
  Syntax() { StackGrowsUp = true; }

  // A variable may share its name with a register or a condition. Quotes tell them apart.
  bool isValidUnquotedName(StringRef name) const override {
    return MCAsmInfoELF::isValidUnquotedName(name) && !name.contains('@') && !name.contains('$') &&
           !isDigit(name.front()) && !reserved_.match(name);
  }

 private:
  // Matches the names of the DPU's and the wafer's registers, and those of the DPU's conditions.
  Regex reserved_{
      "^([rds][0-9]+|zero|one|[lm]neg|id[248]?|(dest|src[01])(\\.[0-9]+)?|true|false|small|large|[teo]|n?(eq|"
      "c[0-9]*|"
      "ov|max|sh32|sz)|[sx]?n?z|s?(pl|mi)|s[eo]|x?[lg][te][su])$",
      Regex::IgnoreCase};
};

}  // namespace

class TileInstPrinter : public InstPrinterBase<TileInstPrinter> {
 public:
  TileInstPrinter(const Triple& triple, const MCAsmInfo& syntax, const MCInstrInfo& instructions,
                  const MCRegisterInfo& registers)
      : InstPrinterBase(triple, syntax, instructions, registers), dpu_(is_dpu(triple)) {}

  void printInst(const MCInst* instruction, std::uint64_t address, StringRef, const MCSubtargetInfo&,
                 raw_ostream& out) override {
    printInstruction(instruction, address, out);
    // A fused jump adds its condition and its target after the instruction's own operands.
    const unsigned fused = MII.get(instruction->getOpcode()).getNumOperands();
    if (instruction->getNumOperands() == fused) return;
    print_condition(instruction, fused, out << ", ");
    printOperand(instruction, fused + 1, out << ", ");
  }

  // TableGen writes these three.
  std::pair<const char*, std::uint64_t> getMnemonic(const MCInst* MI) override;
  void printInstruction(const MCInst* MI, std::uint64_t Address, raw_ostream& O);
  static const char* getRegisterName(MCRegister Reg);

 private:
  void print_address(const MCInst* instruction, unsigned index, raw_ostream& out) {
    printOperand(instruction, index, out);
    printOperand(instruction, index + 1, out << ", ");
  }

  void print_condition(const MCInst* instruction, unsigned index, raw_ostream& out) const {
    const std::int64_t operand = instruction->getOperand(index).getImm();
    const std::int64_t condition = operand % compare_halves;
    out << (!dpu_ && Condition(condition) == Condition::neq ? "ne" : condition_names[condition]);
    if (operand & compare_halves) out << "16";
  }

  bool dpu_;
};

#include "asm-writer.inc"

namespace {

class Printer : public PrinterBase<TileInstPrinter> {
 public:
  Printer(TargetMachine& machine, std::unique_ptr<MCStreamer> streamer)
      : PrinterBase(machine, std::move(streamer), Tile::R23, Tile::R22) {}

  void emitStartOfAsmFile(Module& module) override { access_notes_.begin_module(module); }

  // A constant has no place in the source. It belongs to the statement that follows, not to the one before.
  bool runOnMachineFunction(MachineFunction& function) override {
    for (MachineBasicBlock& block : function) {
      forget_false_recoveries(block);
      forget_debug_values_in_sequences(block);
      DebugLoc next;
      for (MachineInstr& instruction : reverse(block)) {
        if (prepares_frame(instruction)) next = DebugLoc();
        if (instruction.isMetaInstruction() || instruction.getFlag(MachineInstr::FrameSetup)) continue;
        if (!instruction.getDebugLoc()) instruction.setDebugLoc(next);
        next = instruction.getDebugLoc();
      }
    }
    access_notes_.begin_function(function);
    return AsmPrinter::runOnMachineFunction(function);
  }

  // Records the frame's size for the linker's check of the stack, since the code of a function that calls no
  // other does not show it.
  void emitFunctionBodyEnd() override {
    access_notes_.end_function();
    if (is_dpu(*MF)) emit_frame_size();
  }

  void emitInstruction(const MachineInstr* instruction) override {
    if (instruction->getOpcode() == Tile::FUSED_JUMP) return;
    if (closes_repeated_loop(*instruction)) OutStreamer->emitRawText("\trepeat");
    MCInst lowered;
    lowered.setOpcode(instruction->getOpcode());
    for (const MachineOperand& operand : instruction->explicit_operands()) lowered.addOperand(lower(operand));
    const MachineInstr* next = instruction->getNextNode();
    if (next && next->getOpcode() == Tile::FUSED_JUMP)
      for (const MachineOperand& operand : next->explicit_operands()) lowered.addOperand(lower(operand));
    EmitToStreamer(*OutStreamer, lowered);
  }

  // Returns whether it failed.
  bool PrintAsmMemoryOperand(const MachineInstr* assembly, unsigned index, const char* modifier,
                             raw_ostream& out) override {
    return (modifier && *modifier) || PrintAsmOperand(assembly, index, nullptr, out) ||
           PrintAsmOperand(assembly, index + 1, nullptr, out << ", ");
  }

 private:
  // A debugger trusts a function's frame from its first instruction that has a place in the source. So there
  // must be none until the frame pointer is set or, in unoptimised code, the arguments are stored.
  static bool prepares_frame(const MachineInstr& instruction) {
    const MachineFunction& function = *instruction.getMF();
    if (instruction.getFlag(MachineInstr::FrameSetup)) return function.getFrameInfo().hasVarSizedObjects();
    return function.getFunction().hasOptNone() && instruction.mayStore() && !instruction.getDebugLoc();
  }

  // Whether this is the branch at the end of a loop that has abi.hpp's `repeated_loop_property`.
  static bool closes_repeated_loop(const MachineInstr& instruction) {
    const BasicBlock* block = instruction.getParent()->getBasicBlock();
    if (!instruction.isConditionalBranch() || block == nullptr) return false;
    MDNode* loop = block->getTerminator()->getMetadata(LLVMContext::MD_loop);
    return findOptionMDForLoopID(loop, tilevm::codegen::repeated_loop_property) != nullptr;
  }

  tilevm::codegen::AccessNoteWriter access_notes_{*this};
};

}  // namespace

void register_printer(Target& target) {
  register_printer_parts<InitTileMCRegisterInfo, InitTileMCInstrInfo, Tile::R23, Syntax, TileInstPrinter,
                         Printer>(target);
}

}  // namespace llvm
