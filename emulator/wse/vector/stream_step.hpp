#pragma once

// One cycle of a PE's streams.

#include "tilevm/emulator/wse/vector/routine_element.hpp"

namespace tilevm::wse {

// Gives each stream its turn, whatever state it is in.
void step_any_streams(Tick& tick);

// These are the parts of that which a memoised tick must repeat.

// The stream has had its last turn in this cycle, which is among its active ones.
void count_finished_stream(Tick& tick, const Stream& stream, Cycle started_at, Cycle active_cycles);
// The main thread's own stream has finished.
void resume_main_thread(Tick& tick, const Stream& stream, Word result, bool succeeded);
// A stream has taken this cycle from the main thread's vector operation.
void lose_cycle_to_stream(Tick& tick);

// The stream at this place has had its turn, and goes behind the others of its rank.
[[gnu::always_inline]] inline void requeue(ArenaVector<Stream*>& streams, Stream** place) {
  for (; place + 1 != streams.end() && place[1]->rank == place[0]->rank; ++place)
    std::swap(place[0], place[1]);
}

// The fast path, for a cycle in which only routine elements are due and the main thread does not compete.
// Plain streams all need the issue slot, so at most one of them moves. Returns false, having moved nothing,
// in any other cycle.
[[gnu::always_inline]] inline bool step_routine_streams(Tick& tick) {
  Pe& pe = tick.pe;
  if (!tick.is_fast() || pe.blocked_microthreads != 0 || tick.now < pe.vector_until) return false;
  Stream** mover = nullptr;
  for (Stream*& stream : pe.streams) {
    if (stream->ready_at > tick.now)
      tick.again_at(stream->ready_at);
    else if (!is_routine(*stream))
      return false;
    else if (mover == nullptr && can_move_routine_element(tick, *stream))
      mover = &stream;
  }
  if (mover == nullptr) return true;
  ++(*mover)->active_cycles;
  move_routine_element(tick, **mover);
  requeue(pe.streams, mover);
  tick.made_progress();
  return true;
}

[[gnu::always_inline]] inline void step_streams(Tick& tick) {
  if (!step_routine_streams(tick)) tick.call_aside(step_any_streams);
}

}  // namespace tilevm::wse
