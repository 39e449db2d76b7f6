#include "tilevm/emulator/ipu/profiler.hpp"

#include "tilevm/support/bits.hpp"

namespace tilevm::ipu {
namespace {

using profile::JumpLog;

// The jump logs stay within this size, so that they fit the host's caches.
constexpr std::size_t most_log_entries = 1 << 15;

// When the line or the lap begins that follows the one which this entry ends.
std::uint32_t next_start_of(const jit::TakenJump& jump, std::uint32_t line_start) {
  return jump.stands_for_laps() ? line_start + jump.lap_time() : jit::time_of(jump.clock);
}

// How many turns of idle workers come just before this cycle. `running` has a bit for each worker, and is not
// 0.
Cycle empty_slots_before(Cycle cycle, std::uint32_t running, std::uint32_t round) {
  // Two copies of the mask let the count wrap round. The shift puts the previous cycle's worker in the top
  // bit.
  return std::countl_zero((running | running << round) << (32 - round - cycle % round));
}

// A place in a log: a line from `first` up to `jump`, with the totals of the lines before it. `landing`
// has the call path on which that jump lands, and `offset` is for the ranges of the line itself.
struct LogPosition {
  const jit::TakenJump* jump;
  const SlotTable::Bound* first;
  SlotTable::Totals sum;
  const profile::PathOffsets* landing;
  std::uint32_t offset;
};

// Counts ordinary lines, and stops near a loop, half a bundle or the time `until`. Looking up several lines
// before counting any keeps the host's loads from waiting for its stores.
template <bool has_gap>
[[gnu::noinline]] LogPosition count_in_batches(LogPosition from, const jit::TakenJump* end,
                                               std::uint32_t until, SlotTable::Lines lines,
                                               profile::RangeCounts::Adder ranges, Cycle gap) {
  constexpr std::ptrdiff_t batch = 4;
  auto [jump, first, sum, paths, offset] = from;
  for (; end - jump >= batch && jit::time_of(jump[batch - 1].clock) < until; jump += batch, paths += batch) {
    std::array<std::uint32_t, batch> firsts{};
    std::array<std::uint32_t, batch> ends{};
    SlotTable::Totals totals = 0;
    const SlotTable::Bound* landing = first;
    // Equal jumps suggest a loop, whose repeats the caller counts together.
    unsigned special_cases = jump[0].from == jump[1].from && jump[1].from == jump[batch - 1].from ? 1 : 0;
#pragma unroll
    for (std::ptrdiff_t line = 0; line < batch; ++line) {
      const SlotTable::Bound& last = lines[jump[line].from].second;
      const std::uint32_t line_offset = line == 0 ? offset : paths[line - 1].range;
      firsts[line] = landing->cell + line_offset;
      ends[line] = last.cell + line_offset;
      totals += last.totals - landing->totals;
      landing = &lines[jump[line].to].first;
      special_cases |= (landing->skips_half ? 1 : 0) | (jump[line].stands_for_laps() ? 1 : 0);
    }
    if (special_cases != 0) break;
    first = landing;
    offset = paths[batch - 1].range;
    sum += totals;
#pragma unroll
    for (std::ptrdiff_t line = 0; line < batch; ++line) {
      ranges.add(firsts[line], ends[line], 1);
      if (has_gap) ranges.add_gaps(firsts[line], ends[line], gap);
    }
  }
  return {jump, first, sum, paths, offset};
}

}  // namespace

TileProfiler::TileProfiler(profile::Collector& collector, std::uint32_t core, const Code& code,
                           const SlotTable& table)
    : code_(code),
      table_(table),
      counters_(collector.lease()),
      counts_(counters_->of(table.call_tree())),
      attribution_(collector.open_account(core, table.call_tree()).attribution) {
  counters_->jump_logs.resize(context_count);
  counters_->landing_offsets.resize(context_count);
  // A context begins at the end of an empty line beyond the code, which is counted as the empty range at 0.
  const std::uint32_t end = table.leaving_from(table.end_site()).cell;
  cursors_.fill({.cell = end, .offsets = {.range = 0 - end}});
  reset_logs();
}

// Recording. Jump logs are closed between runs and events.

void TileProfiler::before_run(const Context& worker, jit::Environment& environment) {
  JumpLog& log = counters_->jump_logs[worker.id()];
  log.reopen(code_.index_of(worker.pc), static_cast<jit::Cost>(worker.ready_at - epoch_));
  log.lend(environment);
}

void TileProfiler::after_run(const Context& worker, const jit::Environment& environment) {
  JumpLog& log = counters_->jump_logs[worker.id()];
  log.take_back(environment);
  const auto site = static_cast<std::uint32_t>(code_.index_of(worker.pc));
  if (site == log.back().to)
    log.close_at_landing();
  else
    log.close(site - 1);
}

void TileProfiler::issued(const Context& context, Word pc, Cycle cycle, unsigned begun) {
  const auto site = static_cast<std::uint32_t>(code_.index_of(pc));
  if (context.fault) {
    fault_ = {context.id(), site, cycle, begun};
    return;
  }
  JumpLog& log = counters_->jump_logs[context.id()];
  log.reopen(site, static_cast<jit::Cost>(cycle - epoch_));
  log.close(site);
}

bool TileProfiler::is_full() const {
  std::size_t entries = 0;
  for (const JumpLog& log : counters_->jump_logs) entries += log.size();
  return entries > most_log_entries;
}

void TileProfiler::roll_back() {
  fault_.reset();
  reset_logs();
}

// Empties the logs, but for an entry that ends each context's present line. That keeps the uncounted work of
// a long instruction that went on past the last commit.
void TileProfiler::reset_logs() {
  for (std::uint32_t context = 0; context < context_count; ++context) {
    counters_->jump_logs[context].reset(table_[cursors_[context].cell - 1].last_site);
    cursors_[context].entry = 0;
  }
}

// Counting.

// The cycle of the context's next cell.
Cycle TileProfiler::next_cycle_of(std::uint32_t context) const {
  const Cursor& cursor = cursors_[context];
  const jit::TakenJump& jump = counters_->jump_logs[context].data()[cursor.entry];
  return cursor.cell != table_.leaving_from(jump.from).cell ? cursor.cycle
                                                            : epoch_ + next_start_of(jump, cursor.line_start);
}

// Notes the call path on which each of the log's entries lands. The last entry is closed, and has none.
void TileProfiler::follow_calls(std::uint32_t context) {
  const JumpLog& log = counters_->jump_logs[context];
  std::vector<profile::PathOffsets>& landings = counters_->landing_offsets[context];
  if (landings.size() < log.size()) landings.resize(2 * log.size());
  profile::CallStack& stack = stacks_[context];
  const profile::Flow* const flows = counts_.tree->flows();

  stack.step(log.data()->to, counts_);
  profile::PathOffsets* landing = landings.data();
  // Copies of the path's fields stay in the host's registers.
  profile::PathOffsets offsets = *landing++ = stack.offsets();
  std::uint32_t first_site = stack.path().first_site;
  std::uint32_t size = stack.path().size;
  for (const jit::TakenJump *jump = log.data() + 1, *const last = &log.back(); jump != last; ++jump) {
    if (jump->to - first_site >= size || flows[jump->from].may_change_path()) {
      if (jump->stands_for_laps()) [[unlikely]] {
        for (auto laps = profile::laps_between(*jump, jit::time_of(jump[-1].clock), UINT32_MAX); laps != 0;
             --laps)
          stack.jump(jump->from, jump->to, flows, counts_);
      } else if (!profile::ends_empty_line(jump)) {
        stack.jump(jump->from, jump->to, flows, counts_);
      }
      offsets = stack.offsets();
      first_site = stack.path().first_site;
      size = stack.path().size;
    }
    *landing++ = offsets;
  }
  stack.skip_to(log.back().from);
}

// Corrects the counts for a jump to the second half of a bundle, since the ranges have counted all of it.
[[gnu::noinline]] void TileProfiler::count_second_half(std::uint32_t counter) {
  --counts_.sites[counter - 1].executions;
  --counts_.sites[counter - 1].cycles[profile::issuing];
  ++counts_.sites[counter].cycles[profile::issuing];
}

// Counts the context's cells up to `end`, each with a gap after it. It takes whole lines first, in batches
// where it can, and then as much of the next line as comes before `end`.
template <bool has_gap>
TileProfiler::ChunkCount TileProfiler::count_cells(std::uint32_t context, Cycle end, Cycle gap) {
  const profile::RangeCounts::Adder ranges = counts_.ranges.adder();
  SlotTable::Totals sum = 0;
  profile::PathOffsets offsets = cursors_[context].offsets;
  const auto count = [&](const SlotTable::Bound& first, const SlotTable::Bound& last, std::uint64_t laps) {
    ranges.add(first.cell + offsets.range, last.cell + offsets.range, laps);
    if (has_gap) ranges.add_gaps(first.cell + offsets.range, last.cell + offsets.range, laps * gap);
    sum += laps * (last.totals - first.totals);
  };

  Cursor cursor = cursors_[context];
  const jit::TakenJump* const entries = counters_->jump_logs[context].data();
  const jit::TakenJump* const entries_end = entries + counters_->jump_logs[context].size();
  const jit::TakenJump* jump = entries + cursor.entry;
  const profile::PathOffsets* const landings = counters_->landing_offsets[context].data();
  const auto until = static_cast<std::uint32_t>(std::max(end, epoch_) - epoch_);
  const SlotTable::Bound start = table_.before_cell(cursor.cell);
  const SlotTable::Bound* first = &start;
  const SlotTable::Lines lines = table_.lines();
  std::uint32_t line_start = cursor.line_start;
  const auto count_laps = [&] {
    const std::uint32_t laps = profile::laps_between(*jump, line_start, until);
    if (laps == 0) return;
    count(*first, lines[jump->from].second, 1);
    first = &lines[jump->to].first;
    offsets = landings[jump - entries];
    count(*first, lines[jump->from].second, laps - 1);
    line_start += laps * jump->lap_time();
  };
  for (; jit::time_of(jump->clock) < until; ++jump) {
    if (const LogPosition position =
            count_in_batches<has_gap>({jump, first, sum, landings + (jump - entries), offsets.range},
                                      entries_end, until, lines, ranges, gap);
        position.jump != jump) {
      jump = position.jump - 1;
      first = position.first;
      sum = position.sum;
      offsets = landings[jump - entries];
      line_start = jit::time_of(jump->clock);
      continue;
    }
    if (jump->stands_for_laps()) [[unlikely]] {
      count_laps();
      continue;
    }
    count(*first, lines[jump->from].second, 1);
    const SlotTable::Bound* landing = &lines[jump->to].first;
    offsets = landings[jump - entries];
    if (landing->skips_half) [[unlikely]] {
      count_second_half(jump->to + offsets.counter);
    } else if (landing == first && !counts_.tree->flows()[jump->from].may_change_path()) {
      const std::uint32_t repeats = profile::repeats_of(jump, until);
      count(*first, lines[jump->from].second, repeats);
      jump += repeats;
    }
    first = landing;
    line_start = jit::time_of(jump->clock);
  }
  if (jump->stands_for_laps()) count_laps();
  cursor.entry = jump - entries;
  if (first != &start) cursor = {cursor.entry, first->cell, epoch_ + line_start, line_start, offsets};
  const Cycle cells = std::min<Cycle>(table_.leaving_from(jump->from).cell - cursor.cell,
                                      turns_in(context, cursor.cycle, end));
  cursor.cell += cells;
  cursor.cycle += cells * stride_of(context);
  count(*first, table_.before_cell(cursor.cell), 1);

  // Unpack the three sums of SlotTable::Totals.
  const auto counted = static_cast<std::uint32_t>(sum % SlotTable::one_activity);
  const std::uint64_t activity = sum % SlotTable::one_work / SlotTable::one_activity;
  const bool works = sum >= SlotTable::one_work;
  counters_->activity.add(context, end - 1, activity);
  busy_ += counted;
  return {cursor, counted, works};
}

// Calls `visit(first cell, end cell, first cycle, path's offsets)` for what `count_cells` counts.
void TileProfiler::each_line(std::uint32_t context, Cycle end, auto visit) const {
  Cursor at = cursors_[context];
  const jit::TakenJump* const entries = counters_->jump_logs[context].data();
  for (const jit::TakenJump* jump = entries + at.entry;;) {
    if (jump->stands_for_laps() && jit::time_of(jump->clock) == at.line_start) ++jump;
    const std::uint32_t line_end = table_.leaving_from(jump->from).cell;
    const std::uint32_t next = next_start_of(*jump, at.line_start);
    if (epoch_ + next >= end)
      return visit(at.cell, std::min<Cycle>(line_end, at.cell + turns_in(context, at.cycle, end)), at.cycle,
                   at.offsets);
    visit(at.cell, line_end, at.cycle, at.offsets);
    at = {.cell = table_.landing_at(jump->to).cell,
          .cycle = epoch_ + next,
          .line_start = next,
          .offsets = counters_->landing_offsets[context][jump - entries]};
    if (!jump->stands_for_laps()) ++jump;
  }
}

// Charges the gaps of a chunk that is not steady, by laying its cells out and going through its cycles.
void TileProfiler::charge_gaps_in_order(const ChunkCounts& counted, Cycle end) {
  // A cycle tells which worker has it, so only the supervisor's cells need a mark.
  constexpr std::uint32_t supervisor_mark = 1U << 31;
  // The cell in each of the chunk's cycles, and what turns its sites into counters.
  std::array<std::uint32_t, std::size_t{chunk_rounds} * most_workers> cells;
  std::array<std::uint32_t, std::size_t{chunk_rounds} * most_workers> offsets;
  const Cycle begin = counted_until_;
  const auto length = static_cast<std::uint32_t>(end - begin);
  std::fill_n(cells.begin(), length, no_cell);
  std::array<std::uint32_t, context_count> previous{};
  for (std::uint32_t context = 0; context < context_count; ++context) {
    if (counted[context].cells == 0) continue;
    // A context's first instruction stands in for the one before it.
    previous[context] = has_started(context) ? last_counter_of(cursors_[context])
                                             : counters_->jump_logs[context].data()->to +
                                                   counters_->landing_offsets[context][0].counter;
    const std::uint32_t mark = context == supervisor_id ? supervisor_mark : 0;
    each_line(context, end,
              [&](std::uint32_t cell, std::uint32_t end_cell, Cycle cycle, profile::PathOffsets path) {
                for (; cell < end_cell; ++cell, cycle += stride_of(context)) {
                  cells[cycle - begin] = cell | mark;
                  offsets[cycle - begin] = path.counter;
                }
              });
  }

  Cycle gap = gap_;
  std::uint32_t worker = begin % round_;
  for (std::uint32_t place = 0; place < length; ++place, worker = worker + 1 == round_ ? 0 : worker + 1) {
    if (cells[place] == no_cell) {
      ++gap;
      continue;
    }
    const SlotTable::Cell& cell = table_[cells[place] & ~supervisor_mark];
    if (cell.slot != 0) continue;
    const std::uint32_t context = cells[place] >= supervisor_mark ? supervisor_id : worker;
    // A running worker never waits for anything but its own last instruction.
    if (context == supervisor_id && gap > longest_round)
      counts_.sites[cell.first_site + offsets[place]].cycles[profile::waiting] += gap;
    else if (gap != 0)
      counts_.sites[previous[context]].cycles[profile::pipeline] += gap;
    previous[context] = cell.last_site + offsets[place];
    gap = 0;
  }
  gap_ = gap;
}

// Counts the cycles up to `end`, which lie in one interval of profile::Activity. The chunk is first assumed
// to be steady, and the fixed gaps are taken back if it proves not to be.
void TileProfiler::count_chunk(Cycle end) {
  std::uint32_t running = 0;
  bool is_steady = end - counted_until_ >= round_ && next_cycle_of(supervisor_id) >= end;
  for (std::uint32_t context = 0; context < context_count; ++context) {
    if (next_cycle_of(context) >= end) continue;
    running |= 1U << context;
    is_steady = is_steady && has_started(context);
  }
  is_steady = is_steady && running != 0 && gap_ == empty_slots_before(counted_until_, running, round_);
  const bool has_empty_slots = std::popcount(running) != static_cast<int>(round_);

  ChunkCounts counted;
  std::array<Cycle, context_count> gaps{};
  each_bit(running, [&](unsigned context) {
    gaps[context] = is_steady ? empty_slots_before(context, running, round_) : 0;
    const ChunkCount& own = counted[context] = gaps[context] != 0
                                                   ? count_cells<true>(context, end, gaps[context])
                                                   : count_cells<false>(context, end, 0);
    const Cycle first = counted_until_ + (context + round_ - counted_until_ % round_) % round_;
    is_steady = is_steady && own.cells == turns_in(context, first, end) && !(own.works && has_empty_slots);
  });

  each_bit(running, [&](unsigned context) {
    const Cycle gap = gaps[context];
    if (gap == 0) return;
    if (is_steady) {
      // The gap after the last cell is not known yet, and the one before the first is now.
      counts_.sites[last_counter_of(counted[context].after)].cycles[profile::pipeline] -= gap;
      counts_.sites[last_counter_of(cursors_[context])].cycles[profile::pipeline] += gap;
      return;
    }
    each_line(context, end,
              [&](std::uint32_t first, std::uint32_t end_cell, Cycle, profile::PathOffsets path) {
                counts_.ranges.adder().add_gaps(first + path.range, end_cell + path.range, -gap);
              });
  });
  if (is_steady)
    gap_ = empty_slots_before(end, running, round_);
  else
    charge_gaps_in_order(counted, end);
  each_bit(running, [&](unsigned context) { cursors_[context] = counted[context].after; });
  counted_until_ = end;
}

// Workers start and end near the launch's ends and the supervisor's instructions. Chunks are short there, so
// that the long ones between are steady.
Cycle TileProfiler::end_of_chunk(Cycle end) const {
  constexpr Cycle margin = Cycle{12} * most_workers;
  const Cycle unsteady_at = std::min(next_cycle_of(supervisor_id), end);
  if (counted_until_ < margin || unsteady_at < counted_until_ + 2 * margin)
    return counted_until_ + 2 * margin;
  return std::min(unsteady_at - margin, counted_until_ + Cycle{chunk_rounds} * round_);
}

// Counts up to the last issue. What comes after that depends on when the launch ends.
void TileProfiler::commit(Cycle cut) {
  Cycle end = counted_until_;
  for (std::uint32_t context = 0; context < context_count; ++context) {
    const JumpLog& log = counters_->jump_logs[context];
    if (log.size() == 1) continue;
    follow_calls(context);
    const jit::TakenJump& landing = log.data()[log.size() - 2];
    const Cycle cells = table_.landing_at(log.back().from).cell - table_.landing_at(landing.to).cell;
    end = std::max(end, epoch_ + jit::time_of(landing.clock) + cells * stride_of(context) + 1);
  }
  profile::Activity& activity = counters_->activity;
  if (end != counted_until_) activity.reach(end - 1);
  while (counted_until_ < end)
    count_chunk(std::min({end, end_of_chunk(end), activity.end_of_interval(counted_until_)}));
  epoch_ = cut;
  reset_logs();
}

// The last instruction of a group that issues in this cycle, without its counter.
profile::Issued TileProfiler::issue_of(std::uint32_t context, std::uint32_t cell, Cycle cycle) const {
  profile::Issued issued{cycle, context};
  if (const std::uint32_t slots = table_[cell].slots; slots > 1) {
    issued.latency = slots * round_;
    issued.work = {cycle + round_, slots - 1, round_};
  }
  return issued;
}

// Hands each context's last instruction to the attribution, which charges the rest of the launch. The one
// that issued last of all goes last. A group that faulted is then counted as far as it came.
void TileProfiler::finish() {
  std::optional<profile::Issued> latest;
  for (std::uint32_t context = 0; context < context_count; ++context) {
    if (!has_started(context)) continue;
    const Cursor& cursor = cursors_[context];
    const std::uint32_t counted = table_[cursor.cell - 1].slot + 1;
    profile::Issued issued = issue_of(context, cursor.cell - 1, cursor.cycle - counted * stride_of(context));
    issued.site = last_counter_of(cursor);
    issued.work = {cursor.cycle, table_[cursor.cell - 1].slots - counted, round_};
    attribution_.remember(issued);
    if (issued.cycle + 1 == counted_until_) latest = issued;
  }
  if (latest) attribution_.remember(*latest);
  attribution_.skip_to(counted_until_, busy_);

  for (unsigned operation = 0; fault_ && operation < fault_->begun; ++operation) {
    profile::Issued issued = issue_of(fault_->context, table_.landing_at(fault_->site).cell, fault_->cycle);
    issued.site = stacks_[fault_->context].step(fault_->site + operation, counts_);
    attribution_.add(issued, {counts_.sites.data(), counters_->activity});
  }
}

}  // namespace tilevm::ipu
