#pragma once

// Runs a tick that the memo lacks. The PE is unpacked and has the same tick as on any engine, and what that
// has done is read off its streams and pipes. So the memo holds no timing rule of its own.

#include "tilevm/emulator/wse/memo/packing.hpp"
#include "tilevm/emulator/wse/memo/tick_input.hpp"

namespace tilevm::wse {

struct FullTick {
  // Its moves and effects have been done already, so it has none.
  Transition transition;
  SignalDetails details;
  // As in Effects.
  bool runs_main_thread = false;
};

// The tick's PE has this index in its band. It ends up packed in its new state, and without debts. Signals,
// timers and running ahead are left to the caller.
FullTick run_full_tick(Tick& tick, std::size_t index, PackedPe& packed, const SignalDetails& heard,
                       const TickInput& input, Memo& memo, PePacker& packer, DeferredMoves& moves);

}  // namespace tilevm::wse
