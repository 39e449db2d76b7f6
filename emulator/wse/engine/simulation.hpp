#pragma once

// Makes time pass on a fabric, on the stepper or the fast engine. Both leave the same state at the end of a
// run. On the way, the fast engine lets some PEs be ahead of the wafer's cycle.
//
// On a spread wafer, whatever makes time pass is collective, and so are the functions that say so. All
// processes then have the same cycle, frontier and first fault.

#include "tilevm/emulator/wse/engine/memo_scheduler.hpp"
#include "tilevm/emulator/wse/engine/tick_scheduler.hpp"

namespace tilevm::wse {

class Simulation {
 public:
  // Runs each PE's start-up function. Throws Error if one faults. Collective.
  // `memo_period` is that of WaferOptions.
  Simulation(Fabric& fabric, std::uint32_t memo_period);

  Fabric& fabric() { return fabric_; }
  std::span<const JobResults> jobs() const { return results_; }
  // The storage for StepRecorder::task_start_effects, which must outlast each recorder.
  std::span<std::vector<Effect>> task_start_effects();
  // Every tick before this cycle has been run.
  Cycle now() const { return now_; }
  // The cycle from which on no PE has done anything yet. It is `now` unless some have run ahead.
  Cycle frontier() const { return std::max(now_, frontier_); }
  // Nothing more will happen until the host acts. Collective.
  bool is_quiet();
  // The counts of all PEs since the image was loaded. Collective.
  Counters counters() const;
  // How often the region's PEs have executed each instruction of a program, if the wafer is counted.
  std::vector<std::uint64_t> executions(const Code& code) const;

  // Null unless the run under way is profiled.
  Profiler* profiler() const { return profiler_; }
  void set_profiler(Profiler* profiler) { profiler_ = profiler; }

  // Schedules a PE that the host has given something to do.
  void wake(Pe& pe);
  // The cycles to run between two looks at the host's goal: about 2^26 ticks, within bounds. They are fewer
  // on a large wafer, so that an interruption is noticed within seconds.
  Cycle epoch() const { return std::clamp<Cycle>((1 << 26) / fabric_.core_count(), 192, 1024); }

  // Runs the fast engine up to `until`. PEs may run ahead, but not into the cycle `horizon`, and they go on
  // after another's fault. Only `selected` PEs are observed.
  void run_fast(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected = nullptr);
  // Runs every PE's tick in every cycle, up to `until` or the end of the cycle of a fault. No PE may be
  // ahead. With `skips_idle_ticks`, those in which nothing can happen are left out.
  void step(Cycle until, Observer* observer, bool skips_idle_ticks);
  // Sets the clock of a quiet wafer.
  void rest_at(Cycle cycle);
  // `run_fast` may leave the PEs packed (memo/packing.hpp). Of a packed PE, only its data and whether it has
  // done the host's calls can be read. The other functions here unpack them when they must.
  void unpack_pes();

  // The earliest fault so far, or null. It may lie ahead of `now`.
  const PendingDiagnostic* first_fault() const { return first_fault_ ? &*first_fault_ : nullptr; }
  // Removes the region's printed lines or warnings of cycles before `end`, and returns them in their order.
  std::vector<PendingDiagnostic> take(std::vector<PendingDiagnostic> JobResults::* list, Cycle end);

  // About how many bytes `save` writes.
  std::uint64_t state_size() const;
  // No PE may be ahead. Lines and warnings that have not been taken are not part of the state.
  void save(Spool& spool);
  void restore(Spool::Reader& reader);
  // Goes back to the state in which the constructor left the wafer.
  void reload();

 private:
  void run_setups();
  bool may_memoise(const EngineOptions& options, const SelectedPes* selected) const;
  Cycle run_ordinary_ticks(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected);
  Cycle run_memoised_ticks(Cycle until, Cycle horizon, const EngineOptions& options);
  void pack_pes(Cycle now, const EngineOptions& options);
  void agree_on_progress();
  void step_region(Cycle cycle, StepRecorder* recorder, bool skips_idle_ticks);
  Counters own_counters() const;
  void forget_progress();

  Fabric& fabric_;
  Profiler* profiler_ = nullptr;
  Cycle now_ = 0;
  Cycle frontier_ = 0;
  std::optional<PendingDiagnostic> first_fault_;
  std::vector<JobResults> results_;
  std::vector<Boundary> boundaries_;
  // One of these two is present while the fast engine is in use.
  std::optional<TickScheduler> scheduler_;
  std::optional<MemoScheduler> memo_scheduler_;
  // Made when ticks are first memoised. It holds nothing of the wafer's state, and so outlasts a rewind.
  std::optional<Memo> memo_;
  MemoBudget memo_budget_;
  std::vector<std::vector<Effect>> task_start_effects_;
};

}  // namespace tilevm::wse
