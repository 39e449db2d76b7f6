#pragma once

// One cycle of one router. Each link and the ramp carry one wavelet in a cycle, so colours compete for them.

#include "tilevm/emulator/wse/router/links.hpp"

namespace tilevm::wse {

// One colour's turn on the general path. Returns the claims with its own added.
Claims step_lane(Tick& tick, unsigned colour, Claims claims);

// The fast path for what nearly every wavelet does, in a router without colour swaps. Returns false to leave
// the turn to step_lane.
[[gnu::always_inline]] inline bool pass_plain_data(Tick& tick, unsigned colour, Claims& claims) {
  Lane& lane = *tick.pe.router.lanes[colour];
  if (lane.waiting != lane.plain_input) return false;
  const unsigned side = __builtin_ctz(lane.waiting);
  Pipe& pipe = *lane.inputs[side];
  if (const unsigned left = pipe.travel_left(tick.now)) {
    tick.again_at(tick.now + left);
    return true;
  }
  if (!pipe.front_is_data()) return false;
  const Wavelet wavelet{pipe.front().payload};
  const unsigned sides = lane.current.tx;
  for (unsigned left = sides; left != 0; left &= left - 1) {
    Pipe* output = lane.outputs[std::countr_zero(left)];
    if (output == nullptr) return false;
    if (output->has_room(tick.now)) continue;
    wait_for_room(tick, *output);
    return true;
  }
  if (!claim_sides(tick, claims, colour, sides)) return true;

  for (unsigned left = sides; left != 0; left &= left - 1)
    put_wavelet(tick, lane, colour, std::countr_zero(left), wavelet);
  note_hops(tick, lane, colour, sides, pipe);
  remove_wavelet(tick, lane, pipe, side);
  if (lane.waiting == 0) tick.pe.router.busy &= ~(1U << colour);
  return true;
}

// Moves every wavelet that can move in this cycle.
[[gnu::always_inline]] inline void step_router(Tick& tick) {
  const Router& router = tick.pe.router;
  const bool has_fast_path = tick.horizon != 0 && !router.has_swaps;
  Claims claims;
  // Rotating the set visits the busy colours in a circle, from the one whose turn it is.
  const unsigned first = router.first_colour;
  for (std::uint32_t turns = std::rotr(router.busy, static_cast<int>(first)); turns != 0;
       turns &= turns - 1) {
    // The rotation is of all 32 bits of the set, though there are fewer colours.
    const unsigned colour = (std::countr_zero(turns) + first) % 32;
    if (!has_fast_path || !pass_plain_data(tick, colour, claims)) [[unlikely]]
      tick.call_aside([&](Tick& own)
                          __attribute__((always_inline)) { claims = step_lane(own, colour, claims); });
  }
}

}  // namespace tilevm::wse
