#include "tilevm/emulator/dpu/profiler.hpp"

namespace tilevm::dpu {
namespace {

// An interval's logs stay within this size, so that they fit the host's caches.
constexpr std::size_t most_recorded_bytes = 1 << 20;

bool is_dma(const Operation& op) {
  return op.opcode == opcode_of<Dma<Direction::to_wram>> || op.opcode == opcode_of<Dma<Direction::to_mram>>;
}

// The last turn of one of `seats` before `turn`, which may lie in the revolution before the first.
Turn last_turn_before(Turn turn, Mask seats) {
  return turn - 1 - std::countl_zero(std::rotr(seats, static_cast<int>(seat_of(turn))));
}

// How many revolutions have passed a seat before `turn`. This is also the revolution of the seat's next turn.
std::uint32_t revolutions_before(Turn turn, std::uint32_t seat) {
  return revolution_of(turn + turns_per_revolution - 1 - seat);
}

}  // namespace

bool can_spin(const Operation& op) {
  return op.opcode == opcode_of<Acquire> || op.opcode == opcode_of<Wake<Start::from_entry>> ||
         op.opcode == opcode_of<Wake<Start::where_stopped>>;
}

void add_ranges(profile::CodeCounts& code) {
  code.ranges.take([&](std::uint32_t index, profile::RangeCounts::Entry total) {
    profile::SiteCounts& site = code.sites[index];
    site.executions += total.passes;
    site.cycles[profile::issuing] += total.passes;
    site.cycles[profile::pipeline] += total.gaps;
  });
}

// Turns the record of one interval into counts. It replays the changes of the seating on a Revolver of its
// own, which gives each turn its cycle and each seat its gap. A seat's log is counted as late as possible:
// when its gap is about to change, or when its tasklet leaves.
//
// Two gaps differ from the seat's usual one, and are corrected singly: the first after a change, and the one
// before a tasklet's first turn in its seat.
class Profiler::IntervalCounter {
 public:
  explicit IntervalCounter(Profiler& profiler)
      : profiler_(profiler),
        attribution_(profiler.account_.attribution),
        activity_(profiler.counters_->activity),
        counts_(profiler.counts_),
        revolver_(profiler.first_seating_),
        cycle_(profiler.first_seating_.cycle),
        uncharged_(attribution_.uncharged()),
        activity_end_(activity_.end_of_interval(cycle_)) {}

  void run() {
    // The first changes stand for the tasklets that were seated when the interval began. The revolver has
    // those already.
    const int seated_before = std::popcount(revolver_.occupied());
    for (const Change& change : profiler_.changes_) {
      const bool wakes = change.kind == Change::Kind::seated;
      advance_to(change.cycle, wakes ? revolver_.turn_at(change.cycle) : change.turn + 1);
      if (change.kind == Change::Kind::ended) {
        each_bit(revolver_.occupied(), [&](unsigned seat) { leave_seat(seat, change.kind); });
        break;
      }
      const std::uint32_t seat = seat_of(change.turn);
      if (wakes) {
        const bool was_seated_before = &change - profiler_.changes_.data() < seated_before;
        if (!was_seated_before) revolver_.seat(change.cycle);
        take_seat(seat, change);
      } else {
        revolver_.vacate(change.turn);
        leave_seat(seat, change.kind);
      }
      // A change can alter two gaps: this seat's, and that of the next occupied seat.
      if (const Mask occupied = revolver_.occupied(); occupied != 0)
        stale_gaps_ |= bit(seat) | bit(seat_of(first_turn_from(seat + 1, occupied)));
    }
    attribution_.skip_to(uncharged_, busy_);
  }

 private:
  struct Seat {
    // The index of the log's entry that ends the line being counted. A *line* is the straight-line code
    // between two entries.
    std::uint32_t entry = 0;
    // The counter of the line's first uncounted instruction, and its revolution. `site` may be just past the
    // line's end, so `site - 1` is the last instruction that was counted.
    std::uint32_t site = 0;
    std::uint32_t revolution = 0;
    // The index of the seat's first Spin that is not wholly counted.
    std::uint32_t spin = 0;
    // When the line began or, in a loop, its present iteration (*lap*).
    Turn line_start = no_turn;

    // The seat's present tasklet, and the instruction at which it took the seat.
    std::uint32_t tasklet = 0;
    std::uint32_t first_site = 0;
    // The vacant cycles before each of the seat's turns.
    std::uint32_t gap = 0;
    // The first revolution that has yet to be added to `activity_`.
    std::uint32_t active_from = 0;
  };

