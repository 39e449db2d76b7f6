#pragma once

// What the driver produces, and how an engine enters and leaves it.

#include <vector>

#include "tilevm/emulator/jit/ir/environment.hpp"
#include "tilevm/support/platform/mapped_memory.hpp"

namespace tilevm::jit {

// How a run of compiled code has ended. It fits the two registers in which a host returns a value.
struct Stop {
  std::uint32_t address = 0;
  // Not 0 if the interpreter should try the instruction there.
  std::uint32_t gave_up = 0;
  Cost clock = 0;
};

// Where compiled code can be entered.
struct Entrance {
  // Moves registers into the host's and jumps to the code.
  using Prologue = Stop (*)(Word* registers, Environment* environment, Cost clock, std::uint32_t limit,
                            const std::uint8_t* code);

  // The clock must be below the limit, and the log must have room.
  Stop run(Word* registers, Environment& environment, Cost clock, std::uint32_t limit) const {
    return prologue(registers, &environment, clock - owed, limit, code);
  }

  // Null where no block begins.
  Prologue prologue = nullptr;
  const std::uint8_t* code = nullptr;
  // The code expects a clock that lags by this much.
  Cost owed = 0;
};

// A routine compiled for the host. Any number of host threads may run it at once.
struct MachineCode {
  explicit MachineCode(std::size_t bytes) : pages(bytes) {}

  MappedMemory pages;
  // These have an entry for each address. The code reads the last two, at indirect jumps.
  std::vector<Entrance> entrances;
  std::vector<const std::uint8_t*> landings;
  std::vector<Cost> landing_costs;
  // As Routine::counted.
  std::vector<std::vector<std::uint32_t>> counted;
};

}  // namespace tilevm::jit
