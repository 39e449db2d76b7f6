#include "tilevm/emulator/wse/router/crossbar.hpp"

#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/emulator/wse/router/commands.hpp"
#include "tilevm/emulator/wse/router/filter.hpp"
#include "tilevm/emulator/wse/router/messages.hpp"
#include "tilevm/emulator/wse/state/origins.hpp"

namespace tilevm::wse {
namespace {

// The general path.
class Crossbar {
 public:
  Crossbar(Tick& tick, Claims& claims)
      : tick_(tick), router_(tick.pe.router), now_(tick.now), claims_(claims) {}

  // Takes in what the host has queued, and offers each side's first wavelet to the route.
  void step(Lane& lane, unsigned colour) {
    const bool host_has_more = lane.host && feed_from_host(lane, colour);
    if (router_.carries_messages(colour)) {
      for (unsigned turn = 0, first = lane.first_message_side; turn < side_count; ++turn)
        offer_message(lane, colour, (first + turn) % side_count);
    } else {
      each_bit(lane.waiting, [&](unsigned side) { offer(lane, colour, side); });
    }
    if (lane.waiting == 0 && !host_has_more) router_.busy &= ~(1U << colour);
  }

 private:
  // A message holds its exit from its header to its control wavelet, so messages never mingle.
  void offer_message(Lane& lane, unsigned colour, unsigned side) {
    if ((lane.waiting >> side & 1) == 0) return;
    Pipe& source = *lane.inputs[side];
    if (const unsigned delay = source.delay(now_)) return tick_.again_at(now_ + delay);
    const unsigned exit = message_exit(tick_.pe, lane, side);
    const auto exit_bit = static_cast<Sides>(1U << exit);
    if (is_behind_another_message(lane, side, exit)) return;
    // Only a wavelet that was never meant as a header can point outwards.
    if ((tick_.fabric.outward_sides(tick_.pe) & exit_bit) != 0) return;
    if (Pipe& pipe = output_pipe(tick_, lane, colour, exit); !pipe.has_room(now_)) {
      wait_for_room(tick_, pipe);
      return;
    }
    if (!claim_links(colour, exit_bit)) return;

    const Wavelet wavelet = source.front();
    put_wavelet(tick_, lane, colour, exit, wavelet);
    note_hops(tick_, lane, colour, exit_bit, source);
    remove_wavelet(tick_, lane, source, side);
    lane.message_exits[side] = wavelet.control ? 0 : exit_bit;
    if (!wavelet.control) return;
    lane.first_message_side = static_cast<std::uint8_t>((side + 1) % side_count);
    tick_.again_at(now_ + 1);
  }

  bool queue_skips_filter(unsigned colour) const {
    const Queues& queues = tick_.pe.queues;
    return queues.input_of[colour] != Queues::no_queue &&
           (queues.unfiltered >> queues.input_of[colour] & 1) != 0;
  }

  // Offers the first wavelet at a side to each colour that takes it, and removes it once all have forwarded
  // it.
  void offer(Lane& source, unsigned colour, unsigned side) {
    Pipe& pipe = *source.inputs[side];
    std::uint32_t takers = 0;
    each_bit(router_.receivers(colour, side), [&](unsigned receiver) {
      if ((router_.lanes[receiver]->current.rx >> side & 1) != 0) takers |= 1U << receiver;
    });
    if (takers == 0 && (side != ramp || !host_listens(source, colour))) return;
    if (const unsigned delay = pipe.delay(now_)) return tick_.again_at(now_ + delay);

    if (takers == 0) give_to_host(source, ramp, pipe.front());
    bool is_through = true;
    each_bit(takers, [&](unsigned taker) {
      Lane& lane = *router_.lanes[taker];
      Sides& copied = source.copied[taker % 2];
      if ((copied >> side & 1) != 0 || (!lane.route.teardown && forward(lane, taker, pipe)))
        copied |= 1U << side;
      else
        is_through = false;
    });
    if (!is_through) return;
    for (Sides& copied : source.copied) copied &= ~(1U << side);
    remove_wavelet(tick_, source, pipe, side);
    // The host may be waiting for the room.
    if (source.host) tick_.again_at(now_ + 1);
  }

