#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace tilevm::debug {

// The numbers by which the user knows a machine's cores. They differ from the machine's own indices if it is
// made of only some of a host's cores.
struct CoreNumbers {
  std::uint32_t number_of(std::uint32_t core) const { return numbers.empty() ? core : numbers[core]; }

  std::optional<std::uint32_t> core_with(std::uint32_t number) const {
    const std::size_t core = numbers.empty() ? number : std::ranges::find(numbers, number) - numbers.begin();
    return core < count ? std::optional<std::uint32_t>(core) : std::nullopt;
  }

  std::uint32_t count = 0;
  // Empty if they do not differ.
  std::vector<std::uint32_t> numbers;
};

}  // namespace tilevm::debug
