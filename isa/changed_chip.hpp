#pragma once

// Chips that differ from the shipped ones. Everything here throws Error.

#include "tilevm/isa/chip.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// A value that the user has given to a key, and where.
struct Setting {
  std::string key;
  std::string value;
  SourceLocation where;
};

// The chip with the settings laid over it in order, and with the instructions in place of any that it has of
// the same mnemonics.
const Chip& changed_chip(const Chip& chip, std::span<const Setting> settings,
                         std::span<const CustomInstruction* const> instructions = {});

// Whether a program must be built again when this key changes. True for a key that the target lacks.
bool shapes_code(Target target, std::string_view key);

// Refuses code for a chip that differs from this one in a change to such a key.
void check_same_sizes(const Chip& built_for, const Chip& chip, const SourceLocation& where = {});

// A key's value on a chip. Empty if it has none.
std::optional<double> value_of(const Chip& chip, std::string_view key);

// "v1A", or "a changed v1A".
std::string title_of(const Chip& chip);
// A phrase for each change, such as "tasklets = 8 (was 24)", and then for each custom instruction.
std::vector<std::string> describe_changes(const Chip& chip);

}  // namespace tilevm
