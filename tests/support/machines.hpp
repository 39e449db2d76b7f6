#pragma once

// Random changes of a machine, and what the engines must agree on for it.

#include <functional>

#include "tilevm/emulator/counts.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

// The image on a chip with random costs, depths and widths, and on an IPU with a random number of workers.
// Some of its instructions become custom ones.
std::shared_ptr<const Image> on_random_machine(const Image& image, std::uint32_t seed);

// Calls `drive` on a fresh machine for each engine, with options that count. All must give the stepper's
// results and counts, and leave its memory. Returns the counts.
Counts check_counts_agree(
    const std::function<std::unique_ptr<Machine>()>& make,
    const std::function<std::vector<LaunchResult>(Machine&, const EngineOptions&)>& drive);

// The same for two plain launches. The mix, and the stores, must also be those that an observer is shown.
Counts check_counts_agree(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles);

}  // namespace tilevm::test
