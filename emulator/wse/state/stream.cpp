#include "tilevm/emulator/wse/state/stream.hpp"

#include <fmt/format.h>

namespace tilevm::wse {

bool interferes(const Stream& one, const Stream& other) {
  for (const Span written : one.written)
    for (const auto* spans : {&other.written, &other.read})
      if (std::ranges::any_of(*spans, [&](Span span) { return span.overlaps(written); })) return true;
  return false;
}

std::string progress_of(const Stream& stream) {
  const char* unit = stream.ramps != 0 && stream.elements_per_cycle == 1 ? "wavelets" : "elements";
  if (stream.receives_message) return fmt::format("{} {} of a message", stream.done, unit);
  if (stream.length == endless) return fmt::format("{} {} of an endless stream", stream.done, unit);
  return fmt::format("{} of {} {}", stream.done, stream.length, unit);
}

}  // namespace tilevm::wse
