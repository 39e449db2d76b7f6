#include "tilevm/isa/portable_instructions.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {
namespace {

struct PluginSources {
  std::mutex mutex;
  std::map<const CustomInstruction*, PluginSource> by_instruction;

  // Never destroyed, like the instructions.
  static PluginSources& instance() {
    static PluginSources& sources = *new PluginSources;
    return sources;
  }
};

bool is_custom_form(std::uint16_t form) { return is_custom(Operation{.form = form}); }

[[noreturn]] void refuse_without_plugin(const CustomInstruction& instruction) {
  fail({}, "'{}' comes from no plug-in that another process could load", instruction.form.signature());
}

}  // namespace

void note_plugin(const CustomInstruction& instruction, const PluginSource& source) {
  PluginSources& sources = PluginSources::instance();
  const std::lock_guard lock(sources.mutex);
  sources.by_instruction.try_emplace(&instruction, source);
}

const PluginSource& plugin_of(const CustomInstruction& instruction) {
  PluginSources& sources = PluginSources::instance();
  const std::lock_guard lock(sources.mutex);
  const auto found = sources.by_instruction.find(&instruction);
  if (found == sources.by_instruction.end()) refuse_without_plugin(instruction);
  return found->second;
}

std::uint16_t portable_form(std::uint16_t form, const Chip& chip) {
  if (!is_custom_form(form)) return form;
  const auto found = std::ranges::find(chip.instructions, &custom_instruction(form));
  if (found == chip.instructions.end()) refuse_without_plugin(custom_instruction(form));
  return first_custom_form + (found - chip.instructions.begin());
}

std::uint16_t local_form(std::uint16_t portable, const Chip& chip) {
  if (!is_custom_form(portable)) return portable;
  return chip.instructions.at(portable - first_custom_form)->form.fixed.form;
}

}  // namespace tilevm
