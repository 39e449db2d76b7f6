#include "tilevm/assembler/mc/match.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tilevm/support/spelling.hpp"

namespace tilevm::mc {
namespace {

constexpr std::size_t most_alternatives = 4;

std::optional<std::uint32_t> name_in(const OperandSlot& slot, std::string_view text) {
  if (!text.ends_with(slot.suffix)) return std::nullopt;
  return slot.kind->value_of(text.substr(0, text.size() - slot.suffix.size()));
}

// Fills in operands up to the first that does not fit, and returns how many do.
std::size_t fit(const Form& form, const Statement& statement, Instruction& instruction) {
  for (std::size_t index = 0; index < form.operands.size(); ++index) {
    const OperandSlot& slot = form.operands[index];
    const Operand& operand = statement.operands[index];
    if (const auto name = name_in(slot, operand.text)) {
      set(instruction.operation, slot.field, *name);
    } else if (!operand.value || !slot.kind->numbers) {
      return index;
    } else if (const auto constant = operand.value->constant()) {
      if (!slot.kind->numbers->contains(*constant)) return index;
      set(instruction.operation, slot.field, static_cast<std::uint32_t>(*constant));
    } else {
      instruction.pending.push_back({static_cast<std::uint8_t>(index), *operand.value});
    }
  }
  return form.operands.size();
}

Diagnostic wrong_operand(const Statement& statement, std::size_t index,
                         std::span<const OperandSlot* const> slots) {
  const Operand& operand = statement.operands[index];
  const std::optional<std::int64_t> number = operand.value ? operand.value->constant() : std::nullopt;
  const auto numeric = [](const OperandSlot* slot) { return slot->kind->numbers.has_value(); };
  const bool out_of_range = number && std::ranges::any_of(slots, numeric);

  std::vector<std::string> wanted;
  for (const OperandSlot* slot : slots) {
    std::string text = slot->kind->description;
    if (!slot->suffix.empty()) text += fmt::format(" followed by '{}'", slot->suffix);
    if ((!out_of_range || numeric(slot)) && wanted.size() < most_alternatives &&
        std::ranges::count(wanted, text) == 0)
      wanted.push_back(std::move(text));
  }
  if (out_of_range)
    return Diagnostic::error(operand.where, "{} is out of range for operand {} of '{}': expected {}", *number,
                             index + 1, statement.mnemonic, fmt::join(wanted, ", or "));
  return Diagnostic::error(operand.where, "'{}' cannot be operand {} of '{}': expected {}", operand.text,
                           index + 1, statement.mnemonic, fmt::join(wanted, ", or "));
}

Diagnostic wrong_count(const InstructionTable& table, const Statement& statement) {
  std::set<std::size_t> counts;
  std::vector<std::string> shapes;
  for (const std::uint16_t index : table.forms_named(statement.mnemonic)) {
    const Form& form = table.form(index);
    if (counts.insert(form.operands.size()).second) shapes.push_back(form.signature());
  }
  return Diagnostic::error(statement.where, "'{}' takes {} operand{}, not {}", statement.mnemonic,
                           fmt::join(counts, " or "), counts == std::set<std::size_t>{1} ? "" : "s",
                           statement.operands.size())
      .help("for example: {}", fmt::join(shapes, "; "));
}

}  // namespace

bool takes_name(const InstructionTable& table, std::string_view mnemonic, std::size_t position,
                std::string_view text) {
  return std::ranges::any_of(table.forms_named(mnemonic), [&](std::uint16_t index) {
    const std::vector<OperandSlot>& operands = table.form(index).operands;
    return position < operands.size() && !operands[position].kind->names_are_free &&
           name_in(operands[position], text);
  });
}

bool may_be_label(const InstructionTable& table, std::string_view mnemonic, std::size_t position,
                  std::string_view text) {
  const auto jumps = [&](std::uint16_t index) {
    const std::vector<OperandSlot>& operands = table.form(index).operands;
    return position < operands.size() && operands[position].kind->numbers &&
           operands[position].kind->numbers->style == NumberStyle::code_address;
  };
  const auto has_the_name = [&](const Form& form) {
    return std::ranges::any_of(
        form.operands, [&](const OperandSlot& slot) { return slot.kind->value_of(text).has_value(); });
  };
  return std::ranges::any_of(table.forms_named(mnemonic), jumps) &&
         std::ranges::none_of(table.forms(), has_the_name);
}

std::variant<Instruction, Diagnostic> match_form(const InstructionTable& table, const Statement& statement) {
  const std::span<const std::uint16_t> candidates = table.forms_named(statement.mnemonic);
  if (candidates.empty())
    return Diagnostic::error(statement.where, "unknown instruction '{}'", statement.mnemonic)
        .help("{}", suggest_spelling(statement.mnemonic, table.mnemonics()));

  // If no form fits, the message is about the furthest operand that any form reached, and what they want
  // there.
  std::size_t furthest = 0;
  std::vector<const OperandSlot*> refusing;
  for (const std::uint16_t index : candidates) {
    const Form& form = table.form(index);
    if (form.operands.size() != statement.operands.size()) continue;
    Instruction instruction{form.fixed};
    const std::size_t fitted = fit(form, statement, instruction);
    if (fitted == form.operands.size()) {
      instruction.where = statement.where;
      return instruction;
    }
    if (fitted > furthest) refusing.clear();
    furthest = std::max(furthest, fitted);
    if (fitted == furthest) refusing.push_back(&form.operands[fitted]);
  }
  return refusing.empty() ? wrong_count(table, statement) : wrong_operand(statement, furthest, refusing);
}

}  // namespace tilevm::mc
