#include "tilevm/emulator/wse/engine/tick_scheduler.hpp"

#include "tilevm/emulator/parallel.hpp"
#include "tilevm/emulator/wse/engine/cycle.hpp"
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
// With several host threads, a PE runs ahead by `short_run` cycles within its tick, and does the rest in a
// parallel job. No run ahead is longer than `long_run`.
constexpr Cycle short_run = 256;
constexpr Cycle long_run = 65'536;
// The ticks at a boundary run in sections of this many tiles. Narrower ones would stay in the host's cache
// better, but each section needs meetings of its own.
constexpr std::uint32_t tiles_per_section = 16;

// The strips are a multiple of four, since an even number of pairs shares well between two host threads.
std::uint32_t rows_per_strip(std::uint32_t height, std::uint32_t most_rows) {
  if (height < least_rows_for_strips) return std::max(height, 1U);
  const std::uint32_t strips = round_up(height, std::uint64_t{4} * most_rows) / most_rows;
  return (height + strips - 1) / strips;
}

}  // namespace

std::size_t TickScheduler::job_count(const Fabric& fabric) {
  const std::uint32_t height = fabric.regions.own_rows().count();
  const std::uint32_t rows = rows_per_strip(height, most_rows);
  return std::max<std::size_t>((height + rows - 1) / rows / 2 + 1, long_run_jobs);
}

TickScheduler::TickScheduler(Fabric& fabric, std::vector<JobResults>& results, std::span<Boundary> boundaries)
    : fabric_(fabric), results_(results), boundaries_(boundaries), batcher_(fabric, results, boundaries) {
  // A trapezoid must not reach from one seam to the next, in any region.
  for (std::uint32_t process = 0; process < fabric.regions.count(); ++process)
    if (const std::uint32_t height = fabric.regions.rows_of(process).count(); height >= least_rows_for_strips)
      window_length_ = std::min(window_length_, rows_per_strip(height, most_rows) - 1);

  const Rows own = fabric.regions.own_rows();
  const std::uint32_t rows = rows_per_strip(own.count(), most_rows);
  strips_.resize(std::max((own.count() + rows - 1) / rows, 1U));
  prefetches_ = fabric.pes().size() >= least_pes_for_prefetching;
  rows_.resize(own.end);
  for (std::uint32_t y = own.first; y < own.end; ++y) {
    const std::uint32_t number = (y - own.first) / rows;
    const std::uint32_t place = (y - own.first) % rows;
    // Seams lie after each odd strip.
    const bool has_seam = number % 2 == 0 ? number != 0 : number + 1 != strips_.size();
    const std::uint32_t from_seam = number % 2 == 0 ? place : rows - 1 - place;
    std::uint32_t from_boundary = UINT32_MAX;
    for (const Boundary& boundary : boundaries)
      from_boundary = std::min(from_boundary, std::max(y, boundary.row()) - std::min(y, boundary.row()));

    Row& row = rows_[y] = {.strip = &strips_[number], .first_bit = place * tile_width};
    row.strip->first_row = y - place;
    for (std::uint32_t offset = 0; offset < longest_window; ++offset) {
      row.phases[offset] = has_seam && offset >= from_seam ? in_seam : in_trapezoid;
      if (offset >= from_boundary) row.phases[offset] = at_boundary;
    }
    for (unsigned phase = 0; phase < (boundaries.empty() ? at_boundary : phase_count); ++phase) {
      row.strip->tiles[phase].resize((fabric.layout.width + window_length_ - 2) / tile_width + 1);
      row.tiles[phase] = row.strip->tiles[phase].data();
    }
  }
  fabric.for_each_pe([&](Pe& pe) {
    pe.awaits_long_run = false;
    wake(pe, std::exchange(pe.wake, never));
  });
}

[[gnu::always_inline]] inline void TickScheduler::add_to_window(std::uint32_t x, std::uint32_t y,
                                                                Cycle cycle) {
  const Row& row = rows_[y];
  const auto offset = static_cast<std::uint32_t>(cycle - window_begin_);
  const Phase phase = row.phases[offset];
  // Tiles slant by one PE in each cycle, so that a tick never depends on one in a tile further east.
  Tile& tile = row.tiles[phase][(x + offset) / tile_width];
  const std::uint32_t bit = row.first_bit + (x + offset) % tile_width;
  tile.cycles[offset][bit / 64] |= std::uint64_t{1} << bit % 64;
  tile.due |= 1U << offset;
  row.strip->has_ticks[phase] = true;
}

[[gnu::noinline]] void TickScheduler::postpone(Pe& pe, Strip& strip, Cycle cycle) const {
  strip.earliest = std::min(strip.earliest, cycle);
  if (window_end_ == 0 || cycle - window_end_ < 2 * Cycle{longest_window})
    strip.soon.push_back({cycle, &pe});
  else
    strip.later.push({cycle, &pe});
}