  void take_seat(std::uint32_t number, const Change& change) {
    Seat& seat = seats_[number];
    seat.tasklet = change.tasklet;
    seat.first_site = change.site;
    seat.gap = 0;
    seat.active_from = revolution_of(change.turn);
    yet_to_issue_ |= bit(number);
  }

  // Counts the rest of the tasklet's time in the seat. The attribution is told of its last instruction, since
  // the wait that follows may be charged to that.
  void leave_seat(std::uint32_t number, Change::Kind why) {
    const Seat& seat = seats_[number];
    add_activity(number, next_turn_, cycle_ - 1);
    if ((yet_to_issue_ & bit(number)) != 0) return;
    count_log(number, revolutions_before(next_turn_, number), seat.gap);
    profile::CallStack& stack = profiler_.stacks_[seat.tasklet];
    stack.skip_to(seat.site - 1 - stack.offsets().counter);
    attribution_.remember({.thread = seat.tasklet,
                           .site = seat.site - 1,
                           .uses_dma = why == Change::Kind::began_dma,
                           .awaits_result = why == Change::Kind::awaits_result});
  }

  // Counts a seat's instructions before the revolution `until`. The gap before each is due to the one before
  // it, but `count_lines` charges an instruction its own. So one gap moves from the last instruction counted
  // to the one before the first.
  void count_log(std::uint32_t number, std::uint32_t until, std::uint64_t gap) {
    Seat& seat = seats_[number];
    if (gap == 0) {
      count_lines<false>(number, until, 0);
    } else {
      counts_.sites[seat.site - 1].cycles[profile::pipeline] += gap;
      count_lines<true>(number, until, gap);
      counts_.sites[seat.site - 1].cycles[profile::pipeline] -= gap;
    }
    if (seat.spin != profiler_.spins_[number].size()) count_spins(number, until, gap);
  }

  // Counts the log's lines before the revolution `until`, with `gap` cycles for each instruction. It takes
  // whole lines first, and then as much of the next as has issued.
  template <bool has_gap>
  void count_lines(std::uint32_t number, std::uint32_t until, std::uint64_t gap) {
    profile::RangeCounts::Adder ranges = counts_.ranges.adder();
    const auto count = [&](std::uint32_t first, std::uint32_t end, std::uint64_t laps) {
      ranges.add(first, end, laps);
      if (has_gap) ranges.add_gaps(first, end, laps * gap);
    };
    Seat& seat = seats_[number];
    profile::CallStack& stack = profiler_.stacks_[seat.tasklet];
    const profile::Flow* const flows = counts_.tree->flows();
    const Word code_base = profiler_.code_base_;
    // An address less this is its counter on the present call path.
    Word base = code_base - stack.offsets().counter;
    const jit::TakenJump* const entries = profiler_.counters_->jump_logs[number].data();
    const jit::TakenJump* jump = entries + seat.entry;
    std::uint32_t site = seat.site;
    Turn start = seat.line_start;
    const Turn limit = start_of(until);
    const auto stays = [&] { return stack.stays(jump->from - code_base, jump->to - code_base, flows); };
    // The spins before a call or a return belong to the path that it leaves.
    const bool has_spins = seat.spin != profiler_.spins_[number].size();
    const auto change_path = [&](Turn landing) __attribute__((always_inline)) {
      if (has_spins) count_spins(number, revolution_of(landing), gap);
      stack.jump(jump->from - code_base, jump->to - code_base, flows, counts_);
      base = code_base - stack.offsets().counter;
      ranges = counts_.ranges.adder();
    };
    // One entry can stand for all laps of a loop (jit::TakenJump). The first may have begun at another site.
    const auto count_laps = [&] {
      const std::uint32_t laps = profile::laps_between(*jump, start, limit);
      if (laps == 0) return;
      count(site, jump->from + 1 - base, 1);
      for (std::uint32_t lap = 0; lap < laps && !stays(); ++lap) change_path(start);
      site = jump->to - base;
      count(site, jump->from + 1 - base, laps - 1);
      start += laps * jump->lap_time();
    };
    for (; jit::time_of(jump->clock) < limit; ++jump) {
      if (jump->stands_for_laps()) {
        count_laps();
        continue;
      }
      count(site, jump->from + 1 - base, 1);
      if (!stays()) {
        if (!profile::ends_empty_line(jump)) change_path(jit::time_of(jump->clock));
        site = jump->to - base;
      } else if (std::exchange(site, jump->to - base) == jump->to - base) {
        // A line that jumps back to its own start is a loop, whose equal entries are counted together.
        const std::uint32_t repeats = profile::repeats_of(jump, limit);
        count(site, jump->from + 1 - base, repeats);
        jump += repeats;
      }
      start = jit::time_of(jump->clock);
    }
    if (jump->stands_for_laps()) count_laps();
    // The line that is left has issued one instruction in each revolution, up to its end or to `until`.
    if (std::exchange(seat.line_start, start) != start) seat.revolution = revolution_of(start);
    const std::uint32_t length = std::min(jump->from + 1 - base - site, until - seat.revolution);
    count(site, site + length, 1);
    seat.entry = jump - entries;
    seat.site = site + length;
    seat.revolution += length;
  }

