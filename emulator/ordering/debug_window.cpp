#include "tilevm/emulator/ordering/debug_window.hpp"

#include <algorithm>

#include "tilevm/emulator/ordering/speculation.hpp"

namespace tilevm::ordering {

void DebugWindow::advance_to(Cycle now) {
  now_ = now;
  if (now >= found_.end) found_ = {never, never};
  wanted_from_ = debugger_.first_stepped_cycle(core_, now);
  breakpoints_ = debugger_.breakpoints_in(program_, core_);
  watched_ = debugger_.watched_bytes(core_);
}

bool DebugWindow::admit_event(Cycle cycle) {
  if (watched_.empty() || !debugger_.have_watched_bytes_changed(core_)) return true;
  found_ = {now_, cycle + 1};
  return false;
}

// Comparing values would miss a change that a later store has undone. The stamps miss only a store in the
// interval's first instant, which the values then show.
bool DebugWindow::admit_interval(const Speculation& speculation, std::uint32_t origin, Cycle end) {
  const auto is_stamped = [&](const MemoryRange& bytes) {
    return bytes.space == 0 && speculation.has_stamped_store(bytes.address - origin, bytes.size);
  };
  if (std::ranges::none_of(watched_, is_stamped)) return admit_event(end);
  found_ = {now_, end + 1};
  return false;
}

}  // namespace tilevm::ordering
