#pragma once

// Tells the fast engine of a tile or a DPU which cycles to step through for a debugger. An interval that
// comes to a breakpoint, or may have changed watched memory, is rolled back like one that faults. The window
// then opens over the cycles in question.

#include "tilevm/emulator/debug_hooks.hpp"
#include "tilevm/emulator/jit/breakpoints.hpp"

namespace tilevm::ordering {

class Speculation;

class DebugWindow {
 public:
  DebugWindow(DebugHooks& debugger, const Program& program, std::uint32_t core)
      : debugger_(debugger), program_(program), core_(core) {}

  // Call before each interval and each stepped stretch, which begins at `now`.
  void advance_to(Cycle now);

  DebugHooks& debugger() const { return debugger_; }
  // No thread may run ahead into this cycle.
  Cycle opens_at() const { return std::min(wanted_from_, found_.first); }
  // Null if there are none.
  const jit::Breakpoints* breakpoints() const { return breakpoints_; }
  bool has_breakpoint(std::uint32_t slot) const {
    return breakpoints_ != nullptr && breakpoints_->contains(slot);
  }
  // Intervals should then be short, since one that stores to the memory is stepped through as a whole.
  bool watches_memory() const { return !watched_.empty(); }

  // Call before rolling back an interval that has met something to show in this cycle.
  void step_through(Cycle cycle) { found_ = {cycle, cycle + 1}; }

  // These two return false if the interval must be rolled back.

  // Call after each event, since those leave no stamps.
  [[nodiscard]] bool admit_event(Cycle cycle);
  // `origin` is the address in space 0 at which the speculation's memory begins.
  [[nodiscard]] bool admit_interval(const Speculation& speculation, std::uint32_t origin, Cycle end);

 private:
  DebugHooks& debugger_;
  const Program& program_;
  std::uint32_t core_;
  Cycle now_ = 0;
  Cycle wanted_from_ = never;
  // What an interval that was rolled back has found.
  CycleSpan found_{never, never};
  const jit::Breakpoints* breakpoints_ = nullptr;
  std::vector<MemoryRange> watched_;
};

}  // namespace tilevm::ordering
