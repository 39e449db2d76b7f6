#pragma once

// The logs that printf fills on a tile; see runtime/device/ipu/lib/print.c.

#include "tilevm/emulator/ipu/tile.hpp"
#include "tilevm/emulator/launch.hpp"

namespace tilevm::ipu {

// Prints what the tile's contexts have logged, in the order of their calls, and empties the logs.
void print_logs(const Tile& tile, const EngineOptions& options, Diagnostics& warnings);

}  // namespace tilevm::ipu
