#pragma once

// What an engine hands to interpreted or compiled code for a run, and what it gets back.

#include <cstdint>

#include "tilevm/isa/core/arithmetic.hpp"

namespace tilevm::jit {

using core::Word;

// A clock, or what an instruction adds to one. Time is in the low 32 bits and must stay below 2^31. A target
// may count other things in the bits above, and one addition then advances them all.
using Cost = std::int64_t;
// What adds one to a counter that lies just above the time.
inline constexpr Cost counter_unit = Cost{1} << 32;
constexpr std::uint32_t time_of(Cost clock) { return static_cast<std::uint32_t>(clock); }

// When a granule of shared memory was last accessed, and last stored to, in simulated time. A thread that
// runs ahead may not store where `touched` is later than its own time, nor load where `written` is: the two
// accesses would happen in the wrong order. `written` is never later than `touched`.
struct Stamp {
  std::uint32_t touched = 0;
  std::uint32_t written = 0;
};
inline constexpr Word granule_bytes = 4;

// Later than any time, so a stamp that holds it refuses every access.
inline constexpr std::uint32_t closed = UINT32_MAX;
// The same, except that an access narrower than the granule goes by the stamps of its own bytes.
inline constexpr std::uint32_t split = closed - 1;

// An entry of the log of jumps. The clock is the one with which the instruction at `to` begins.
//
// Compiled code logs a loop of one block and fixed costs with two entries, however long it runs. The first is
// a jump to its start from the instruction before, which stands for entering it in any way. The second stands
// for all of its jumps back, which may be none, and has the time at which the last lap began.
struct TakenJump {
  static constexpr Cost laps_mark = INT64_MIN;

  bool stands_for_laps() const { return clock < 0; }
  // The time of one lap, that is one iteration of the loop, with the cost of its jump back.
  std::uint32_t lap_time() const { return static_cast<std::uint32_t>((clock - laps_mark) / counter_unit); }

  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Cost clock = 0;
};

struct Environment {
  std::uint8_t* memory = nullptr;
  // A stamp for each granule of `memory`, on a target whose threads share it. If any is `split`, a stamp for
  // each byte follows.
  Stamp* shadow = nullptr;
  // Handed to the helpers.
  void* context = nullptr;
  // State that the code only reads, such as the IPU's weights.
  const void* shared = nullptr;
  // The *window* is the addresses that code may access on a target with Conventions::has_window: those below
  // `low_end`, and those from `high_begin` up to `high_end`.
  Word low_end = 0;
  Word high_begin = 0;
  Word high_end = 0;
  // Where a routine that logs its jumps writes the next one. A run stops when the log is full.
  TakenJump* log = nullptr;
  TakenJump* log_end = nullptr;
  // Where a routine that counts its instructions does so (jit/tally.hpp): by address if it is interpreted,
  // and by Count::counter if it is compiled.
  std::uint64_t* executions = nullptr;
  std::uint64_t* counters = nullptr;
};

// The instruction before which a run stopped, and the clock there.
struct Progress {
  std::uint32_t address = 0;
  Cost clock = 0;
};

}  // namespace tilevm::jit
