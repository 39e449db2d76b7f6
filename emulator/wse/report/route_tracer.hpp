#pragma once

// Follows one colour from router to router, to find why its wavelets do not arrive or do not leave.

#include <set>

#include "tilevm/emulator/wse/report/wafer_view.hpp"
#include "tilevm/emulator/wse/report/wait.hpp"

namespace tilevm::wse {

// The sides of the switch's current position, as in "rx=W tx=E".
std::string route_of(const Lane& lane);

class RouteTracer {
 public:
  // In place of a side, this stands for a lane's delivery pipe.
  static constexpr unsigned delivery = side_count;

  explicit RouteTracer(WaferView& view) : view_(view), fabric_(view.fabric()) {}

  // The cause to give for a PE that should have sent more on the colour.
  Cause why_not_sending(const Pe& pe, unsigned colour) const;
  // Why no wavelet leaves a router by one side. Follows the route upstream.
  Cause why_missing(const Pe& pe, unsigned colour, unsigned towards);
  // Why the wavelets that have come from a side go no further. Follows them downstream.
  Cause why_stuck(const Pe* pe, unsigned colour, unsigned side);
  // Why the PE does not take the wavelets in its delivery pipe.
  Cause why_unread(const Pe& pe, unsigned colour);

  // Whether an earlier answer has already come across the wavelets that wait at this side.
  bool has_explained(const Pe& pe, unsigned colour, unsigned side) const {
    return explained_.contains({fabric_.core_of(pe), colour, side});
  }

 private:
  Cause trace_upstream(const Pe* pe, unsigned colour, unsigned towards);
  Cause describe_unread(const Pe& pe, unsigned colour);
  Cause in_teardown(const Pe& pe, std::string text) const;
  Cause wrong_route(const Pe& pe, unsigned colour, std::string text) const;

  WaferView& view_;
  const Fabric& fabric_;
  // Cores, colours and sides.
  std::set<std::tuple<std::uint32_t, unsigned, unsigned>> explained_;
};

}  // namespace tilevm::wse
