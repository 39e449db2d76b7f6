#pragma once

// Serves a selective observer (Interest::is_selective) on a machine whose cores have clocks of their own.
// What the observer has not selected runs on the fast engine and on all host threads.

#include <functional>

#include "tilevm/emulator/observer.hpp"

namespace tilevm {

// Whether a launch has to go cycle by cycle throughout.
inline bool needs_stepper(const EngineOptions& options) {
  return options.engine == Engine::step ||
         (options.observer != nullptr && !options.observer->interest.is_selective &&
          options.observer->debug_hooks() == nullptr);
}

// A debugger's copy of a machine goes back and forth, and leaves counting to the original.
inline bool is_counted(const EngineOptions& options) {
  return options.counts && (options.observer == nullptr || options.observer->debug_hooks() == nullptr);
}

// Like for_each_core, and gives each core the options to run with. A core that the observer has not selected
// gets no observer. A selected core waits, at its first step, until the cores before it have shown their
// last.
void launch_cores(std::uint32_t count, const EngineOptions& options,
                  const std::function<void(std::uint32_t, const EngineOptions&)>& work);

// Tells a fast engine which of a core's cycles to step through and show.
class ObserverWindow {
 public:
  ObserverWindow(Observer* observer, std::uint32_t core)
      : observer_(observer),
        core_(core),
        span_(observer != nullptr ? observer->next_wanted(core, 0) : CycleSpan{never, never}) {}

  // No thread may run ahead into this cycle.
  Cycle opens_at() const { return span_.first; }

  // Call before stepping through some cycles that will not be rolled back. Returns the observer if it is to
  // see them, and otherwise null.
  Observer* observer_of(CycleSpan cycles) { return cycles.end <= span_.first ? nullptr : advance_to(cycles); }

 private:
  Observer* advance_to(CycleSpan cycles);

  Observer* observer_;
  std::uint32_t core_;
  CycleSpan span_;
  bool is_open_ = false;
};

}  // namespace tilevm
