#pragma once

// What can limit a run, and how short the run could at best become if one limit were lifted and nothing else
// changed. Such a *floor* is the most work that is left for one unit, such as a core's issue slots, its DMA
// engine or a link. So the gain that it implies is an upper bound.

#include <array>
#include <span>

#include "tilevm/emulator/profile/counts.hpp"

namespace tilevm {
class TargetTraits;
}

namespace tilevm::profile {

enum class Limit : std::uint8_t { instructions, transfers, locks, link, fabric, balance, pipeline };
inline constexpr std::size_t limit_count = 7;

// The floors of some launches, in cycles.
struct Floors {
  double& operator[](Limit limit) { return by_limit[static_cast<std::size_t>(limit)]; }
  double operator[](Limit limit) const { return by_limit[static_cast<std::size_t>(limit)]; }
  void add(const Floors& other, double weight);

  // The cycles that the launches did take.
  double cycles = 0;
  std::array<double, limit_count> by_limit{};
};

Floors floors_of_launch(std::uint64_t cycles, std::span<const CoreCounts> cores,
                        std::span<const LinkCounts> links, const Chip& chip);

}  // namespace tilevm::profile
