#pragma once

// A program as the engines need it: each instruction with its cost, and the JIT's versions of the whole.

#include <atomic>
#include <deque>
#include <vector>

#include "tilevm/emulator/census/census.hpp"
#include "tilevm/emulator/check/program_facts.hpp"
#include "tilevm/emulator/jit/breakpoints.hpp"
#include "tilevm/isa/frame_info.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/isa/wse/chip.hpp"

namespace tilevm::wse {

// One instruction of a program.
struct Slot {
  Operation operation;
  // The instruction's cost, without a jump's landing or a vector operation's work.
  std::uint16_t cycles = 0;
  // What a jump to this instruction costs on top.
  std::uint16_t landing_cycles = 0;
  // The JIT's code always stops before this instruction, and leaves it to processor/processor.hpp.
  bool needs_processor = false;
};

// What the JIT's code for a program takes as fixed.
struct Specialisation {
  unsigned half_format = 0;
  // Loads and stores call a helper, which is slower than testing the run's window but refuses less.
  bool checks_each_access = false;
  // The code has the instrumentation of --check, and always keeps to its window.
  bool is_checked = false;
};

struct Code;

// How programs reach the JIT. Lowered code calls the processor, which this folder may not include, so whoever
// builds a wafer passes this in.
struct Lowering {
  jit::Guest (*describe)(const Code& code, Specialisation specialisation, jit::Tier tier);
  // Whether lowered code always stops before this instruction, and leaves it to the processor.
  bool (*stops_before)(const Operation& op);
};

// A program made ready to run, shared by every PE that has it.
struct Code {
  Code(const Program& source, std::uint32_t index, Lowering lowering);

  // Null outside the program.
  const Slot* at(std::uint16_t address) const {
    return address - base < size ? &slots[address - base] : nullptr;
  }

  const jit::Program& jit(Specialisation specialisation) const {
    const unsigned variant = specialisation.is_checked ? 2 : specialisation.checks_each_access ? 1 : 0;
    const jit::Program& plain = jits_[3 * specialisation.half_format + variant];
    return breakpoints == nullptr ? plain : breakpoints->inserted_in(plain);
  }

  bool has_breakpoint(std::uint16_t address) const {
    return breakpoints != nullptr && breakpoints->contains(address - base);
  }

  // Each call counts one tick spent on this program, and the answer is true once there have been enough. A
  // wafer may have thousands of programs that each run for less time than lowering them would take.
  bool is_worth_lowering(const EngineOptions& options) const {
    return ticks_until_lowered_.load(std::memory_order_relaxed) <= 0 || count_tick(options);
  }

  const Program* program;
  const Chip& chip = as_wse(*program->chip);
  FrameInfo frame_info{*program};
  // The program's index among the image's.
  std::uint32_t number;
  // The address of the first instruction, and how many there are.
  std::uint32_t base;
  std::uint32_t size;
  std::vector<Slot> slots;
  // The debugger's, if any. No PE runs ahead past one.
  const jit::Breakpoints* breakpoints = nullptr;
  // The address at which the stack begins. It grows upwards.
  std::uint16_t stack = 0;

  // For --check. facts_of, in pe/checker.hpp, fills it.
  check::LazyFacts facts;
  // For statistics.
  LazyCensus census;

 private:
  bool count_tick(const EngineOptions& options) const;

  // One for each Specialisation.
  std::deque<jit::Program> jits_;
  mutable std::atomic<std::int64_t> ticks_until_lowered_;
};

}  // namespace tilevm::wse
