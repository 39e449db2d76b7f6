#include "tilevm/emulator/wse/report/route_tracer.hpp"

#include "tilevm/emulator/wse/pe/tasks.hpp"
#include "tilevm/emulator/wse/router/messages.hpp"

namespace tilevm::wse {
namespace {

// The cores and colours that a trace has passed. One that comes up again shows a circle.
using Visited = std::set<std::pair<std::uint32_t, unsigned>>;

bool is_routed(const Lane* lane) { return lane != nullptr && lane->current != SwitchPosition{}; }

bool is_full_towards(const Lane& lane, unsigned side) {
  return (lane.current.tx >> side & 1) != 0 && lane.outputs[side] != nullptr && lane.outputs[side]->full();
}

}  // namespace

// Only the PE itself can end a teardown.
Cause RouteTracer::in_teardown(const Pe& pe, std::string text) const {
  return {is_waiting(pe) ? Blame::other_wait : Blame::idle_pe, std::move(text), fabric_.core_of(pe)};
}

// A PE with a teardown handler for the colour sets routes as it goes, and may not yet have come to this one.
Cause RouteTracer::wrong_route(const Pe& pe, unsigned colour, std::string text) const {
  const bool may_change = pe.tasks.other_entries.find(Tasks::first_handler + colour).has_value();
  if (may_change && is_waiting(pe)) return {Blame::other_wait, std::move(text), fabric_.core_of(pe)};
  return {Blame::route, std::move(text)};
}

std::string route_of(const Lane& lane) {
  const std::string sides = route_text({.positions = {lane.current}});
  return lane.route.position == 0 ? sides
                                  : fmt::format("{}, at switch position {}", sides, lane.route.position);
}

Cause RouteTracer::why_not_sending(const Pe& pe, unsigned colour) const {
  const Lane* lane = pe.router.lanes[colour];
  const std::uint64_t sent = lane != nullptr ? lane->sent : 0;
  return {is_waiting(pe) ? Blame::other_wait : Blame::idle_pe,
          fmt::format("the sender is {}, which has sent {} on colour {} and {}", name_of(pe), wavelets(sent),
                      colour, is_waiting(pe) ? "is itself waiting" : "has nothing left to run"),
          fabric_.core_of(pe)};
}

Cause RouteTracer::why_stuck(const Pe* pe, unsigned colour, unsigned side) {
  Visited visited;
  while (true) {
    const Lane& source = *pe->router.lanes[colour];
    explained_.emplace(fabric_.core_of(*pe), colour, side);
    const std::string place =
        fmt::format("{} of colour {} from {} {} stuck at {}", wavelets(source.inputs[side]->size()), colour,
                    side_names[side], source.inputs[side]->size() == 1 ? "is" : "are", name_of(*pe));
    if (pe->router.carries_messages(colour)) {
      const unsigned exit = message_exit(*pe, source, side);
      if (is_behind_another_message(source, side, exit))
        return {Blame::other_wait, place + ", behind another message"};
      if (exit == ramp) return why_unread(*pe, colour);
      if (source.outputs[exit] == nullptr) return {Blame::route, place + ", with a header that names no PE"};
      pe = &view_.neighbour(*pe, exit);
      side = opposite(exit);
      continue;
    }
    if (side != ramp && (fabric_.outward_sides(*pe) >> side & 1) == 0 &&
        view_.neighbour(*pe, side).router.carries_messages(colour))
      return {Blame::route, place + ", which has not called init() of <message_passing>"};
    const std::uint32_t receivers = pe->router.receivers(colour, side);
    if (receivers == 0)
      return {Blame::route, place + ", where a colour swap leaves no colour to receive them"};
    colour = std::countr_zero(receivers);
    const Lane* lane = pe->router.lanes[colour];
    if (!is_routed(lane)) return {Blame::route, place + ", which has no route for that colour"};
    if (lane->route.teardown) return in_teardown(*pe, place + ", where the colour is in teardown");
    if ((lane->current.rx >> side & 1) == 0)
      return wrong_route(
          *pe, colour, fmt::format("{}, whose route ({}) does not take from there", place, route_of(*lane)));
    if (!visited.emplace(fabric_.core_of(*pe), colour).second)
      return {Blame::route, place + ", on a route that runs in a circle"};
    if ((lane->current.tx & ramp_bit) != 0 && lane->delivery && lane->delivery->full())
      return why_unread(*pe, colour);

    side = 0;
    while (side < ramp && !is_full_towards(*lane, side)) ++side;
    if (side == ramp) return {Blame::other_wait, place};
    pe = &view_.neighbour(*pe, side);
    side = opposite(side);
  }
}

Cause RouteTracer::why_unread(const Pe& pe, unsigned colour) {
  Cause cause = describe_unread(pe, colour);
  if (cause.blame != Blame::route) cause.awaited = fabric_.core_of(pe);
  return cause;
}

Cause RouteTracer::describe_unread(const Pe& pe, unsigned colour) {
  const Pipe& pipe = *pe.router.lanes[colour]->delivery;
  explained_.emplace(fabric_.core_of(pe), colour, delivery);
  const std::string place = fmt::format("{} of colour {} {} unread at {}", wavelets(pipe.size()), colour,
                                        pipe.size() == 1 ? "lies" : "lie", name_of(pe));
  const std::optional<unsigned> id = data_task_of(fabric_.chip, pe, colour);
  if ((claimed_colours(pe) >> colour & 1) != 0)
    return {Blame::other_wait, place + ", whose operation on them waits for something else"};
  if (pe.state == Pe::State::streaming)
    return {Blame::other_wait, place + ", whose main thread is waiting in another operation"};
  if (!id) return {Blame::route, place + ", where no input queue is bound to that colour"};
  if ((pe.tasks.take_data & bit_at(*id)) != 0)
    return {Blame::idle_pe,
            fmt::format("{}, whose data task {} is blocked", place, entry_name(pe, pe.tasks.entries[*id]))};
  if (pipe.front().control)
    return {Blame::idle_pe, place + ": the first is a control wavelet, and the colour is not unblocked"};
  return {is_waiting(pe) ? Blame::other_wait : Blame::idle_pe,
          place + ", which has no data task for them and no operation reading them"};
}

Cause RouteTracer::trace_upstream(const Pe* pe, unsigned colour, unsigned towards) {
  Visited visited;
  while (true) {
    const Lane* lane = pe->router.lanes[colour];
    if (lane != nullptr && lane->waiting != 0) return why_stuck(pe, colour, std::countr_zero(lane->waiting));
    if (!is_routed(lane)) {
      if (towards == ramp && lane != nullptr && lane->host)
        return {Blame::missing_input, fmt::format("the host has sent all that it had for colour {}", colour)};
      return {Blame::route, fmt::format("{} has no route for colour {}{}", name_of(*pe), colour,
                                        towards == ramp ? ", and the host has sent nothing on it" : "")};
    }
    if (lane->route.teardown)
      return in_teardown(*pe, fmt::format("colour {} is in teardown at {}", colour, name_of(*pe)));
    if ((lane->current.tx >> towards & 1) == 0 || lane->current.rx == 0)
      return wrong_route(*pe, colour,
                         fmt::format("the route of colour {} at {} ({}) does not lead to {}", colour,
                                     name_of(*pe), route_of(*lane), side_names[towards]));
    if (!visited.emplace(fabric_.core_of(*pe), colour).second)
      return {Blame::route,
              fmt::format("the route of colour {} runs in a circle through {}", colour, name_of(*pe))};

    const unsigned side = std::countr_zero(lane->current.rx);
    if (lane->swaps(side)) {
      colour = swap_partner(colour);
      if (const Lane* partner = pe->router.lanes[colour];
          partner != nullptr && (partner->waiting >> side & 1) != 0)
        return why_stuck(pe, colour, side);
    }
    if (side == ramp) return why_not_sending(*pe, colour);
    if ((fabric_.outward_sides(*pe) >> side & 1) != 0)
      return {
          lane->host ? Blame::missing_input : Blame::route,
          fmt::format("{} takes colour {} from {}, outside the rectangle, and nothing more comes from there",
                      name_of(*pe), colour, side_names[side])};
    pe = &view_.neighbour(*pe, side);
    towards = opposite(side);
  }
}

Cause RouteTracer::why_missing(const Pe& pe, unsigned colour, unsigned towards) {
  if (pe.router.carries_messages(colour))
    return {Blame::other_wait, fmt::format("no further message has reached {}", name_of(pe))};
  Cause cause = trace_upstream(&pe, colour, towards);
  const Lane* lane = pe.router.lanes[colour];
  if (lane != nullptr && lane->route.filter.kind != FilterKind::none)
    cause.text += fmt::format("; the colour's filter at {} may have dropped some", name_of(pe));
  return cause;
}

}  // namespace tilevm::wse
