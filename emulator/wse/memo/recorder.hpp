#pragma once

// Runs a tick that the memo lacks. The PE is unpacked and has the same tick as on any engine, and what that
// has done is read off its streams and pipes. So the memo holds no timing rule of its own.

#include "tilevm/emulator/wse/memo/packing.hpp"

namespace tilevm::wse {

struct FullTick {
  // The new transition. If the tick cannot be memoised, this only leads to the PE's new state.
  const Transition* transition = nullptr;
  TickEnd end;
  SignalDetails details;
  bool concerns_main_thread = false;
};

// The tick's PE has this index in its band. It ends up packed again and without debts, but `packed` is left
// to the caller, and so is running ahead.
FullTick run_full_tick(Tick& tick, std::size_t index, PackedPe& packed, Inbox inbox, const TickInput& input,
                       Memo& memo, PePacker& packer, DeferredMoves& moves);

}  // namespace tilevm::wse
