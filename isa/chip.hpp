#pragma once

// The targets, and what shared code needs to know about a chip of any of them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilevm {

class InstructionTable;
struct CustomInstruction;
struct MachineModel;

enum class Target : std::uint8_t { ipu, dpu, wse };

inline constexpr Target all_targets[] = {Target::ipu, Target::dpu, Target::wse};

constexpr std::string_view name_of(Target target) {
  switch (target) {
    case Target::ipu: return "ipu";
    case Target::dpu: return "dpu";
    case Target::wse: return "wse";
  }
  return {};
}

// An index into Chip::spaces.
using Space = std::uint8_t;

// A range of addresses as the guest sees them. Spaces may overlap at run time, so an ELF file tells them
// apart by adding `elf_base`.
struct AddressSpace {
  std::string_view name;
  std::uint32_t origin = 0;
  std::uint32_t size = 0;
  std::uint32_t elf_base = 0;
};

// What things cost in energy, where that is known. docs/statistics.md has the formula.
struct EnergyCosts {
  std::optional<double> core_mw, instruction_pj, element_pj, read_byte_pj, written_byte_pj;
  std::optional<double> transfer_pj, transferred_byte_pj, activation_pj, hop_pj;
  // The mnemonics that cost something other than `instruction_pj`.
  std::vector<std::pair<std::string, double>> mnemonic_pj;
};

// One way in which a chip differs from the shipped one of its name. Values are written as in TOML.
struct Change {
  std::string key;
  std::string value;
  // Empty if the shipped chip has no value.
  std::string shipped_value;

  bool operator==(const Change&) const = default;
};

// What every chip has. Each target's own Chip derives from this and adds its sizes and costs, which the keys
// of machine_keys.hpp fill in. Chips last as long as the process, and two equal ones are the same object.
struct Chip {
  bool is_changed() const { return !changes.empty() || !instructions.empty(); }

  std::string_view name;
  Target target = Target::ipu;
  double clock_hz = 0;
  std::uint32_t max_cores = 0;
  // Space 0 is the memory that loads and stores reach.
  std::vector<AddressSpace> spaces;
  Space code_space = 0;
  // How far to trust the cycle counts, in a few words for the cycle report.
  std::string_view accuracy;
  EnergyCosts energy;

  std::vector<Change> changes;
  // What plug-ins have added.
  std::vector<const CustomInstruction*> instructions;
};

// A target's shipped chips, the default first.
std::span<const Chip* const> chips_of(Target target);

// "ipu, dpu and wse", with another word than "and" if one is given.
std::string target_names(std::string_view last_separator = "and");

// These ignore case, and throw Error listing the names that exist.
Target target_named(std::string_view name);
const Chip& chip_named(std::string_view name);

}  // namespace tilevm
