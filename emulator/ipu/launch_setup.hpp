#pragma once

// Turns a host's launch into the state in which a tile starts.

#include "tilevm/emulator/ipu/tile.hpp"

namespace tilevm::ipu {

// A launch, checked and with its names resolved.
struct LaunchSetup {
  struct Assignment {
    std::uint32_t number;
    Word value;
  };

  Word entry = 0;
  // The class, if the entry is that of a vertex which was compiled from C++.
  std::string vertex;
  bool in_supervisor = false;
  std::uint32_t workers = 0;
  std::vector<Assignment> registers;
  std::vector<Assignment> float_controls;
  std::vector<Assignment> supervisor_controls;
};

// Throws Error for a launch that cannot start.
LaunchSetup resolve_launch(const Program& program, const Launch& launch);

// Starts the supervisor or the workers at cycle 0. A bad control register leaves a fault with its context.
void begin_launch(Tile& tile, const LaunchSetup& setup);

}  // namespace tilevm::ipu
