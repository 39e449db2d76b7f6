#pragma once

// The host's side of a launch. It hears the parts out one after another, in the order of their cores, so that
// its callbacks are made in the same order as in one process. The parts run side by side all the same.

#include "tilevm/emulator/spread/host/parts.hpp"

namespace tilevm::spread {

// Turns events back into calls of the host's callbacks.
struct EventReplayer {
  std::optional<bool> operator()(Unpacker& events) const;

  const EngineOptions& options;
  const Chip& chip;
  // For a wafer: Goal::interrupted, and where to put its cycle before each print.
  std::function<bool()> interrupted;
  Cycle* cycle = nullptr;
};

// Launches tiles or DPUs. `profiles` must last until the options' collector has been read.
LaunchResult launch_parts(const Machine& machine, std::span<const Part> parts, const Launch& launch,
                          const EngineOptions& options, profile::RecordMerger& profiles);

}  // namespace tilevm::spread
