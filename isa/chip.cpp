#include "tilevm/isa/chip.hpp"

#include <fmt/ranges.h>

#include "tilevm/isa/targets.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {

std::string target_names(std::string_view last_separator) {
  std::vector<std::string_view> names;
  for (const Target target : all_targets) names.push_back(name_of(target));
  return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), last_separator,
                     names.back());
}

Target target_named(std::string_view name) {
  for (const Target target : all_targets)
    if (equal_ignoring_case(name, name_of(target))) return target;
  fail({}, "unknown target '{}': the targets are {}", name, target_names());
}

const Chip& chip_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Target target : all_targets) {
    for (const Chip* chip : chips_of(target)) {
      if (equal_ignoring_case(name, chip->name)) return *chip;
      names.push_back(chip->name);
    }
  }
  fail({}, "unknown chip '{}': the chips are {}", name, fmt::join(names, ", "));
}

}  // namespace tilevm
