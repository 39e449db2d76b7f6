#pragma once

// The debugger moves through a run by way of forked copies of the process. A run is deterministic, so every
// copy passes through the same states, and one that stands still is a checkpoint:
//
//   search.hpp          what a copy is asked to look for, and what it reports
//   follower.hpp        follows the engine within a copy, and stops it
//   copy.hpp            the debugger's handle on a copy
//   history.hpp         the checkpoints, and going forwards and backwards with them
//   remote_machine.hpp  the Machine as the current checkpoint has it

#include <compare>
#include <map>
#include <tuple>

#include "tilevm/emulator/debug_hooks.hpp"

namespace tilevm::debug {

// Matches every core, thread, colour or depth.
inline constexpr std::uint32_t any = UINT32_MAX;

// Names a place in a run without counting instructions, which the fast engine could not do. The run can stop
// before each instruction, and a wafer also before each cycle. Other values serve as bounds.
struct Moment {
  // Launches count from 1.
  std::uint32_t launch = 0;
  // Tiles and DPUs take turns to run a whole launch, so this is the core. It is 0 on a wafer, and `any` at a
  // launch's end.
  std::uint32_t turn = 0;
  // Counted from the start of the whole run.
  Cycle cycle = 0;
  std::uint32_t core = 0;
  // Numbers the core's instructions within the cycle, from 1.
  std::uint32_t index = 0;

  auto operator<=>(const Moment&) const = default;
};

inline constexpr Moment after_everything{.launch = any};

struct Position {
  // `refusal` is a launch that could not start.
  enum class Kind : std::uint8_t { instruction, cycle, fault, refusal, end };

  bool is_over() const { return kind >= Kind::fault; }

  Kind kind = Kind::cycle;
  Moment moment;
  // Whose instruction or fault it is, or `any`.
  std::uint32_t core = any;
  std::uint32_t thread = any;
  // How many bytes the guest has printed.
  std::size_t printed = 0;
};

// The user's change to memory or, if `register_name` is not empty, to a register. It is made again whenever
// the run passes its moment.
struct Edit {
  auto fields() { return std::tie(moment, core, thread, register_name, value, space, address, bytes); }

  Moment moment;
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  std::string register_name;
  std::uint32_t value = 0;
  Space space = 0;
  std::uint32_t address = 0;
  Bytes bytes;
};

// Something to stop at: one of the user's breakpoints, or the goal of a step.
struct Trigger {
  // `code` is the instructions in `addresses`, and `instruction` is all of them. `cycle` is the first place
  // at or after a cycle, and `earlier_cycle` is every place at or before one.
  enum class Kind : std::uint8_t { code, instruction, cycle, earlier_cycle, launch, wavelet, watch };
  static constexpr std::uint32_t goal = 0;

  auto fields() {
    return std::tie(id, kind, core, thread, addresses, number, watched, condition, most_calls, most_frames);
  }

  // The breakpoint's number.
  std::uint32_t id = goal;
  Kind kind = Kind::instruction;
  std::uint32_t core = any;
  std::uint32_t thread = any;
  // In ascending order. The programs were loaded before the first fork, so all copies have them in one place.
  std::map<const Program*, std::vector<std::uint32_t>> addresses;
  // The cycle or the colour.
  std::uint64_t number = 0;
  MemoryRange watched;
  std::string condition;
  // How deep the thread's stack may be, without and with inlined calls.
  std::uint32_t most_calls = any;
  std::uint32_t most_frames = any;
};

// What is left to do of a search.
struct Remainder {
  // How many times the goal must be met or, in a search for the latest hits, how many are wanted.
  std::uint32_t count = 1;
  // The goal's thread was shown at this address before its turn had come, so arriving there is no step.
  std::optional<std::uint32_t> shown_at;
};

struct Search {
  auto fields() { return std::tie(triggers, remainder, until, latest_before, edits, output_from); }

  // The goal comes last.
  std::vector<Trigger> triggers;
  Remainder remainder;
  // The copy stops at the first place at or after this moment.
  Moment until = after_everything;
  // If set, the copy does not stop at hits, but reports the latest ones before this moment.
  std::optional<Moment> latest_before;
  // In order of their moments.
  std::vector<Edit> edits;
  // What the guest prints is reported from this byte on.
  std::size_t output_from = SIZE_MAX;
};

struct Hit {
  auto fields() {
    return std::tie(id, moment, core, thread, cycle, address, wavelet, old_bytes, new_bytes, problem);
  }

  struct Wavelet {
    std::uint32_t colour = 0;
    std::uint32_t payload = 0;
    bool is_sent = false;
  };

  std::uint32_t id = Trigger::goal;
  // A write or a wavelet has the moment just before it.
  Moment moment;
  // The step that hit.
  std::uint32_t core = 0;
  std::uint32_t thread = 0;
  Cycle cycle = 0;
  std::uint32_t address = 0;
  Wavelet wavelet;
  Bytes old_bytes;
  Bytes new_bytes;
  // Why the condition could not be evaluated, which counts as a hit.
  std::string problem;
};

// A copy's report when it comes to stand still.
struct Arrival {
  // A copy that has `paused` has only used up its time. One that has `overshot` is of no further use.
  enum class Outcome : std::uint8_t { paused, stopped, overshot };

  auto fields() {
    return std::tie(outcome, position, fault, hits, passed_hit, remainder, output, seconds, resident_bytes);
  }

  Outcome outcome = Outcome::stopped;
  Position position;
  // The rendered message of a fault or a refusal.
  std::string fault;
  std::vector<Hit> hits;
  // The start of a cycle in which a wafer's fast engine has passed a hit. It is the first such cycle or, in a
  // search for the latest hits, the last, and `hits` then has only later ones.
  std::optional<Moment> passed_hit;
  Remainder remainder;
  std::string output;
  // The processor time since the last report.
  double seconds = 0;
  std::uint64_t resident_bytes = 0;
};

}  // namespace tilevm::debug
