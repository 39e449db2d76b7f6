#pragma once

// The steps by which a router moves a wavelet from one pipe to the next. Both of its paths are made of these.

#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// What the colours that have had their turn have used of the router's cycle.
struct Claims {
  // The colours that have moved a wavelet on the general path, and the sides that have carried one.
  std::uint32_t colours = 0;
  Sides sides = 0;
  // Some colour has already lost a link in this cycle, and is first in the next.
  bool has_loser = false;
};

// The pipe into which a lane sends at one side, which must not be an outward one. It is made on first use.
Pipe& output_pipe(Tick& tick, Lane& lane, unsigned colour, unsigned side);

// Returns false if another colour has used one of the sides in this cycle.
[[gnu::always_inline]] inline bool claim_sides(Tick& tick, Claims& claims, unsigned colour, unsigned sides) {
  if ((sides & claims.sides) != 0) {
    if (!std::exchange(claims.has_loser, true))
      tick.pe.router.first_colour = static_cast<std::uint8_t>(colour);
    tick.again_at(tick.now + 1);
    return false;
  }
  claims.sides |= sides;
  return true;
}

// A pipe that is not full lacks room only in this cycle.
[[gnu::always_inline]] inline void wait_for_room(Tick& tick, Pipe& pipe) {
  if (pipe.full())
    pipe.sender_waits = true;
  else
    tick.again_at(tick.now + 1);
}

// Only the first wavelet in a pipe needs announcing: whoever takes it looks at the next.
[[gnu::always_inline]] inline void put_wavelet(Tick& tick, Lane& lane, unsigned colour, unsigned side,
                                               Wavelet wavelet) {
  Pipe& pipe = *lane.outputs[side];
  const bool is_first = pipe.empty();
  if (side == ramp) {
    const Cycle arrival = tick.now + tick.chip().ramp_cycles;
    pipe.push(wavelet, arrival);
    if (!is_first) return;
    tick.pe.router.delivered |= 1U << colour;
    tick.pe.may_have_task = true;
    return tick.again_at(arrival);
  }
  const Cycle arrival = tick.now + tick.chip().hop_cycles;
  pipe.push(wavelet, arrival);
  ++tick.results.hops;
  if (!is_first) return;
  Pe& neighbour = tick.fabric.neighbour(tick.pe, side);
  lane.downstream[side]->waiting |= 1U << opposite(side);
  neighbour.router.busy |= 1U << colour;
  if (arrival < neighbour.wake) tick.sent_to |= 1U << side;
}

// Removes the first wavelet at a side, and wakes a sender that was waiting for the room.
[[gnu::always_inline]] inline void remove_wavelet(Tick& tick, Lane& lane, Pipe& pipe, unsigned side) {
  pipe.pop(tick.now);
  tick.active_until(tick.now + 1);
  if (pipe.empty()) lane.waiting &= ~(1U << side);
  if (!pipe.empty() || side == ramp) tick.again_at(tick.now + 1);
  if (!pipe.sender_waits) return;
  pipe.sender_waits = false;
  tick.made_room_for |= 1U << side;
}

// Tells the profile, the statistics and the logs of origins.
void record_hops(Tick& tick, const Lane& lane, unsigned colour, unsigned sides, Pipe& source);

// The first wavelet in `source` has been put into the pipes of these sides.
[[gnu::always_inline]] inline void note_hops(Tick& tick, const Lane& lane, unsigned colour, unsigned sides,
                                             Pipe& source) {
  if (tick.profiler != nullptr || tick.fabric.is_counted || tick.fabric.tracks_origins) [[unlikely]]
    tick.call_aside([&](Tick& own) { record_hops(own, lane, colour, sides, source); });
}

}  // namespace tilevm::wse