  // A wavelet goes to all its sides at once or to none.
  bool forward(Lane& lane, unsigned colour, Pipe& source) {
    const Wavelet wavelet = source.front();
    if ((claims_.colours >> colour & 1) != 0) {
      wait_after_collision(colour);
      return false;
    }
    unsigned sides = lane.current.tx;
    Filter& filter = lane.route.filter;
    const bool filtered =
        filter.kind != FilterKind::none && (sides & ramp_bit) != 0 && !queue_skips_filter(colour);
    if ((filtered && !passes(filter, wavelet)) || (wavelet.control && skips_pe(wavelet.payload)))
      sides &= ~ramp_bit;
    const unsigned to_host = lane.host ? sides & lane.host->listening & ~ramp_bit : 0;
    const unsigned off_edge = sides & tick_.fabric.outward_sides(tick_.pe) & ~to_host;
    const unsigned to_pipes = sides & ~to_host & ~off_edge;
    for (unsigned left = to_pipes; left != 0; left &= left - 1)
      if (Pipe& pipe = output_pipe(tick_, lane, colour, std::countr_zero(left)); !pipe.has_room(now_)) {
        wait_for_room(tick_, pipe);
        return false;
      }
    if (!claim_links(colour, sides)) return false;

    tick_.active_until(now_ + 1);
    if (off_edge != 0) ++lane.lost;
    if (filtered) advance_counter(filter, wavelet);
    const Wavelet arrived{wavelet.payload, wavelet.control};
    Wavelet onward = arrived;
    if (wavelet.control) onward.payload = run_command(tick_, lane, colour, wavelet.payload);
    if (wavelet.advances_switch && lane.advance_is_possible()) lane.advance_switch();
    // Wavelets at another side may be free to go now.
    if (wavelet.control || wavelet.advances_switch) tick_.again_at(now_ + 1);
    each_bit(to_pipes,
             [&](unsigned side) { put_wavelet(tick_, lane, colour, side, side == ramp ? arrived : onward); });
    note_hops(tick_, lane, colour, to_pipes, source);
    each_bit(to_host, [&](unsigned side) { give_to_host(lane, side, onward); });
    return true;
  }

  bool claim_links(unsigned colour, unsigned sides) {
    if (!claim_sides(tick_, claims_, colour, sides)) return false;
    claims_.colours |= 1U << colour;
    return true;
  }

  Pipe& link(Lane& lane, unsigned side) { return lane.link(side, tick_.chip(), tick_.results.arena); }

  // A second wavelet of the colour wants to move in this cycle, and must wait for the next.
  void wait_after_collision(unsigned colour) {
    const Sides rx = router_.lanes[colour]->current.rx;
    if (std::popcount(rx) > 1) {
      if (PendingDiagnostic* warning =
              tick_.warn(WarningKind::arrivals_collide,
                         "wavelets of colour {} reach the router from two sides at once", colour)) {
        warning->address.reset();
        warning->advice = "what a real router does then is undefined: use two colours, or a switch";
      }
    }
    tick_.again_at(now_ + 1);
  }

  bool host_listens(const Lane& lane, unsigned colour) const {
    return (lane.host && (lane.host->listening & ramp_bit) != 0) ||
           (tick_.fabric.streaming_colours >> colour & 1) != 0;
  }

  void give_to_host(Lane& lane, unsigned side, Wavelet wavelet) {
    if (!wavelet.control) tick_.fabric.host_link(lane).outgoing[side].append({&wavelet.payload, 1});
  }

  // Returns whether the host has more.
  bool feed_from_host(Lane& lane, unsigned colour) {
    bool more = false;
    for (unsigned side = 0; side < side_count; ++side) {
      Backlog& backlog = lane.host->incoming[side];
      if (backlog.size() == 0) continue;
      Pipe& pipe = side == ramp ? output_pipe(tick_, lane, colour, ramp) : link(lane, side);
      if (pipe.has_room(now_)) {
        const Wavelet wavelet{backlog.take(1).front()};
        if (side == ramp) {
          put_wavelet(tick_, lane, colour, ramp, wavelet);
        } else {
          pipe.push(wavelet, now_ + tick_.chip().hop_cycles);
          lane.waiting |= 1U << side;
        }
        if (tick_.fabric.tracks_origins)
          origins_of(tick_.pe, pipe, tick_.results.arena).push({Origin::host, now_});
        tick_.made_progress();
      }
      more = more || backlog.size() != 0;
    }
    return more;
  }

  Tick& tick_;
  Router& router_;
  const Cycle now_;
  Claims& claims_;
};

}  // namespace

Claims step_lane(Tick& tick, unsigned colour, Claims claims) {
  Crossbar(tick, claims).step(*tick.pe.router.lanes[colour], colour);
  return claims;
}

}  // namespace tilevm::wse
