#pragma once

// The order of a PE's units within a tick, which the stepper and the fast engine share.

#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/emulator/wse/processor/processor.hpp"
#include "tilevm/emulator/wse/router/crossbar.hpp"
#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"
#include "tilevm/emulator/wse/vector/stream_step.hpp"

namespace tilevm::wse {

// The main thread must be ready.
inline void run_main_thread(Tick& tick) {
  Pe& pe = tick.pe;
  if (!step_main_thread(tick)) return;
  if (tick.is_fast() && run_ahead(tick)) tick.results.long_runners.push_back(&pe);
  tick.active_until(pe.ready_at);
  tick.again_at(pe.ready_at);
}

[[gnu::always_inline]] inline void run_cycle(Tick& tick) {
  Pe& pe = tick.pe;
  if (!pe.streams.empty()) step_streams(tick);
  if (pe.flushing != 0) [[unlikely]]
    tick.call_aside(finish_flushes);
  // The stepper does not rely on being told when to look for a task.
  if (pe.state == Pe::State::running ||
      (pe.state == Pe::State::idle && (pe.may_have_task || !tick.is_fast()))) {
    if (tick.now >= pe.ready_at)
      tick.call_aside(run_main_thread);
    else
      tick.again_at(pe.ready_at);
  }
  if (pe.router.busy != 0) step_router(tick);
}

// Brings forward the neighbours that the tick has affected: `wake(side, cycle)`.
[[gnu::always_inline]] inline void wake_neighbours(const Tick& tick, auto wake) {
  for (unsigned sides = tick.sent_to; sides != 0; sides &= sides - 1)
    wake(std::countr_zero(sides), tick.now + tick.chip().hop_cycles);
  for (unsigned sides = tick.made_room_for; sides != 0; sides &= sides - 1)
    wake(std::countr_zero(sides), tick.now + 1);
}

}  // namespace tilevm::wse
