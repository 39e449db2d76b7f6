#pragma once

// Operands as the vendor's assembler reads them, where the instruction table alone does not say: float
// literals, the names of control registers, and some other spellings and ranges.

#include "tilevm/assembler/dialect.hpp"
#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm::ipu {

// What the directives so far have said.
struct Settings {
  bool supervisor = false;
  // `.allow_optimizations`: the assembler may reorder a bundle, and aligns the body of a `rpt`.
  bool optimises = false;
  // `.align_repeats`, which is our own: a `nop` goes before a `rpt` whose body would be misaligned.
  bool aligns_repeats = false;
  bool allows_invalid_repeat = false;
  bool allows_invalid_operands = false;
  bool allows_invalid_bundles = false;
  // Worker code may hold the supervisor's instructions, and the other way round.
  bool allows_either_context = false;
};

Operand constant_operand(std::int64_t value, const SourceLocation& where);

bool lacks_control_register(const Chip& chip, std::string_view name);

// The names of control and weight registers, which are plain numbers in an expression.
std::vector<NamedValue> control_register_names(const Chip& chip);

// Rewrites a statement's operands as the instruction table spells them. Returns false after an error.
bool read_operands(Statement& statement, const Chip& chip, const Settings& settings, Emitter& out);

}  // namespace tilevm::ipu
