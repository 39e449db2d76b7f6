#pragma once

// Ending all the processes that this one has started, and those that they have started in turn.

#include <chrono>

namespace tilevm {

// Sends them SIGTERM, and SIGKILL to those that outlast `grace`. Call adopt_orphans before starting any, or
// those whose parents have ended will be missed.
void stop_descendants(std::chrono::milliseconds grace);

}  // namespace tilevm
