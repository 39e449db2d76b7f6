#pragma once

// The fast engine's schedule while ticks are memoised (memo/band.hpp). A packed PE is so small that the whole
// wafer can simply go cycle by cycle, with a band of rows for each host thread. The regions agree on what to
// do after each *window* of a few cycles.

#include <deque>

#include "tilevm/emulator/wse/engine/boundaries.hpp"
#include "tilevm/emulator/wse/engine/memo_budget.hpp"

namespace tilevm::wse {

class MemoScheduler {
 public:
  // Whether the region's PEs can be packed as they stand.
  static bool can_pack(const Fabric& fabric);

  // Packs the PEs. Every tick before `now` must have run, and no later one. `last_activity` is the whole
  // wafer's Counters::active_until.
  MemoScheduler(Fabric& fabric, Memo& memo, std::span<JobResults> results,
                std::span<const Boundary> boundaries, MemoBudget& budget, const EngineOptions& options,
                Cycle now, Cycle last_activity);

  // Whether the region has no tick left.
  bool is_empty() const { return earliest() == never; }
  // Runs every tick before `until`, unless the budget or the memo's size ends memoising sooner. Returns the
  // cycle at which it has, or else `never`. Collective.
  Cycle run(Cycle until, Cycle horizon, const EngineOptions& options);
  // Gives the PEs back to the other engines.
  void unpack();

  // Whether the memo must be emptied before it is used again.
  bool is_memo_full() const;

 private:
  Cycle earliest() const;
  void for_each_band(const std::function<void(std::uint32_t)>& work, bool is_worth_threads = true) const;
  void clear_ghosts();
  void receive_crossings(std::size_t band, Cycle cycle);
  void meet_regions(Cycle cycle);
  MemoWork run_window(Cycle begin, Cycle end);

  Fabric& fabric_;
  Memo& memo_;
  JobResults& results_;
  std::span<const Boundary> boundaries_;
  MemoBudget& budget_;
  bool has_threads_;
  std::mutex edge_mutex_;
  // From north to south.
  std::deque<Band> bands_;
  // Every tick before this cycle has been run.
  Cycle now_;
  // The region's ticks for each cycle of the latest window.
  std::uint64_t ticks_per_cycle_ = 0;
};

}  // namespace tilevm::wse
