#include "tilevm/emulator/wse/engine/tick_scheduler.hpp"

#include <cstring>

#include "tilevm/emulator/parallel.hpp"
#include "tilevm/emulator/wse/engine/cycle.hpp"
#include "tilevm/emulator/wse/engine/prefetch.hpp"
#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"

namespace tilevm::wse {
namespace {

// A wafer of fewer rows is one strip.
constexpr std::uint32_t least_rows_for_strips = 24;
// A window that starts with fewer ticks is not worth waking another host thread for.
constexpr std::size_t least_ticks_for_threads = 96;
// A wafer of fewer PEs stays in the host's cache without prefetching.
constexpr std::uint32_t least_pes_for_prefetching = 600;
// The PEs that run far ahead are shared among at most this many parallel jobs.
constexpr std::size_t long_run_jobs = 16;
// The ticks at a boundary run in sections of this many columns of tiles. Narrower ones would stay in the
// host's cache better, but each section needs meetings of its own.
constexpr std::uint32_t tiles_per_section = 16;

// A tile reaches at most this many rows beyond the region's, at either end.
constexpr std::uint32_t tile_overhang = TickBoard::longest_window + TickBoard::tile_side;

// The strips are a multiple of four, since an even number of pairs shares well between two host threads.
std::uint32_t rows_per_strip(std::uint32_t height, std::uint32_t most_rows) {
  if (height < least_rows_for_strips) return std::max(height, 1U);
  const std::uint32_t strips = round_up(height, std::uint64_t{4} * most_rows) / most_rows;
  return (height + strips - 1) / strips;
}

[[gnu::noinline]] void run_selected_cycle(SelectedPes& selected, Tick& tick) {
  selected.attach(tick);
  run_cycle(tick);
}

}  // namespace

std::size_t TickScheduler::job_count(const Fabric& fabric) {
  const std::uint32_t height = fabric.regions.own_rows().count();
  const std::uint32_t rows = rows_per_strip(height, most_rows);
  return std::max<std::size_t>((height + rows - 1) / rows / 2 + 1, long_run_jobs);
}

TickScheduler::TickScheduler(Fabric& fabric, std::vector<JobResults>& results, std::span<Boundary> boundaries)
    : fabric_(fabric),
      results_(results),
      boundaries_(boundaries),
      batcher_(fabric, results, boundaries),
      rows_(fabric.regions.own_rows()) {
  // A trapezoid must not reach from one seam to the next, in any region.
  for (std::uint32_t process = 0; process < fabric.regions.count(); ++process)
    if (const std::uint32_t height = fabric.regions.rows_of(process).count(); height >= least_rows_for_strips)
      window_length_ = std::min(window_length_, rows_per_strip(height, most_rows) - 1);
  lay_out_strips();
  prefetches_ = fabric.pes().size() >= least_pes_for_prefetching;
  for (std::uint32_t bit = 0; bit < distances_.size(); ++bit)
    distances_[bit] = bit / TickBoard::tile_side * fabric.layout.width + bit % TickBoard::tile_side;
  fabric.for_each_pe([&](Pe& pe) {
    pe.awaits_long_run = false;
    wake(pe, std::exchange(pe.wake, never));
  });
}

// The rows of one offset lie side by side, so that a tile can read the phases of all its rows at once.
inline std::size_t TickScheduler::phase_index(std::int64_t row, unsigned offset) const {
  return std::size_t{offset} * (rows_.count() + 2 * tile_overhang) + tile_overhang + row;
}

void TickScheduler::lay_out_strips() {
  const std::uint32_t height = rows_.count();
  const std::uint32_t rows = rows_per_strip(height, most_rows);
  strips_.resize(std::max((height + rows - 1) / rows, 1U));
  phases_.resize(phase_index(0, longest_window));
  const auto board_for = [&](std::uint32_t first_strip, std::uint32_t strips) {
    return TickBoard(fabric_.layout.width, first_strip * rows,
                     std::min((first_strip + strips) * rows, height), window_length_);
  };
  for (std::uint32_t row = 0; row < height; ++row) {
    const std::uint32_t number = row / rows;
    Strip& strip = *strip_of_.emplace_back(&strips_[number]);
    // Seams lie after each odd strip.
    const bool is_odd = number % 2 == 1;
    const bool has_seam = is_odd ? number + 1 != strips_.size() : number != 0;
    if (row % rows == 0) {
      strip.boards[in_trapezoid] = board_for(is_odd ? number - 1 : number, 2);
      if (has_seam) strip.boards[in_seam] = board_for(is_odd ? number : number - 1, 2);
      if (!boundaries_.empty()) strip.boards[at_boundary] = board_for(number, 1);
    }

    const std::uint32_t y = rows_.first + row;
    const std::uint32_t from_seam = is_odd ? rows - 1 - row % rows : row % rows;
    std::uint32_t from_boundary = UINT32_MAX;
    for (const Boundary& boundary : boundaries_)
      from_boundary = std::min(from_boundary, std::max(y, boundary.row()) - std::min(y, boundary.row()));
    for (std::uint32_t offset = 0; offset < longest_window; ++offset) {
      const Phase within_region = has_seam && offset >= from_seam ? in_seam : in_trapezoid;
      phases_[phase_index(row, offset)] = offset >= from_boundary ? at_boundary : within_region;
    }
  }
}

[[gnu::always_inline]] inline void TickScheduler::add_to_window(const Entry& entry) {
  const auto offset = static_cast<unsigned>(entry.cycle - window_begin_);
  strip_of_[entry.row]->boards[phases_[phase_index(entry.row, offset)]].add(entry.x, entry.row, offset);
}

[[gnu::noinline]] void TickScheduler::postpone(Entry entry) const {
  Strip& strip = *strip_of_[entry.row];
  strip.earliest = std::min(strip.earliest, entry.cycle);
  if (window_end_ == 0 || entry.cycle - window_end_ < 2 * Cycle{longest_window})
    strip.soon.push_back(entry);
  else
    strip.later.push(entry);
}

[[gnu::noinline]] void TickScheduler::wake(Pe& pe, Cycle cycle) {
  if (cycle >= pe.wake) return;
  pe.wake = cycle;
  if (cycle < window_end_)
    add_to_window({cycle, pe.x, pe.y - rows_.first});
  else
    postpone({cycle, pe.x, pe.y - rows_.first});
}

Cycle TickScheduler::earliest() const {
  return std::ranges::min_element(strips_, {}, &Strip::earliest)->earliest;
}

bool TickScheduler::is_empty() {
  // An entry is left behind when its PE is brought forward.
  const auto is_stale = [&](const Entry& entry) {
    return fabric_.at(entry.x, rows_.first + entry.row).wake != entry.cycle;
  };
  return std::ranges::all_of(strips_, [&](Strip& strip) {
    while (!strip.later.empty() && is_stale(strip.later.top())) strip.later.pop();
    if (!strip.later.empty() || !std::ranges::all_of(strip.soon, is_stale)) return false;
    strip.soon.clear();
    strip.earliest = never;
    return true;
  });
}

// Moves the strip's ticks that fall within the new window onto its boards.
void TickScheduler::open_window(Strip& strip) {
  if (strip.earliest >= window_end_) return;
  strip.earliest = never;
  std::erase_if(strip.soon, [&](const Entry& entry) {
    if (entry.cycle >= window_end_) {
      strip.earliest = std::min(strip.earliest, entry.cycle);
      return false;
    }
    add_to_window(entry);
    return true;
  });
  for (; !strip.later.empty() && strip.later.top().cycle < window_end_; strip.later.pop())
    add_to_window(strip.later.top());
  if (!strip.later.empty()) strip.earliest = std::min(strip.earliest, strip.later.top().cycle);
}

// Runs one cycle of some PEs of a tile, whose bit 0 stands for the PE at `corner` in Fabric::pes. A busy PE
// is mostly due again in the very next cycle. Those that are, within the window, are returned, so that the
// caller can schedule them all at once.
[[gnu::always_inline]] inline TilePes TickScheduler::run_ticks(std::ptrdiff_t corner, TilePes pes, Cycle now,
                                                               JobResults& results) {
  Fabric& fabric = fabric_;
  const std::span<Pe> all = fabric.pes();
  const Cycle deadline = horizon_;
  const Cycle horizon = std::min(deadline, now + (has_threads_ ? short_run : long_run));
  const EngineOptions* options = options_;
  Profiler* profiler = profiler_;
  __builtin_assume(horizon != 0);
  TilePes again = 0;
  for (; pes != 0; pes &= pes - 1) {
    Pe& pe = all[corner + distances_[std::countr_zero(pes)]];
    if (pe.wake != now) continue;
    Tick tick{fabric, pe, results, now, horizon, deadline, options, profiler};
    if (selected_ == nullptr) [[likely]]
      run_cycle(tick);
    else
      tick.call_aside([selected = selected_](Tick& own) { run_selected_cycle(*selected, own); });
    if (tick.next == now + 1 && tick.next < window_end_) {
      pe.wake = tick.next;
      again |= pes & -pes;
    } else {
      pe.wake = never;
      if (tick.next != never) wake(pe, tick.next);
    }
    wake_neighbours(tick, [&](unsigned side, Cycle cycle) { wake(fabric.neighbour(pe, side), cycle); });
  }
  return again;
}

// Runs the ticks that a tile has at these offsets, on two boards of one size or twice the same.
[[gnu::noinline]] void TickScheduler::run_tile(TickBoard& upper, TickBoard& lower, Phase phase, Tile tile,
                                               std::uint32_t offsets, JobResults& results) {
  constexpr std::uint32_t side = TickBoard::tile_side;
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
  // The PEs that have had a tick in the cycle before.
  TilePes warm = 0;
  while (const std::uint32_t due = (upper.due(tile) | lower.due(tile)) & offsets) {
    const unsigned offset = std::countr_zero(due);
    const Cycle now = window_begin_ + offset;
    const std::int64_t x = std::int64_t{tile.column} * side - offset;
    const std::int64_t row = std::int64_t{tile.band} * side - offset;
    const std::ptrdiff_t corner = row * fabric_.layout.width + x;
    const TilePes pes = upper.take(tile, offset) | lower.take(tile, offset);
    if (prefetches_ && (pes & ~warm) != 0)
      prefetch_ticks(now, [cold = pes & ~warm, corner, this, all = fabric_.pes()](auto visit) {
        each_bit(cold, [&](unsigned bit) { visit(all[corner + distances_[bit]]); });
      });
    results.ticks += std::popcount(pes);
    const TilePes again = run_ticks(corner, pes, now, results);
    warm = 0;
    if (again == 0) continue;

    // A byte for each row, which is not 0 if the row belongs to a later phase in the next cycle.
    std::uint64_t changes = 0;
    std::memcpy(&changes, &phases_[phase_index(row, offset + 1)], sizeof changes);
    changes ^= phase * each_byte;
    const TilePes leaving = again & ((changes | changes >> 1) & each_byte) * 0xff;
    each_bit(leaving, [&](unsigned bit) {
      add_to_window({now + 1, static_cast<std::uint32_t>(x + bit % side),
                     static_cast<std::uint32_t>(row + bit / side)});
    });
    warm = upper.add_again(tile, offset, again & ~leaving);
  }
}

// Runs one trapezoid or seam, which has one or two strips.
void TickScheduler::run_job(Phase phase, std::span<Strip> strips, JobResults& results) {
  if (phase == in_trapezoid)
    for (Strip& strip : strips) open_window(strip);
  TickBoard& upper = strips.front().boards[phase];
  TickBoard& lower = strips.back().boards[phase];
  if (!upper.has_ticks && !lower.has_ticks) return;
  upper.for_each_tile(0, upper.columns(), [&](Tile tile) {
    if ((upper.due(tile) | lower.due(tile)) != 0) run_tile(upper, lower, phase, tile, UINT32_MAX, results);
  });
  upper.has_ticks = lower.has_ticks = false;
}

// The first cycle in which these columns of tiles have a tick of the last phase.
Cycle TickScheduler::next_at_boundaries(std::uint32_t first_column, std::uint32_t end_column) const {
  std::uint32_t due = 0;
  for (const Strip& strip : strips_)
    if (const TickBoard& board = strip.boards[at_boundary]; board.has_ticks)
      board.for_each_tile(first_column, end_column, [&](Tile tile) { due |= board.due(tile); });
  return due == 0 ? window_end_ : window_begin_ + std::countr_zero(due);
}

void TickScheduler::run_cycle_at_boundaries(std::uint32_t first_column, std::uint32_t end_column, Cycle now) {
  const auto offset = static_cast<unsigned>(now - window_begin_);
  const auto x_of = [&](std::uint32_t column) {
    return std::min(std::max(column * TickBoard::tile_side, offset) - offset, fabric_.layout.width);
  };
  for (Boundary& boundary : boundaries_) boundary.before_ticks(x_of(first_column), x_of(end_column), now);
  for (Strip& strip : strips_) {
    TickBoard& board = strip.boards[at_boundary];
    if (!board.has_ticks) continue;
    board.for_each_tile(first_column, end_column, [&](Tile tile) {
      if ((board.due(tile) >> offset & 1) != 0)
        run_tile(board, board, at_boundary, tile, 1U << offset, results_.front());
    });
  }
  for (Boundary& boundary : boundaries_) boundary.after_ticks(now);
}

// Runs the window's last phase, section by section from the west. The regions at a boundary meet after a
// section's first cycle, and then after each in which one of them may have something to tell.
void TickScheduler::run_boundaries() {
  const Boundary::Wake wake_pe = [this](Pe& pe, Cycle cycle) { wake(pe, cycle); };
  // The least number of cycles in which what comes over one boundary can lead to a tick at the other.
  const Cycle crossing_time = fabric_.regions.own_rows().count();
  const std::uint32_t columns = strips_.front().boards[at_boundary].columns();
  for (std::uint32_t first = 0; first < columns; first += tiles_per_section) {
    const std::uint32_t end = std::min(first + tiles_per_section, columns);
    // By boundary, the cycle of the next meeting.
    std::array<Cycle, 2> meetings{window_begin_, boundaries_.size() == 2 ? window_begin_ : window_end_};
    for (Cycle now = window_begin_; now < window_end_;
         now = std::min({next_at_boundaries(first, end), meetings[0], meetings[1]})) {
      run_cycle_at_boundaries(first, end, now);
      const Cycle next_tick = next_at_boundaries(first, end);
      const std::array<Cycle, 2> due = meetings;
      for (std::size_t index = 0; index < boundaries_.size(); ++index)
        if (due[index] == now)
          meetings[index] = boundaries_[index].send(now, std::min(next_tick, due[1 - index] + crossing_time));
      for (std::size_t index = 0; index < boundaries_.size(); ++index)
        if (due[index] == now)
          meetings[index] =
              std::min(meetings[index], boundaries_[index].receive(now, results_.front().arena, wake_pe));
    }
  }
  for (Strip& strip : strips_) strip.boards[at_boundary].has_ticks = false;
}

void TickScheduler::run_window(const EngineOptions& options) {
  std::size_t ticks = 0;
  for (const Strip& strip : strips_) ticks += strip.soon.size();
  for (const Phase phase : {in_trapezoid, in_seam}) {
    // Trapezoids are strips 0 and 1, 2 and 3 and so on, perhaps with a lone last one. Seams are 1 and 2, 3
    // and 4.
    const auto count = static_cast<std::uint32_t>(phase == in_trapezoid ? (strips_.size() + 1) / 2
                                                                        : (strips_.size() - 1) / 2);
    const auto job = [&](std::uint32_t number) {
      const std::span rest = std::span(strips_).subspan(2 * number + phase);
      run_job(phase, rest.first(std::min<std::size_t>(rest.size(), 2)), results_[number]);
    };
    if (has_threads_ && count > 1 && ticks >= least_ticks_for_threads)
      for_each_core(count, options, job);
    else
      for (std::uint32_t number = 0; number < count; ++number) job(number);
  }
  if (!boundaries_.empty()) run_boundaries();
  for (JobResults& results : std::span(results_).first(strips_.size() / 2 + 1)) {
    for (Pe* pe : results.long_runners) {
      if (!has_threads_ || pe->ready_at >= horizon_ || std::exchange(pe->awaits_long_run, true)) continue;
      long_runners_.push_back(pe);
      long_runs_due_ = std::min(long_runs_due_, pe->ready_at);
    }
    results.long_runners.clear();
    uncounted_ticks_ += std::exchange(results.ticks, 0);
  }
}

// Lets all the long runners run ahead in parallel. Those that could go further still stay on the list.
void TickScheduler::do_long_runs(const EngineOptions& options) {
  const auto jobs = static_cast<std::uint32_t>(std::min(long_runners_.size(), long_run_jobs));
  const Cycle horizon = std::min(horizon_, window_begin_ + long_run);
  for_each_core(jobs, options, [&](std::uint32_t job) {
    const std::size_t end = long_runners_.size() * (job + 1) / jobs;
    for (std::size_t index = long_runners_.size() * job / jobs; index < end; ++index) {
      Pe& pe = *long_runners_[index];
      Tick tick{fabric_, pe, results_[job], window_begin_, horizon, horizon_, options_, profiler_};
      const bool is_observed = selected_ != nullptr && selected_->contains(pe);
      pe.awaits_long_run =
          pe.state == Pe::State::running && !is_observed && run_ahead(tick) && horizon < horizon_;
      tick.active_until(pe.ready_at);
    }
  });
  std::erase_if(long_runners_, [](const Pe* pe) { return !pe->awaits_long_run; });
  long_runs_due_ = never;
  for (const Pe* pe : long_runners_) long_runs_due_ = std::min(long_runs_due_, pe->ready_at);
}

// Asks the batcher to repeat the watched period, and moves the ticks that it has skipped to the batch's end,
// which it returns.
Cycle TickScheduler::try_batch(Cycle now, Cycle until) {
  const Cycle reached = batcher_.repeat_period(now, until);
  if (reached == now) return now;
  window_end_ = 0;
  fabric_.for_each_pe([&](Pe& pe) {
    if (pe.wake >= reached) return;
    pe.wake = never;
    wake(pe, reached);
  });
  return reached;
}

// Finds the first cycle in which any region has a tick, and counts the ticks that all have run.
void TickScheduler::agree_on_window(std::uint64_t& ticks_left) {
  struct Progress {
    Cycle earliest;
    std::uint64_t ticks;
  };
  const Progress whole = fabric_.regions.combine(
      Progress{earliest(), std::exchange(uncounted_ticks_, 0)}, [](Progress& sum, const Progress& next) {
        sum = {std::min(sum.earliest, next.earliest), sum.ticks + next.ticks};
      });
  window_begin_ = whole.earliest;
  ticks_left -= std::min(ticks_left, whole.ticks);
}

Cycle TickScheduler::run(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected,
                         Profiler* profiler, std::uint64_t& ticks_left) {
  horizon_ = horizon;
  options_ = &options;
  selected_ = selected;
  profiler_ = profiler;
  has_threads_ = options.jobs != 1 && fabric_.pes().size() > 1;
  Cycle watched_until = never;
  // A batch leaves stale entries behind, so a window may begin before the cycle that the wafer has reached.
  Cycle reached = 0;
  while (true) {
    agree_on_window(ticks_left);
    if (window_begin_ >= until || (ticks_left == 0 && watched_until == never)) break;
    if (window_begin_ >= watched_until) {
      reached = try_batch(std::exchange(watched_until, never), until);
      continue;
    }
    if (watched_until == never)
      watched_until = batcher_.watch_period(window_begin_, until, selected, profiler);
    window_end_ = std::min({until, window_begin_ + window_length_, watched_until});
    if (long_runs_due_ < window_end_) do_long_runs(options);
    run_window(options);
  }
  window_end_ = 0;
  return std::min(std::max(window_begin_, reached), until);
}

}  // namespace tilevm::wse