[[gnu::always_inline]] inline void TickScheduler::wake(Pe& pe, std::uint32_t x, std::uint32_t y,
                                                       Cycle cycle) {
  if (cycle >= pe.wake) return;
  pe.wake = cycle;
  if (cycle < window_end_)
    add_to_window(x, y, cycle);
  else
    postpone(pe, *rows_[y].strip, cycle);
}

void TickScheduler::wake(Pe& pe, Cycle cycle) { wake(pe, pe.x, pe.y, cycle); }

Cycle TickScheduler::earliest() const {
  return std::ranges::min_element(strips_, {}, &Strip::earliest)->earliest;
}

bool TickScheduler::is_empty() {
  return std::ranges::all_of(strips_, [](Strip& strip) {
    while (!strip.later.empty() && strip.later.top().is_stale()) strip.later.pop();
    if (!strip.later.empty() || !std::ranges::all_of(strip.soon, &Entry::is_stale)) return false;
    strip.soon.clear();
    strip.earliest = never;
    return true;
  });
}

// Moves the strip's ticks that fall within the new window into its tiles.
void TickScheduler::open_window(Strip& strip) {
  if (strip.earliest >= window_end_) return;
  strip.earliest = never;
  std::erase_if(strip.soon, [&](const Entry& entry) {
    if (entry.cycle >= window_end_) {
      strip.earliest = std::min(strip.earliest, entry.cycle);
      return false;
    }
    add_to_window(entry.pe->x, entry.pe->y, entry.cycle);
    return true;
  });
  for (; !strip.later.empty() && strip.later.top().cycle < window_end_; strip.later.pop())
    add_to_window(strip.later.top().pe->x, strip.later.top().pe->y, strip.later.top().cycle);
  if (!strip.later.empty()) strip.earliest = std::min(strip.earliest, strip.later.top().cycle);
}

// A tick follows a few chains of pointers. Asking for each link a little earlier than the next hides the
// time that they take to arrive on a wafer larger than the cache.
[[gnu::always_inline]] inline void TickScheduler::prefetch(std::span<const DuePe> ahead) {
  const auto lines = [](const void* address, int count) {
    for (int line = 0; line < count; ++line)
      __builtin_prefetch(static_cast<const char*>(address) + 64 * line);
  };
  // ahead[n] runs n ticks from now. The counts are of 64-byte cache lines.
  if (ahead.size() > 6) lines(ahead[6].pe, 3);
  if (ahead.size() > 4) {
    const Pe& pe = *ahead[4].pe;
    lines(pe.streams.data(), 1);
    each_bit(pe.router.busy, [&](unsigned colour) { lines(pe.router.lanes[colour], 2); });
  }
  if (ahead.size() > 2)
    for (const Stream* stream : ahead[2].pe->streams) lines(stream, 4);
  if (ahead.size() > 1) {
    const Pe& pe = *ahead[1].pe;
    for (const Stream* stream : pe.streams)
      for (const Cursor* cursor : {&stream->dest, &stream->first})
        lines(cursor->pipe != nullptr ? static_cast<void*>(cursor->pipe) : pe.memory + cursor->address, 1);
  }
}

[[gnu::always_inline]] inline void TickScheduler::run_tick(const DuePe& due, Cycle now, JobResults& results) {
  // By side, the step to the neighbour.
  static constexpr int eastward[] = {-1, 1, 0, 0};
  static constexpr int southward[] = {0, 0, 1, -1};
  Pe& pe = *due.pe;
  const std::uint32_t x = due.x;
  const std::uint32_t y = due.y;
  if (pe.wake != now) return;
  const Cycle horizon = std::min(horizon_, now + (has_threads_ ? short_run : long_run));
  Tick tick{fabric_, pe, results, now, horizon, horizon_, options_, profiler_};
  if (selected_ != nullptr) [[unlikely]]
    selected_->attach(tick);
  run_cycle(tick);
  pe.wake = never;
  wake(pe, x, y, tick.next);
  wake_neighbours(tick, [&](unsigned side, Cycle cycle) {
    wake(fabric_.neighbour(pe, side), x + eastward[side], y + southward[side], cycle);
  });
}

[[gnu::always_inline]] inline std::span<TickScheduler::DuePe> TickScheduler::take_due_pes(
    Strip& strip, Phase phase, std::uint32_t column, unsigned offset, DuePes& room) {
  Tile& tile = strip.tiles[phase][column];
  std::size_t count = 0;
  for (std::uint32_t word = 0; word < tile.cycles[offset].size(); ++word) {
    each_bit(std::exchange(tile.cycles[offset][word], 0), [&](unsigned bit) {
      const std::uint32_t x = column * tile_width + bit % tile_width - offset;
      const std::uint32_t y = strip.first_row + (64 * word + bit) / tile_width;
      room[count++] = {&fabric_.at(x, y), x, y};
    });
  }
  tile.due &= ~(1U << offset);
  return std::span(room).first(count);
}

