#pragma once

// Messages for the faults that take some working out. Those of memory are in tile_memory.hpp.

#include "tilevm/emulator/ipu/launch_setup.hpp"

namespace tilevm::ipu {

// Says why a context may not issue the group at its `pc`.
Diagnostic explain_refusal(const Tile& tile, const Context& context, const Group& group);

// Gives the context the fault of an instruction whose floating-point exception is enabled.
[[gnu::cold]] void report_float_trap(Context& context, Word address);

// If a finished launch was that of a compiled vertex, gives a fault to each context whose `compute` failed.
void report_failed_vertex(Tile& tile, const LaunchSetup& setup);

}  // namespace tilevm::ipu
