#pragma once

#include "tilevm/emulator/ipu/worker_code.hpp"

namespace tilevm::ipu {

// What the launch that has just ended did on a tile, whose tally must be set.
std::shared_ptr<Counts> counts_of(const Tile& tile, const WorkerCode& code, const Statistics& statistics);

}  // namespace tilevm::ipu
