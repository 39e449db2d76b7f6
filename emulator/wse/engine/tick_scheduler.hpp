#pragma once

// The fast engine's schedule. A *tick* is one cycle of one PE. The schedule holds only the ticks in which
// something may happen, so idle PEs and idle cycles cost nothing.
//
// An effect travels at most one PE in a cycle, so ticks need not run in the order of their cycles: a tick
// only has to follow its neighbours' ticks of the cycle before. Time is cut into short windows and the wafer
// into strips of rows. Within a window, pairs of strips first run all the ticks that cannot yet have heard
// from another pair, a trapezoid in space and time, and then the seams between pairs catch up. Neither kind
// of job touches a PE that another of its kind does, so they run on any number of host threads with the same
// result. A job works through its rows tile by tile (tick_board.hpp).
//
// On a spread wafer, all regions have the same windows. The ticks that may have heard from another region
// come last, and go cycle by cycle, so that the regions can meet at their boundaries in between.

#include <queue>

#include "tilevm/emulator/wse/engine/batcher.hpp"
#include "tilevm/emulator/wse/engine/boundaries.hpp"
#include "tilevm/emulator/wse/engine/selected_pes.hpp"
#include "tilevm/emulator/wse/engine/tick_board.hpp"

namespace tilevm::wse {

class TickScheduler {
 public:
  static std::size_t job_count(const Fabric& fabric);

  // Takes up the PEs' wake times. `results` has an entry for each job.
  TickScheduler(Fabric& fabric, std::vector<JobResults>& results, std::span<Boundary> boundaries);

  // Makes the PE due no later than that cycle.
  void wake(Pe& pe, Cycle cycle);
  // These two are about the region alone.
  bool is_empty();
  // No tick is due before this cycle.
  Cycle earliest() const;

  // Runs every tick before `until`, or stops sooner once it has counted `ticks_left` down to 0. Returns the
  // cycle that it has reached. No PE runs ahead to `horizon` or beyond.
  Cycle run(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected,
            Profiler* profiler, std::uint64_t& ticks_left);

 private:
  using Tile = TickBoard::Tile;

  // A tick beyond the window. Here and on the boards, rows count from the region's first.
  struct Entry {
    Cycle cycle;
    std::uint32_t x, row;

    bool operator>(const Entry& other) const { return cycle > other.cycle; }
  };

  static constexpr std::uint32_t longest_window = TickBoard::longest_window;
  // The greatest height of a strip.
  static constexpr std::uint32_t most_rows = 32;
  // The parts of a window, in the order in which they run.
  enum Phase : std::uint8_t { in_trapezoid, in_seam, at_boundary, phase_count };

  struct alignas(64) Strip {
    // By phase. The two strips of a job have boards of one size, each with room for the rows of both.
    std::array<TickBoard, phase_count> boards;
    // The ticks beyond the window. Those due shortly after it are many, and are not worth sorting.
    std::vector<Entry> soon;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> later;
    Cycle earliest = never;
  };

  void lay_out_strips();
  std::size_t phase_index(std::int64_t row, unsigned offset) const;
  void add_to_window(const Entry& entry);
  void postpone(Entry entry) const;
  void open_window(Strip& strip);
  TilePes run_ticks(std::ptrdiff_t corner, TilePes pes, Cycle now, JobResults& results);
  void run_tile(TickBoard& upper, TickBoard& lower, Phase phase, Tile tile, std::uint32_t offsets,
                JobResults& results);
  void run_job(Phase phase, std::span<Strip> strips, JobResults& results);
  void run_boundaries();
  Cycle next_at_boundaries(std::uint32_t first_column, std::uint32_t end_column) const;
  void run_cycle_at_boundaries(std::uint32_t first_column, std::uint32_t end_column, Cycle now);
  void agree_on_window(std::uint64_t& ticks_left);
  void run_window(const EngineOptions& options);
  Cycle try_batch(Cycle now, Cycle until);
  void do_long_runs(const EngineOptions& options);

  Fabric& fabric_;
  std::vector<JobResults>& results_;
  std::span<Boundary> boundaries_;
  Batcher batcher_;
  std::uint32_t window_length_ = longest_window;
  std::vector<Strip> strips_;
  Rows rows_;
  // By row.
  std::vector<Strip*> strip_of_;
  // The phase of each row at each offset of a window. See `phase_index`.
  std::vector<Phase> phases_;
  // For each bit of TilePes, how many places in Fabric::pes lie between its PE and that of bit 0.
  std::array<std::uint32_t, 64> distances_{};
  Cycle window_begin_ = 0;
  // 0 while no window is open.
  Cycle window_end_ = 0;
  Cycle horizon_ = 0;
  // The region's ticks since the regions last agreed on a window.
  std::uint64_t uncounted_ticks_ = 0;
  // The options of the run under way.
  const EngineOptions* options_ = nullptr;
  // Null unless an observer is being shown some PEs.
  SelectedPes* selected_ = nullptr;
  Profiler* profiler_ = nullptr;
  bool prefetches_ = false;
  // The run may use several host threads.
  bool has_threads_ = false;
  // PEs with long private work, which is done for all together when the first of them is due.
  std::vector<Pe*> long_runners_;
  Cycle long_runs_due_ = never;
};

}  // namespace tilevm::wse
