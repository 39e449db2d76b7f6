#pragma once

// What the three targets' random tests of the debugger share.

#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

// How often the debugger has stopped for each reason, so that a test can tell that it has tried them all.
struct TravelCounts {
  std::uint32_t breakpoints = 0;
  std::uint32_t watchpoints = 0;
  std::uint32_t steps = 0;
  std::uint32_t backwards = 0;
  std::uint32_t edits = 0;
  std::uint32_t faults = 0;

  // Each must have happened at least this often.
  void check(std::uint32_t least) const;
};

// Takes the debugger through a launch by random moves in both directions, on the fast engine, and edits the
// run on the way. Each move must end where the stepper's list of steps says, in the state that the stepper
// has there.
void check_travel(const std::function<std::unique_ptr<Machine>()>& make, const Launch& launch,
                  Cycle max_cycles, std::uint32_t seed, TravelCounts& counts);

}  // namespace tilevm::test
