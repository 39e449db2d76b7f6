#pragma once

// Does a transition's effects on the data of a packed PE.

#include "tilevm/emulator/wse/memo/deferred_moves.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// Call when the transition's moves have been counted, but the PE still has the wiring from before. The PE has
// this index in its band. The details of its signals go to `details`, by its own sides.
void perform_actions(Tick& tick, std::size_t index, PackedPe& packed, const Effects& effects,
                     DeferredMoves& moves, SignalDetails& details);

}  // namespace tilevm::wse
