#pragma once

// Runs one worker by itself, ahead of the other contexts, for as long as its instructions need nothing from
// them. Each access leaves a stamp (jit/ir/environment.hpp), from which the engine learns whether that was
// safe.

#include <deque>
#include <map>

#include "tilevm/emulator/census/census.hpp"
#include "tilevm/emulator/check/program_facts.hpp"
#include "tilevm/emulator/ipu/tile.hpp"
#include "tilevm/emulator/jit/breakpoints.hpp"

namespace tilevm::check {
struct Thread;
}

namespace tilevm::ipu {

// The JIT's number for the word at an offset into a context's FloatUnit.
constexpr std::uint8_t float_register_at(std::size_t offset) {
  return (sizeof(RegisterFile) + offset) / sizeof(Word);
}

inline constexpr std::uint8_t first_check_register = float_register_at(sizeof(FloatUnit));

// The context that each jit::Helper is called with.
struct RunningWorker {
  // The checker's helpers expect this first.
  check::Thread* checked = nullptr;
  Tile* tile = nullptr;
  Context* worker = nullptr;
};

// A worker's clock has cycles as its time, and two counters of 16 bits above that: instructions and waiting
// slots.
struct WorkerCost {
  static constexpr jit::Cost instruction = jit::counter_unit;
  static constexpr jit::Cost waiting_slot = jit::counter_unit << 16;
  // Neither counter overflows in a run of this many slots.
  static constexpr Cycle longest_run = 1 << 14;

  // A slot is `round` cycles.
  static jit::Cost of(const Group& group, jit::Cost round) {
    return group.slots * round + group.size * instruction;
  }
  static jit::Cost of_landing(const Group& group, jit::Cost round) {
    return group.landing_slots * (round + waiting_slot);
  }
};

// The workers' code as the JIT runs it, shared by all tiles.
class WorkerCode {
 public:
  explicit WorkerCode(const Code& code);

  const Code& code() const { return code_; }
  // The JIT's memory begins here, above the banks that hold code.
  Word first_plain_address() const { return first_plain_address_; }
  // For each instruction, 1 if a jump may land on it.
  std::span<const std::uint16_t> holds_group() const { return holds_group_; }
  // The first address of the `rpt` body that ends at `end`, if all of that body may be repeated. The JIT runs
  // no other.
  std::optional<Word> start_of_body_ending_at(Word end) const;

  // Rounding is a constant of the lowered code, so each way has a program of its own.
  const jit::Program& jit(bool is_stochastic, bool is_checked = false) const {
    return programs_[(is_checked ? 2 : 0) + (is_stochastic ? 1 : 0)];
  }

  // For --check. checker.cpp fills it.
  check::LazyFacts facts;
  // For statistics.
  LazyCensus census;

 private:
  const Code& code_;
  Word first_plain_address_;
  std::vector<std::uint16_t> holds_group_;
  std::map<Word, Word> body_starts_;
  std::deque<jit::Program> programs_;
};

// Runs workers ahead during one launch on one tile.
class WorkerRunner {
 public:
  WorkerRunner(const WorkerCode& code, Tile& tile, const EngineOptions& options);

  // The stamp of an address is shadow[(address - chip.region0) / 4]. Stamps are cycles less `epoch`.
  void use_shadow(jit::Stamp* shadow, Cycle epoch);
  // Workers stop before these too. They may be null.
  void use_breakpoints(const jit::Breakpoints* breakpoints);

  // Both run a worker from its `ready_at`, and keep that, its `pc` and its statistics up to date. They stop
  // before a group that would fault or end the worker, a system instruction, and an access that is outside
  // plain memory or that a stamp refuses.

  // Ends before `limit` + overrun().
  void run(Context& worker, Cycle limit) { run_with(&jit::Runner::run, worker, limit); }
  // Issues just the groups that begin before `limit`.
  void run_exactly(Context& worker, Cycle limit) { run_with(&jit::Runner::run_exactly, worker, limit); }
  static std::uint32_t overrun(const Chip& chip) { return (most_slots + 16) * chip.workers; }

  // The clock's time is cycles less the epoch, and addresses are the code's indices.
  jit::Environment& environment() { return environment_; }

 private:
  void run_with(decltype(&jit::Runner::run) run, Context& worker, Cycle limit);

  const WorkerCode& code_;
  const EngineOptions& options_;
  RunningWorker running_;
  jit::Environment environment_;
  // One runner rounds to nearest and the other stochastically. Each is made when it is first needed.
  std::array<std::optional<jit::Runner>, 2> runners_;
  Cycle epoch_ = 0;
  const jit::Breakpoints* breakpoints_ = nullptr;
};

}  // namespace tilevm::ipu