  // Counts the issues of a seat's spins before the revolution `until`. The last spin may be left part done.
  [[gnu::noinline]] void count_spins(std::uint32_t number, std::uint32_t until, std::uint64_t gap) {
    std::vector<Spin>& spins = profiler_.spins_[number];
    const std::uint32_t tasklet = seats_[number].tasklet;
    for (std::uint32_t& next = seats_[number].spin; next != spins.size() && spins[next].begin <= until;
         ++next) {
      Spin& spin = spins[next];
      const std::uint32_t issues = std::min(spin.end, until) - spin.begin;
      // The log has counted its one issue as `issuing`, which is wrong for a repeat.
      const std::uint32_t miscounted = std::exchange(spin.is_repeat, false) ? 1 : 0;
      profile::SiteCounts& site = counts_.sites[spin.site + profiler_.stacks_[tasklet].offsets().counter];
      site.executions += issues;
      site.cycles[profile::spinning] += issues + miscounted;
      site.cycles[profile::issuing] -= miscounted;
      site.cycles[profile::pipeline] += issues * gap;
      profiler_.account_.spins[tasklet] += issues + miscounted;
      spin.begin += issues;
      if (spin.begin != spin.end) return;
    }
  }

  // Adds the seat's turns before `until` to its tasklet's activity. They must all lie in the same interval of
  // profile::Activity as `cycle`.
  void add_activity(std::uint32_t number, Turn until, Cycle cycle) {
    Seat& seat = seats_[number];
    const std::uint32_t end = revolutions_before(until, number);
    if (end <= seat.active_from) return;
    activity_.add(seat.tasklet, cycle, end - seat.active_from);
    busy_ += end - std::exchange(seat.active_from, end);
  }

  // Goes through the turns up to `next_turn`, which comes in this cycle, while the seating stays as it is.
  void advance_to(Cycle cycle, Turn next_turn) {
    const Mask occupied = revolver_.occupied();
    if (occupied == 0 && activity_end_ < cycle) activity_end_ = activity_.end_of_interval(cycle);
    // Activity is added for one of its intervals at a time.
    for (; activity_end_ < cycle; activity_end_ = activity_.end_of_interval(activity_end_)) {
      const Turn until = revolver_.turn_at(activity_end_);
      each_bit(occupied, [&](unsigned seat) { add_activity(seat, until, activity_end_ - 1); });
    }
    const bool any_seat_issues = occupied != 0 && first_turn_from(next_turn_, occupied) < next_turn;
    if (any_seat_issues) charge_gaps(next_turn, occupied);
    cycle_ = cycle;
    next_turn_ = next_turn;
  }

  // Settles the gaps of the turns from `next_turn_` up to `end`, in which at least one instruction issues.
  void charge_gaps(Turn end, Mask occupied) {
    // Before a seat's gap changes, its log so far is counted with the old one.
    each_bit(std::exchange(stale_gaps_, 0) & occupied, [&](unsigned seat) {
      // Every revolution has the same gaps. Revolution 1 is the first in which each turn has one before it.
      const Turn turn = turns_per_revolution + seat;
      const auto gap = static_cast<std::uint32_t>(revolver_.cycle_of(turn) -
                                                  revolver_.cycle_of(last_turn_before(turn, occupied)) - 1);
      if (gap == seats_[seat].gap) return;
      if ((yet_to_issue_ & bit(seat)) == 0)
        count_log(seat, revolutions_before(next_turn_, seat), seats_[seat].gap);
      seats_[seat].gap = gap;
    });

    // The gap before the first turn began under an earlier seating, so it may differ from its seat's. The
    // difference is charged here.
    const Turn first = first_turn_from(next_turn_, occupied);
    const Cycle first_gap = revolver_.cycle_of(first) - uncharged_;
    const bool has_issued = (yet_to_issue_ & bit(seat_of(first))) == 0;
    if (const Seat& seat = seats_[seat_of(first)]; has_issued && first_gap != seat.gap) {
      count_log(seat_of(first), revolution_of(first), seat.gap);
      counts_.sites[seat.site - 1].cycles[profile::pipeline] += first_gap - seat.gap;
    }
    each_bit(yet_to_issue_, [&](unsigned seat) {
      if (const Turn turn = first_turn_from(next_turn_, bit(seat)); turn < end)
        charge_first_turn(turn, turn == first ? first_gap : seats_[seat].gap);
    });
    uncharged_ = revolver_.cycle_of(last_turn_before(end, occupied)) + 1;
  }

