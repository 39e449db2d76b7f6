#pragma once

// How a tracer or the debugger watches a launch: the machine shows an Observer each Step.

#include <cstdint>
#include <span>

#include "tilevm/emulator/effect.hpp"
#include "tilevm/emulator/launch.hpp"
#include "tilevm/isa/image.hpp"

namespace tilevm {

class DebugHooks;

// A thread that is ready gets its turn within this on every machine, so a longer gap is a wait for something
// else.
inline constexpr Cycle longest_round = 24;

// The cycles after its first in which a long instruction works: one in every `period`, from `first` on. Any
// that another thread takes are made up at the end.
struct Work {
  std::uint64_t first = 0;
  std::uint32_t cycles = 0;
  std::uint32_t period = 1;
};

// One executed instruction. The two of a bundle are two steps in the same cycle.
struct Step {
  std::uint64_t cycle = 0;
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  std::uint32_t address = 0;
  const Operation* operation = nullptr;
  std::span<const Effect> effects;
  // The least number of cycles until the thread's next instruction, or 0 for the machine's usual turn.
  std::uint32_t latency = 0;
  Work work;
  // The thread gives up its turns until its result is ready, as a tasklet does for a slow custom instruction.
  bool awaits_result = false;
};

// What an observer needs beyond memory accesses, transfers and wavelets. The rest costs
// time, and a machine may leave it out.
struct Interest {
  // Effects of the kinds `register_write` and `other`.
  bool descriptions = true;
  // Calls of Observer::before.
  bool pauses = false;
  // The `sender` and `sent_at` of a `receive`.
  bool origins = true;
  // It needs only the steps that Observer::next_wanted selects, though it may be shown others, and it does
  // not read the Machine's state. The rest of the launch can then run on the fast engine.
  bool is_selective = false;
};

struct CycleSpan {
  Cycle first = 0;
  Cycle end = never;
};

// Watches a launch. Calls come one at a time, in each core's order of cycles, and unless the observer is
// selective from the launching thread. Observing changes no result and no cycle count, and costs nothing when
// there is no observer.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void instruction(const Step& step) = 0;
  // The instruction is next, and has no effects yet. From both calls the Machine may be read.
  virtual void before(const Step& /*step*/) {}

  // The first span of cycles from `from` on that is selected, which begins at `never` if there is none. All
  // selected cores have the same spans. Any host thread may ask, at any time.
  virtual CycleSpan next_wanted(std::uint32_t /*core*/, Cycle from) const { return {from}; }
  // After a span: whether the observer still needs the core's steps from this cycle on, to finish what it
  // began.
  virtual bool wants_more(std::uint32_t /*core*/, Cycle /*cycle*/) const { return false; }

  // Null unless the observer is a debugger, which asks for its steps through these hooks.
  virtual DebugHooks* debug_hooks() { return nullptr; }

  Interest interest;
};

}  // namespace tilevm
