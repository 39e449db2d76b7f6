#include "tilevm/runtime/machine/description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/machine_keys.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm {
namespace {

// Empty for a key outside all tables.
std::string table_of_key(const std::string& name) { return name.substr(0, name.find('.') + 1); }

std::string describe_key(const Chip& chip, const MachineKey& key) {
  std::string text =
      fmt::format("\n# {}.\n# {}{}.\n", key.meaning,
                  key.unit.empty() ? "Either " : fmt::format("In {}: ", key.unit), key.range.text());
  const std::string name = key.name.substr(table_of_key(key.name).size());
  const std::optional<double> value = value_of(chip, key.name);
  if (!value) return text + fmt::format("# {} has no value.\n# {} =\n", chip.name, name);
  const auto change = std::ranges::find(chip.changes, key.name, &Change::key);
  if (change == chip.changes.end())
    text += fmt::format("# Source: {}.\n", key.source);
  else
    text +=
        change->shipped_value.empty() ? "# Changed.\n" : "# Changed from " + change->shipped_value + ".\n";
  return text + fmt::format("{} = {}\n", name, key.text_of(*value));
}

}  // namespace

std::string description_of(const Chip& chip) {
  std::string text = fmt::format(
      "# Give this file to --machine. A key that is left out keeps its value on {0}.\n"
      "chip = \"{0}\"\n",
      chip.name);
  for (const CustomInstruction* instruction : chip.instructions)
    text += fmt::format("# Add the plug-in for {}.\n", instruction->form.signature());

  const std::vector<MachineKey>& keys = traits_of(chip).machine_model().keys;
  std::vector<std::string> tables{""};
  for (const MachineKey& key : keys)
    if (std::ranges::count(tables, table_of_key(key.name)) == 0) tables.push_back(table_of_key(key.name));
  for (const std::string& table : tables) {
    if (!table.empty()) text += fmt::format("\n[{}]\n", table.substr(0, table.size() - 1));
    for (const MachineKey& key : keys)
      if (table_of_key(key.name) == table) text += describe_key(chip, key);
  }

  text += "\n# In pJ, for each mnemonic that costs something other than energy.instruction_pj.\n";
  text += "[energy.mnemonic_pj]\n";
  for (const auto& [mnemonic, picojoules] : chip.energy.mnemonic_pj)
    text += fmt::format("\"{}\" = {}\n", mnemonic, picojoules);
  return text;
}

}  // namespace tilevm
