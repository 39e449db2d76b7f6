#pragma once

// A job is the share of the ticks that one host thread runs at a time. Each job has results of its own, so
// that ticks need no locks.

#include "tilevm/emulator/jit/tally.hpp"
#include "tilevm/emulator/wse/pe/pending_diagnostic.hpp"
#include "tilevm/emulator/wse/state/pe.hpp"

namespace tilevm::wse {

// What ticks have added up to since the image was loaded. A rewind takes these back with the rest of the
// state.
struct Counters {
  // The first cycle after everything that has happened.
  Cycle active_until = 0;
  std::uint64_t hops = 0;
  // The cycles that the batcher has skipped, and the ticks that were found in the memo. These depend on the
  // engine's choices, and are for tests.
  Cycle batched_cycles = 0;
  std::uint64_t memoised_ticks = 0;
  std::array<ThreadStatistics, thread_count> threads;

  void add(const Counters& other);
};

// The JIT's runner for the program that a job has last run ahead, since the next PE mostly has the same.
struct RecentRunner {
  const Code* code = nullptr;
  std::uint8_t half_format = 0;
  std::optional<jit::Runner> runner;
};

struct alignas(64) JobResults : Counters {
  jit::Tally& tally_of(const Code& code) {
    if (tallies.size() <= code.number) tallies.resize(code.number + 1);
    if (!tallies[code.number]) tallies[code.number] = std::make_unique<jit::Tally>(code.size);
    return *tallies[code.number];
  }

  // `lines` are those that PEs have printed.
  std::vector<PendingDiagnostic> faults, warnings, lines;
  // No PE has run ahead into this cycle. It may exceed `active_until`, since a fault and some instructions
  // take no time.
  Cycle ahead_until = 0;
  // The ordinary ticks that the scheduler has yet to count.
  std::uint64_t ticks = 0;
  // PEs that could have run further ahead.
  std::vector<Pe*> long_runners;
  // By Specialisation::checks_each_access. They hold only while the run's options and breakpoints do.
  std::array<RecentRunner, 2> recent_runners;
  // Holds the lanes, pipes and streams that this job's ticks create. Any PE may own them, so the arena lives
  // as long as the wafer.
  Arena arena;
  // Streams that have ended, kept for reuse since an arena frees nothing.
  std::vector<Stream*> spare_streams;
  // By program, for a wafer that is counted. One that this job has not run has none.
  std::vector<std::unique_ptr<jit::Tally>> tallies;
};

}  // namespace tilevm::wse