  // Before its first turn in a seat, a tasklet may have waited for a DMA or for another tasklet. So the
  // attribution decides what this gap is charged to.
  void charge_first_turn(Turn turn, Cycle gap) {
    Seat& seat = seats_[seat_of(turn)];
    yet_to_issue_ &= ~bit(seat_of(turn));
    // The log's next entry leads here from the seat's last tasklet, so it says nothing of this one's calls.
    ++seat.entry;
    seat.site = profiler_.stacks_[seat.tasklet].step(seat.first_site, counts_);
    seat.line_start = turn;
    seat.revolution = revolution_of(turn);
    if (gap == 0 && seat.gap == 0) return;
    const Cycle cycle = revolver_.cycle_of(turn);
    attribution_.skip_to(cycle - gap, 0);
    attribution_.charge_wait({cycle, seat.tasklet, seat.site}, profiler_.sink());
    // This cancels the seat's usual gap, which `count_log` will charge for the same turn.
    counts_.sites[seat.site - 1].cycles[profile::pipeline] -= seat.gap;
  }

  Profiler& profiler_;
  profile::CycleAttribution& attribution_;
  profile::Activity& activity_;
  profile::CodeCounts& counts_;
  // The seating, and the cycle and the turn from which it holds.
  Revolver revolver_;
  Cycle cycle_;
  Turn next_turn_ = 0;
  // The cycle after the last issue.
  Cycle uncharged_;
  // The end of the present interval of `activity_`. Those intervals are unrelated to the engine's.
  Cycle activity_end_;
  // The cycles of the interval in which an instruction issued.
  std::uint64_t busy_ = 0;
  // The seats whose tasklets have not had a turn in them yet.
  Mask yet_to_issue_ = 0;
  // The seats whose gaps may have changed.
  Mask stale_gaps_ = 0;
  std::array<Seat, max_tasklets> seats_;
};

Profiler::Profiler(const Run& run)
    : run_(run),
      counters_(run.options.profile->lease()),
      counts_(counters_->of(run.executable.call_tree())),
      account_(run.options.profile->open_account(run.core, *counts_.tree)),
      code_base_(run.executable.program().code_base),
      end_site_(run.executable.program().code.size()) {
  counters_->jump_logs.resize(max_tasklets);
  clear_record();
}

void Profiler::stepped(std::uint32_t tasklet, Word pc, Cycle cycle) {
  const Operation& op = run_.executable.operation_at(pc);
  profile::Issued issued{.cycle = cycle,
                         .thread = tasklet,
                         .site = site_of(pc),
                         .uses_dma = is_dma(op),
                         .can_spin = can_spin(op),
                         .awaits_result = is_custom(op)};
  const Cycle dma_cycles = issued.uses_dma ? take_dma_cycles(cycle) : 0;
  if (is_in_interval_) {
    steps_.push_back(issued);
    dma_cycles_ += dma_cycles;
  } else {
    count_step(issued);
    account_.dma_engine_cycles += dma_cycles;
  }
}

void Profiler::count_step(profile::Issued step) {
  step.site = stacks_[step.thread].step(step.site, counts_);
  account_.add(step, sink());
}

// How long the DMA engine works on the transfer that has just issued.
Cycle Profiler::take_dma_cycles(Cycle cycle) {
  return run_.dma_free_at - std::max(cycle, std::exchange(dma_free_at_, run_.dma_free_at));
}

void Profiler::begin_interval() {
  is_in_interval_ = true;
  first_seating_ = run_.seating;
  each_bit(run_.seating.occupied, [&](unsigned seat) {
    // A seat's number is also its turn in revolution 0.
    seated(seat, run_.seating.cycle);
    events_[seat].is_repeat = stacks_[run_.seating.occupant[seat]].last_site() == events_[seat].site;
  });
}

bool Profiler::is_full() const {
  std::size_t bytes = changes_.size() * sizeof(Change);
  for (const profile::JumpLog& log : counters_->jump_logs) bytes += log.size() * sizeof(jit::TakenJump);
  return bytes > most_recorded_bytes;
}

void Profiler::commit() {
  IntervalCounter(*this).run();
  for (const profile::Issued& step : steps_) count_step(step);
  account_.dma_engine_cycles += dma_cycles_;
  clear_record();
}

// The engine's own state must have gone back already, since the DMA engine's time is read from it.
void Profiler::roll_back() { clear_record(); }

void Profiler::clear_record() {
  is_in_interval_ = false;
  for (profile::JumpLog& log : counters_->jump_logs) log.reset(code_base_);
  for (std::vector<Spin>& spins : spins_) spins.clear();
  changes_.clear();
  steps_.clear();
  dma_cycles_ = 0;
  dma_free_at_ = run_.dma_free_at;
}

void Profiler::seated(Turn first, Cycle cycle) {
  const std::uint32_t tasklet = run_.seating.occupant[seat_of(first)];
  const std::uint32_t site = site_of(run_.dpu.tasklets[tasklet].pc);
  events_[seat_of(first)] = {site, revolution_of(first)};
  counters_->jump_logs[seat_of(first)].reopen(code_base_ + site, first);
  Change& change = note_change(Change::Kind::seated, first, cycle);
  change.site = site;
  change.tasklet = static_cast<std::uint8_t>(tasklet);
}

void Profiler::vacates(Turn last, const Revolver& revolver) {
  const Cycle cycle = revolver.cycle_of(last);
  close_log(seat_of(last), revolution_of(last) + 1);
  // Only a transfer moves the time at which the DMA engine is free.
  const bool uses_dma = run_.dma_free_at != dma_free_at_;
  if (uses_dma) dma_cycles_ += take_dma_cycles(cycle);
  const bool is_slow =
      !uses_dma && is_custom(run_.executable.operation_at(code_base_ + events_[seat_of(last)].site));
  using enum Change::Kind;
  note_change(uses_dma ? began_dma : is_slow ? awaits_result : stopped, last, cycle + 1);
}

// The fields are written in place, since copying a record that was just built stalls the host.
inline Profiler::Change& Profiler::note_change(Change::Kind kind, Turn turn, Cycle cycle) {
  Change& change = changes_.emplace_back();
  change.cycle = cycle;
  change.turn = turn;
  change.kind = kind;
  return change;
}

// The seat's event has issued in every revolution before this one. Records a Spin if that was more than once,
// or if its one issue went on with an earlier spin.
inline void Profiler::note_spin(std::uint32_t seat, std::uint32_t revolution) {
  const Event& event = events_[seat];
  if (revolution - event.revolution > 1 ||
      (event.is_repeat && can_spin(run_.executable.operation_at(code_base_ + event.site))))
    spins_[seat].push_back({event.site, event.revolution + 1, revolution, event.is_repeat});
}

// Ends the seat's log with the last instruction that issued before this revolution.
void Profiler::close_log(std::uint32_t seat, std::uint32_t revolution) {
  const Event& event = events_[seat];
  profile::JumpLog& log = counters_->jump_logs[seat];
  if (revolution != event.revolution) {
    // The event has issued, and is the last instruction.
    note_spin(seat, revolution);
    log.close(code_base_ + event.site);
  } else if (revolution_of(jit::time_of(log.back().clock)) == revolution) {
    // The event has not issued, and a jump led straight to it.
    log.close_at_landing();
  } else {
    // The event has not issued, and the line ends just before it.
    log.close(code_base_ + event.site - 1);
  }
}

// Brings the log up to date with the event that has issued since the seat's last run, if one has.
void Profiler::before_run(Turn first, Word pc, jit::Environment& environment) {
  Event& event = events_[seat_of(first)];
  profile::JumpLog& log = counters_->jump_logs[seat_of(first)];
  if (const std::uint32_t issues = revolution_of(first) - event.revolution; issues != 0) {
    const std::uint32_t site = site_of(pc);
    note_spin(seat_of(first), revolution_of(first));
    // An event that issued once and fell through is part of the present line. Any other needs an entry.
    if (issues != 1 || site != event.site + 1 || counts_.tree->flows()[event.site].never_falls_through())
      log.jump(code_base_ + event.site, code_base_ + site, first);
    event = {site, revolution_of(first), site == event.site};
  }
  log.lend(environment);
}

void Profiler::after_run(Turn first, const jit::Progress& progress, const jit::Environment& environment) {
  counters_->jump_logs[seat_of(first)].take_back(environment);
  if (const Turn event = jit::time_of(progress.clock); event != first)
    events_[seat_of(first)] = {site_of(progress.address), revolution_of(event)};
}

void Profiler::end_run_ahead(std::uint32_t revolutions, const Revolver& revolver) {
  each_bit(revolver.occupied(), [&](unsigned seat) { close_log(seat, revolutions); });
  note_change(Change::Kind::ended, start_of(revolutions) - 1, run_.seating.cycle);
}

}  // namespace tilevm::dpu
