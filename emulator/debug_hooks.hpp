#pragma once

// How a debugger follows a launch on the fast engine. It says where it may want to stop, and the engine runs
// at full speed up to each such place and steps through it. Stepped instructions are shown as to any
// observer, and the machine is then exactly in the stepper's state. The debugger may read and change that
// state, and change its own wishes.
//
// A wafer cannot be rolled back cheaply, so it also shows breakpoints and followed PEs as the fast engine
// meets them. In such a call only the step's own PE is exact, PEs come in any order, and nothing may be
// changed. `before_cycle` tells the two kinds of call apart.

#include <vector>

#include "tilevm/emulator/observer.hpp"

namespace tilevm {

namespace jit {
class Breakpoints;
}

struct MemoryRange {
  Space space = 0;
  std::uint32_t address = 0;
  std::uint32_t size = 0;
};

// An engine may show more than is asked for here. All calls come from one host thread, so set
// EngineOptions::jobs to 1.
class DebugHooks : public Observer {
 public:
  DebugHooks() { interest = {.descriptions = false, .pauses = true, .origins = false}; }
  DebugHooks* debug_hooks() final { return this; }

  // The cycle from which every step is wanted, or `never`. It is asked every few milliseconds, when all that
  // the core does before `now` has been shown. A wafer asks for core 0, and means all.
  virtual Cycle first_stepped_cycle(std::uint32_t core, Cycle now) = 0;
  // Null if the program has none. A wafer again asks for core 0. The result must outlast the launch.
  virtual const jit::Breakpoints* breakpoints_in(const Program& program, std::uint32_t core) = 0;

  // For tiles and DPUs.

  // Every instruction that changes these bytes is wanted.
  virtual std::vector<MemoryRange> watched_bytes(std::uint32_t core) const = 0;
  // Whether they differ from what they held after the last step that was shown.
  virtual bool have_watched_bytes_changed(std::uint32_t core) const = 0;

  // For a wafer.

  // Every step of these PEs is wanted.
  virtual std::vector<std::uint32_t> followed_cores() const = 0;
  // The wafer stands before this cycle, and is about to step through it.
  virtual void before_cycle(Cycle cycle) = 0;
};

// Null unless the launch is being debugged.
inline DebugHooks* debug_hooks_of(const EngineOptions& options) {
  return options.observer != nullptr ? options.observer->debug_hooks() : nullptr;
}

}  // namespace tilevm