// Runs one trapezoid or seam, which has one or two strips: tile by tile from the west, and within a tile
// cycle by cycle.
void TickScheduler::run_job(Phase phase, std::span<Strip> strips, JobResults& results) {
  if (phase == in_trapezoid)
    for (Strip& strip : strips) open_window(strip);
  if (!strips.front().has_ticks[phase] && !strips.back().has_ticks[phase]) return;

  DuePes room;
  std::vector<Tile>& upper = strips.front().tiles[phase];
  std::vector<Tile>& lower = strips.back().tiles[phase];
  for (std::uint32_t column = 0; column < upper.size(); ++column) {
    while (const std::uint32_t due = upper[column].due | lower[column].due) {
      const unsigned offset = std::countr_zero(due);
      for (Strip& strip : strips) {
        for (auto pes = take_due_pes(strip, phase, column, offset, room); !pes.empty();
             pes = pes.subspan(1)) {
          if (prefetches_) prefetch(pes);
          run_tick(pes.front(), window_begin_ + offset, results);
        }
      }
    }
  }
  for (Strip& strip : strips) strip.has_ticks[phase] = false;
}

// The first cycle in which these columns of tiles have a tick of the last phase.
Cycle TickScheduler::next_at_boundaries(std::uint32_t first_column, std::uint32_t end_column) const {
  std::uint32_t due = 0;
  for (const Strip& strip : strips_)
    for (std::uint32_t column = first_column; column < end_column && strip.has_ticks[at_boundary]; ++column)
      due |= strip.tiles[at_boundary][column].due;
  return due == 0 ? window_end_ : window_begin_ + std::countr_zero(due);
}

void TickScheduler::run_cycle_at_boundaries(std::uint32_t first_column, std::uint32_t end_column, Cycle now) {
  const auto offset = static_cast<unsigned>(now - window_begin_);
  DuePes room;
  for (Strip& strip : strips_) {
    for (std::uint32_t column = first_column; column < end_column && strip.has_ticks[at_boundary]; ++column) {
      if ((strip.tiles[at_boundary][column].due >> offset & 1) == 0) continue;
      for (auto due = take_due_pes(strip, at_boundary, column, offset, room); !due.empty();
           due = due.subspan(1)) {
        if (prefetches_) prefetch(due);
        Pe& pe = *due.front().pe;
        const std::uint32_t was_busy = pe.router.busy;
        run_tick(due.front(), now, results_.front());
        for (Boundary& boundary : boundaries_)
          if (boundary.row() == pe.y) boundary.note_tick(pe, was_busy, now);
      }
    }
  }
}

// Runs the window's last phase, section by section from the west. The regions at a boundary meet after a
// section's first cycle, and then after each in which one of them may have something to tell.
void TickScheduler::run_boundaries() {
  const Boundary::Wake wake_pe = [this](Pe& pe, Cycle cycle) { wake(pe, cycle); };
  // The least number of cycles in which what comes over one boundary can lead to a tick at the other.
  const Cycle crossing_time = fabric_.regions.own_rows().count();
  const auto columns = static_cast<std::uint32_t>(strips_.front().tiles[at_boundary].size());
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
  for (Strip& strip : strips_) strip.has_ticks[at_boundary] = false;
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

// Asks the batcher to repeat the watched period, and moves the ticks that it has skipped to the batch's end.
void TickScheduler::try_batch(Cycle now, Cycle until) {
  const Cycle reached = batcher_.repeat_period(now, until);
  if (reached == now) return;
  window_end_ = 0;
  fabric_.for_each_pe([&](Pe& pe) {
    if (pe.wake >= reached) return;
    pe.wake = never;
    wake(pe, reached);
  });
}

void TickScheduler::run(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected,
                        Profiler* profiler) {
  horizon_ = horizon;
  options_ = &options;
  selected_ = selected;
  profiler_ = profiler;
  has_threads_ = options.jobs != 1 && fabric_.pes().size() > 1;
  Cycle watched_until = never;
  while (true) {
    window_begin_ = fabric_.regions.least(earliest());
    if (window_begin_ >= until) break;
    if (window_begin_ >= watched_until) {
      try_batch(std::exchange(watched_until, never), until);
      continue;
    }
    if (watched_until == never)
      watched_until = batcher_.watch_period(window_begin_, until, selected, profiler);
    window_end_ = std::min({until, window_begin_ + window_length_, watched_until});
    if (long_runs_due_ < window_end_) do_long_runs(options);
    run_window(options);
  }
  window_end_ = 0;
}

}  // namespace tilevm::wse
