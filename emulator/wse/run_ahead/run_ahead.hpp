#pragma once

// The fast engine's main thread. Most of what a task does concerns nobody else, so it can be done before the
// wafer reaches that cycle. Running ahead stops at whatever touches the fabric, a configuration register or
// memory that a stream is using, or would fault, and that instruction is left for its own cycle. So no result
// and no cycle differs from the stepper's, even in a program that races with its microthreads.

#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// With several host threads, a run ahead of more than `short_run` cycles is worth a parallel job. None is
// longer than `long_run`.
inline constexpr Cycle short_run = 256;
inline constexpr Cycle long_run = 65'536;

// Runs the main thread from its ready_at towards the tick's horizon. Returns true if only the horizon stopped
// it.
bool run_ahead(Tick& tick);

}  // namespace tilevm::wse
