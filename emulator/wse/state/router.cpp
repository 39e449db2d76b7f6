#include "tilevm/emulator/wse/state/router.hpp"

namespace tilevm::wse {
namespace {

bool is_valid(const Route& route, unsigned position) {
  return position < route.positions.size() && route.positions[position] != SwitchPosition{};
}

}  // namespace

void Lane::set_route(const Route& changed) {
  route = changed;
  for (unsigned position = 1; position < route.positions.size(); ++position)
    if (route.positions[position].rx != 0) input_positions |= 1U << position;
  refresh();
}

void Lane::refresh() {
  is_plain = route.filter.kind == FilterKind::none && !route.teardown && !host;
  // Each switch position up to the present one replaces only the sides that it names.
  current = route.positions[0];
  for (const SwitchPosition& position : std::span(route.positions).subspan(1, route.position)) {
    if (position.rx != 0) current.rx = position.rx;
    if (position.tx != 0) current.tx = position.tx;
  }
  plain_input = is_plain && std::has_single_bit(current.rx) ? current.rx : UINT8_MAX;
}

bool Lane::advance_is_possible() const { return route.ring || is_valid(route, route.position + 1); }

void Lane::advance_switch() {
  route.position = is_valid(route, route.position + 1) ? route.position + 1 : 0;
  refresh();
}

}  // namespace tilevm::wse
