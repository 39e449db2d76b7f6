#include "tilevm/assembler/dpu/dialect.hpp"

#include <algorithm>

#include "tilevm/isa/dpu/encoding.hpp"
#include "tilevm/isa/dpu/operands.hpp"
#include "tilevm/isa/dpu/operations.hpp"

namespace tilevm::dpu {
namespace {

bool is_register(std::string_view text) {
  return operand_kinds().any_register.value_of(text) || operand_kinds().pair.value_of(text);
}

class DpuDialect : public Dialect {
 public:
  void statement(const Statement& statement, Emitter& out) override {
    std::optional<Instruction> instruction = out.match(statement);
    if (!instruction || takes_register_as_symbol(statement, *instruction, out)) return;
    if (!is_custom(instruction->operation) && !encode(instruction->operation))
      out.report(Diagnostic::warning(statement.where, "a real DPU has no '{}' with these operands",
                                     statement.mnemonic)
                     .help("it runs here, but UPMEM's assembler would refuse it"));
    if (instruction->operation.opcode == opcode_of<Unimplemented>)
      out.report(Diagnostic::warning(statement.where, "{}", hash_is_missing)
                     .help("a run that reaches it ends with an error"));
    out.emit(std::move(*instruction));
  }

  // The vendor's ELF files give an instruction 8 bytes, and our code addresses count instructions.
  std::uint32_t code_alignment(std::uint32_t bytes) const override {
    return std::max(bytes / instruction_word_bytes, 1U);
  }

 private:
  // `add r0, r1, zero` would otherwise fit the immediate form, and fail at link time.
  static bool takes_register_as_symbol(const Statement& statement, const Instruction& instruction,
                                       Emitter& out) {
    for (const PendingOperand& pending : instruction.pending) {
      const Operand& operand = statement.operands[pending.index];
      if (!is_register(operand.text)) continue;
      out.report(
          Diagnostic::error(operand.where, "register {} cannot be this operand of '{}'", operand.text,
                            statement.mnemonic)
              .help("only the first source may be a read-only register; a symbol of this name needs quotes"));
      return true;
    }
    return false;
  }
};

}  // namespace

std::unique_ptr<Dialect> make_dialect(const tilevm::Chip&) { return std::make_unique<DpuDialect>(); }

}  // namespace tilevm::dpu
