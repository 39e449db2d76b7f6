#pragma once

// What a report of a deadlock is made of: who waits, and why.

#include <optional>
#include <string>

#include "tilevm/emulator/wse/state/pe.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::wse {

// Where the trail of a wait ends, from the least to the most likely to be the program's mistake.
enum class Blame : std::uint8_t {
  // Something else is waiting too, so this wait is only a consequence.
  other_wait,
  // Wavelets or a call that were left over, which may or may not matter.
  leftover,
  // The host has sent too little, or a task is activated but blocked.
  missing_input,
  // A PE that could end the wait is not waiting itself, and does nothing.
  idle_pe,
  // A route is missing or leads the wrong way.
  route,
};

struct Cause {
  Blame blame = Blame::other_wait;
  std::string text;
  // The core that would have to do something, if the cause is not in a route.
  std::optional<std::uint32_t> awaited;
};

struct Wait {
  std::uint32_t core = 0;
  // The address of the instruction that waits, if there is one.
  std::optional<std::uint16_t> address;
  std::string text;
  Cause cause;
  // For the root of a chain of waits: how many lead to it, counting itself. 0 for the others.
  std::size_t weight = 0;
};

// An endless stream may wait for ever in a program that works.
inline bool should_end(const Stream* stream) { return stream->length != endless || stream->receives_message; }

inline bool is_waiting(const Pe& pe) { return std::ranges::any_of(pe.streams, should_end); }

inline std::string entry_name(const Pe& pe, std::uint16_t entry) {
  return pe.code->program->describe(code_space, entry);
}

inline std::string wavelets(std::uint64_t count) { return counted(count, "wavelet"); }

}  // namespace tilevm::wse
