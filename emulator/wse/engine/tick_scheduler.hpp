#pragma once

// The fast engine's schedule. A *tick* is one cycle of one PE. The schedule holds only the ticks in which
// something may happen, so idle PEs and idle cycles cost nothing.
//
// An effect travels at most one PE in a cycle, so ticks need not run in the order of their cycles: a tick
// only has to follow its neighbours' ticks of the cycle before. Time is cut into short windows and the wafer
// into strips of rows. Within a window, pairs of strips first run all the ticks that cannot yet have heard
// from another pair, a trapezoid in space and time, and then the seams between pairs catch up. Neither kind
// of job touches a PE that another of its kind does, so they run on any number of host threads with the same
// result. A job works through its rows in slanted tiles that stay in the host's cache for the whole window.
//
// On a spread wafer, all regions have the same windows. The ticks that may have heard from another region
// come last, and go cycle by cycle, so that the regions can meet at their boundaries in between.

#include <queue>

#include "tilevm/emulator/wse/engine/batcher.hpp"
#include "tilevm/emulator/wse/engine/boundaries.hpp"
#include "tilevm/emulator/wse/engine/selected_pes.hpp"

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

  // Runs every tick before `until`. No PE runs ahead to `horizon` or beyond.
  void run(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected,
           Profiler* profiler);

 private:
  struct Entry {
    Cycle cycle;
    Pe* pe;

    // An entry is left behind when its PE is brought forward.
    bool is_stale() const { return pe->wake != cycle; }
    bool operator>(const Entry& other) const { return cycle > other.cycle; }
  };

  // A window's length in cycles, which must fit the bits of Tile::due.
  static constexpr std::uint32_t longest_window = 31;
  static constexpr std::uint32_t tile_width = 8;
  // The greatest height of a strip.
  static constexpr std::uint32_t most_rows = 32;
  // The parts of a window, in the order in which they run.
  enum Phase : std::uint8_t { in_trapezoid, in_seam, at_boundary, phase_count };

  // A tile is `tile_width` columns of a strip, as in loop tiling. This holds its ticks within the window. For
  // each cycle there is a bit for each PE, row by row.
  struct Tile {
    // A bit for each cycle of the window that has a tick.
    std::uint32_t due = 0;
    std::array<std::array<std::uint64_t, tile_width * most_rows / 64>, longest_window> cycles{};
  };

  struct alignas(64) Strip {
    std::uint32_t first_row = 0;
    // By phase.
    std::array<std::vector<Tile>, phase_count> tiles;
    std::array<bool, phase_count> has_ticks{};
    // The ticks beyond the window. Those due shortly after it are many, and are not worth sorting.
    std::vector<Entry> soon;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> later;
    Cycle earliest = never;
  };

  struct DuePe {
    Pe* pe;
    std::uint32_t x, y;
  };

  struct Row {
    Strip* strip;
    std::array<Tile*, phase_count> tiles;
    // The bit of the row's first PE within a tile.
    std::uint32_t first_bit;
    // By cycle of a window, the phase that the row belongs to.
    std::array<Phase, longest_window> phases;
  };

  // The ticks of one tile in one cycle.
  using DuePes = std::array<DuePe, std::size_t{tile_width} * most_rows>;

  void wake(Pe& pe, std::uint32_t x, std::uint32_t y, Cycle cycle);
  void add_to_window(std::uint32_t x, std::uint32_t y, Cycle cycle);
  void postpone(Pe& pe, Strip& strip, Cycle cycle) const;
  static void prefetch(std::span<const DuePe> ahead);
  void run_tick(const DuePe& due, Cycle now, JobResults& results);
  void open_window(Strip& strip);
  std::span<DuePe> take_due_pes(Strip& strip, Phase phase, std::uint32_t column, unsigned offset,
                                DuePes& room);
  void run_job(Phase phase, std::span<Strip> strips, JobResults& results);
  void run_boundaries();
  Cycle next_at_boundaries(std::uint32_t first_column, std::uint32_t end_column) const;
  void run_cycle_at_boundaries(std::uint32_t first_column, std::uint32_t end_column, Cycle now);
  void run_window(const EngineOptions& options);
  void try_batch(Cycle now, Cycle until);
  void do_long_runs(const EngineOptions& options);

  Fabric& fabric_;
  std::vector<JobResults>& results_;
  std::span<Boundary> boundaries_;
  Batcher batcher_;
  std::uint32_t window_length_ = longest_window;
  std::vector<Strip> strips_;
  // By y. Only the region's own are filled in.
  std::vector<Row> rows_;
  Cycle window_begin_ = 0;
  // 0 while no window is open.
  Cycle window_end_ = 0;
  Cycle horizon_ = 0;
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
