#pragma once

// Some of a machine's tiles or DPUs, of which other processes may hold the rest. A launch lasts until the
// last core of the whole machine has finished, and tiles' clocks and profiles count that time. So a launch
// has two steps, between which the parts' results are added up.

#include "tilevm/emulator/machine.hpp"

namespace tilevm {

// Its cores count from 0 like any machine's. Messages, Counts and the guest see their numbers in the whole.
class MachinePart : public Machine {
 public:
  virtual LaunchResult run_cores(const Launch& launch, const EngineOptions& options) = 0;
  // `whole` has the statistics of all parts, and may gain warnings.
  virtual void end_launch(LaunchResult& whole, const EngineOptions& options) = 0;

  // For a part that is the whole machine.
  LaunchResult launch(const Launch& launch, const EngineOptions& options) final {
    LaunchResult result = run_cores(launch, options);
    end_launch(result, options);
    return result;
  }
};

// The cores from `first` on. Throws Error for a wafer, whose PEs cannot run apart from one another.
std::unique_ptr<MachinePart> make_part(std::shared_ptr<const Image> image, std::uint32_t first,
                                       std::uint32_t cores);

}  // namespace tilevm
