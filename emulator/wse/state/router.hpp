#pragma once

// A router keeps each colour apart, in a lane. Wavelets wait in the pipe that brought them until the lane's
// route takes from that side and every side that it sends to has room.

#include "tilevm/emulator/wse/state/arena.hpp"
#include "tilevm/emulator/wse/state/host_link.hpp"
#include "tilevm/emulator/wse/state/pipe.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm::wse {

// A colour swap exchanges an even colour and the odd one after it.
constexpr unsigned swap_partner(unsigned colour) { return colour ^ 1; }

struct alignas(64) Lane {
  // The sides that the lane takes from and sends to, at the switch's present position.
  SwitchPosition current;
  // The sides whose pipes hold wavelets.
  Sides waiting = 0;
  // The lane has no filter, no teardown and no link to the host.
  bool is_plain = true;
  // The one side that a plain lane takes from. For any other lane, this is no set that `waiting` can be.
  Sides plain_input = UINT8_MAX;
  // A bit for each switch position: its nibble in the register says "input", even while it is invalid.
  std::uint8_t input_positions = 0;
  // With a colour swap, both colours of a pair may take one wavelet, in different cycles. For the even and
  // the odd colour, these are the sides whose first wavelet that colour has already forwarded.
  std::array<Sides, 2> copied{};
  // The pipes that bring wavelets, by side. The ramp's is the PE's output queue.
  std::array<Pipe*, side_count> inputs{};
  // The neighbours' inputs and the delivery pipe, once something has gone there.
  std::array<Pipe*, side_count> outputs{};
  // The same colour in those neighbours.
  std::array<Lane*, 4> downstream{};
  // For the deadlock report: how many wavelets the PE has sent on this colour, and how many have left the
  // rectangle with nobody there to take them. In a ghost, `sent` is how many of the waiting wavelets have
  // been sent on to the real PE.
  std::uint64_t sent = 0;
  std::uint64_t lost = 0;
  // The pipe down the ramp into the PE's input queue.
  Pipe* delivery = nullptr;
  HostLink* host = nullptr;
  Route route;
  // By the side it comes from: where the message under way leaves, if there is one.
  std::array<Sides, side_count> message_exits{};
  // The side whose message is first to be offered a free exit.
  std::uint8_t first_message_side = 0;

  // Whether the lane takes its partner colour's wavelets from that side, in place of its own.
  bool swaps(unsigned side) const {
    if (side == ramp) return route.swap_x && route.swap_y;
    return is_along_x(side) ? route.swap_x : route.swap_y;
  }

  // The pipe that brings wavelets over one of the four links. It is made on first use.
  Pipe& link(unsigned side, const Chip& chip, Arena& arena) {
    if (inputs[side] == nullptr) inputs[side] = Pipe::make(arena, chip.link_depth, chip.link_depth);
    return *inputs[side];
  }

  void set_route(const Route& changed);
  // Brings `current`, `is_plain` and `plain_input` up to date. Call it after changing the route or the link
  // to the host.
  void refresh();
  void advance_switch();
  bool advance_is_possible() const;
};

struct Router {
  // Colours with wavelets waiting in a pipe or with the host.
  std::uint32_t busy = 0;
  // Colours with wavelets in their delivery pipe.
  std::uint32_t delivered = 0;
  // The colour that is first to be offered the links. A colour that loses one comes first the next time.
  std::uint8_t first_colour = 0;
  // Some lane has, or has had, a colour swap.
  bool has_swaps = false;
  // Colours that have no route, and go where each message's header says.
  std::uint32_t message_colours = 0;
  std::array<Lane*, colour_count> lanes{};

  bool carries_messages(unsigned colour) const { return (message_colours >> colour & 1) != 0; }

  Lane& lane(unsigned colour, Arena& arena) {
    if (lanes[colour] == nullptr) lanes[colour] = arena.make<Lane>();
    return *lanes[colour];
  }

  // The colours that a wavelet is received as: its own, its partner, both or neither.
  std::uint32_t receivers(unsigned colour, unsigned side) const {
    const Lane* partner = lanes[swap_partner(colour)];
    return (lanes[colour]->swaps(side) ? 0 : 1U << colour) |
           (partner != nullptr && partner->swaps(side) ? 1U << swap_partner(colour) : 0);
  }
};

}  // namespace tilevm::wse
