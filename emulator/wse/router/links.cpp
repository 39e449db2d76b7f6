#include "tilevm/emulator/wse/router/links.hpp"

#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/emulator/wse/state/origins.hpp"

namespace tilevm::wse {

Pipe& output_pipe(Tick& tick, Lane& lane, unsigned colour, unsigned side) {
  if (lane.outputs[side] != nullptr) return *lane.outputs[side];
  if (side == ramp) return *(lane.outputs[side] = &delivery_pipe(tick, colour));
  Arena& arena = tick.results.arena;
  lane.downstream[side] = &tick.fabric.neighbour(tick.pe, side).router.lane(colour, arena);
  return *(lane.outputs[side] = &lane.downstream[side]->link(opposite(side), tick.chip(), arena));
}

void record_hops(Tick& tick, const Lane& lane, unsigned colour, unsigned sides, Pipe& source) {
  if (tick.profiler != nullptr) tick.profiler->wavelet_left(tick, colour, static_cast<Sides>(sides));
  if (tick.fabric.is_counted) count_hops(tick.counts(), sides, 1);
  if (!tick.fabric.tracks_origins) return;
  Arena& arena = tick.results.arena;
  const Origin origin = origins_of(tick.pe, source, arena).front_of(source);
  each_bit(sides, [&](unsigned side) {
    origins_of(side == ramp ? tick.pe : tick.fabric.neighbour(tick.pe, side), *lane.outputs[side], arena)
        .push(origin);
  });
}

}  // namespace tilevm::wse
