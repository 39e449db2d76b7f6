// Writes the page of the manual that lists the IPU's instructions.

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/ipu/table.hpp"

namespace tilevm::ipu {
namespace {

constexpr std::string_view introduction = R"(# IPU instructions

This page is generated from the instruction table. [ipu.md](ipu.md) has the rules that instructions share.

The destination comes first. `f32`, `f16` and `f8` name the format and `vN` the number of lanes. A form runs in a
worker or the supervisor, on every chip and in one slot, unless its notes say otherwise; the auxiliary pipe is a
worker's alone. `ldconst d, constant` is `setzi` and, for more than 20 bits, `or`.
)";

std::string notes_on(const Form& form) {
  std::vector<std::string> notes;
  if (!has(form, trait::aux) && !has(form, trait::supervisor)) notes.emplace_back("worker");
  if (!has(form, trait::worker)) notes.emplace_back("supervisor");
  if (has(form, trait::since_mk2 | trait::since_mk21))
    notes.emplace_back(has(form, trait::since_mk2) ? "Mk2 on" : "Mk21");
  if (const std::uint32_t slots = slots_of(form, as_ipu(*chips_of(Target::ipu)[0])); slots > 1)
    notes.push_back(fmt::format("{} slots", slots));
  return notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, ", "));
}

std::string pipe_table(bool aux) {
  const InstructionTable& table = instruction_table();
  std::string text = "| forms | meaning |\n|---|---|\n";
  std::vector<std::string_view> listed;
  for (const Form& first : table.forms()) {
    if (has(first, trait::aux) != aux || std::ranges::count(listed, first.mnemonic) != 0) continue;
    listed.push_back(first.mnemonic);
    std::vector<std::string> forms;
    std::string_view summary;
    for (const std::uint16_t index : table.forms_named(first.mnemonic)) {
      const Form& form = table.forms()[index];
      const bool in_pipe = has(form, trait::aux) == aux;
      if (in_pipe) forms.push_back(fmt::format("`{}`{}", form.signature(), notes_on(form)));
      if (!form.summary.empty() && (summary.empty() || in_pipe)) summary = form.summary;
    }
    text += fmt::format("| {} | {} |\n", fmt::join(forms, "<br>"), summary);
  }
  return text;
}

std::string operand_table() {
  std::map<std::string, std::string> descriptions;
  for (const Form& form : instruction_table().forms())
    for (const OperandSlot& slot : form.operands) descriptions[slot.kind->name] = slot.kind->description;
  std::string text = "| operand | is |\n|---|---|\n";
  for (const auto& [name, description] : descriptions)
    text += fmt::format("| `{}` | {} |\n", name, description);
  return text;
}

}  // namespace

std::string instruction_reference() {
  std::string operands = operand_table();
  // A bare dollar sign would begin a formula in Markdown.
  for (std::size_t at = 0; (at = operands.find('$', at)) != std::string::npos; at += 2)
    operands.insert(at, "\\");
  return fmt::format("{}\n## Operands\n\n{}\n## Main pipe\n\n{}\n## Auxiliary pipe\n\n{}", introduction,
                     operands, pipe_table(false), pipe_table(true));
}

}  // namespace tilevm::ipu
