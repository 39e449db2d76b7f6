#pragma once

// Does a transition's actions to a packed PE.

#include "tilevm/emulator/wse/memo/deferred_moves.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// Call when the transition's moves have been counted, but the PE is still in the state that it leaves. The PE
// has this index in its band. The details of its signals go to `details`, by its own sides.
void perform_actions(Tick& tick, std::size_t index, PackedPe& packed, const Transition& transition,
                     DeferredMoves& moves, SignalDetails& details);

}  // namespace tilevm::wse
