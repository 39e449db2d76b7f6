// `tilevm dis`, `tilevm chips` and `tilevm kernels`.

#include "tilevm/isa/disassembler.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/machine/description.hpp"
#include "tilevm/runtime/plan/runner.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/tools/tilevm/commands.hpp"
#include "tilevm/tools/tilevm/plan.hpp"
#include "tilevm/tools/tilevm/printing.hpp"

namespace tilevm::command {

ExitStatus list_image(const BuildArguments& arguments) {
  std::string messages;
  print(disassemble(*load_or_build(build_request_of(plan_of(arguments)), messages)));
  print_message(messages);
  return success;
}

ExitStatus list_instructions(const std::string& target) {
  const InstructionTable& table = table_of(target_named(target));
  std::map<std::string, std::string> kinds;
  print("| instruction | meaning |\n|---|---|\n");
  for (const Form& form : table.forms()) {
    print(fmt::format("| `{}` | {} |\n", form.signature(), form.summary));
    for (const OperandSlot& slot : form.operands) kinds[slot.kind->name] = slot.kind->description;
  }
  print("\n| operand | what may be written |\n|---|---|\n");
  for (const auto& [name, description] : kinds) print(fmt::format("| `{}` | {} |\n", name, description));
  return success;
}

ExitStatus list_chips(const std::string& name, const MachineRequest& machine) {
  if (const Chip* chip = name.empty() ? machine.named_chip() : &chip_named(name)) {
    print(description_of(machine.applied_to(*chip)));
    return success;
  }
  if (!machine.is_empty()) fail({}, "name the chip to change, as in `tilevm chips v1A --machine ...`");
  constexpr std::string_view row = "{:<6}{:<8}{:>6}{:>9}  {}\n";
  print(fmt::format(row, "chip", "target", "MHz", "cores", "memories of a core"));
  for (const Target target : all_targets) {
    for (const Chip* chip : chips_of(target)) {
      std::string memories;
      for (const AddressSpace& space : std::span(chip->spaces).first(traits_of(target).has_dma() ? 2 : 1))
        memories +=
            fmt::format("{}{} KiB of {}", memories.empty() ? "" : ", ", space.size / 1024, space.name);
      print(fmt::format(row, chip->name, name_of(target), chip->clock_hz / 1e6, chip->max_cores, memories));
    }
  }
  return success;
}

ExitStatus list_kernels() {
  for (const std::string& name : shipped_kernels())
    print(fmt::format("{:<34} {}\n", name, read_run_file(shared_path(name + "/run.toml")).description));
  return success;
}

}  // namespace tilevm::command
