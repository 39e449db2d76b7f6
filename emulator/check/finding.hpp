#pragma once

// What --check tells its user, as the machines hand it over. docs/checking.md describes the findings.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tilevm/emulator/launch.hpp"

namespace tilevm::check {

enum class Kind : std::uint8_t { race, unwritten, bounds, stack, lock, dma, microthread, route, undelivered };

// As messages and suppressions spell them.
inline constexpr std::string_view kind_names[] = {"race", "unwritten",   "bounds", "stack",      "lock",
                                                  "dma",  "microthread", "route",  "undelivered"};

// One execution of an instruction.
struct Place {
  // `never` where it is not known.
  Cycle cycle = never;
  std::uint32_t address = 0;
  // For an instruction of a device library, the user's call that led to it. Otherwise `address`.
  std::uint32_t caller = 0;
  std::uint8_t thread = 0;
};

struct Finding {
  struct Note {
    Place place;
    std::string text;
  };

  Kind kind = Kind::race;
  Severity severity = Severity::error;
  std::uint32_t core = 0;
  Place place;
  std::string text;
  // The first note of a race is the other access.
  std::vector<Note> notes;
};

// Receives the findings of a launch, from any host thread. Each core's come in the order of their cycles, and
// are the same on every engine.
class FindingSink {
 public:
  virtual ~FindingSink() = default;
  virtual void add(Finding finding) = 0;
  // A tile or a DPU has ended its launch. A wafer's findings come in one order for all PEs, without this.
  virtual void end_core(std::uint32_t core) = 0;
};

}  // namespace tilevm::check
