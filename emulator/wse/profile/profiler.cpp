#include "tilevm/emulator/wse/profile/profiler.hpp"

namespace tilevm::wse {
namespace {

// How many taken jumps one run of the JIT may log, and how many segments a PE may leave uncounted.
constexpr std::size_t jump_log_size = 512;

}  // namespace

Profiler::Profiler(const Fabric& fabric, std::span<const JobResults> jobs)
    : fabric_(fabric),
      results_(jobs.data()),
      costs_(fabric.codes.begin(), fabric.codes.end()),
      states_(fabric.pes().size()),
      buffers_(fabric.pes().size()),
      jobs_(jobs.size()) {
  for (const Code& code : fabric.codes) trees_.emplace_back(*code.program, profile::core_flow_of);
}

void Profiler::begin(Cycle activity_offset, Cycle now) {
  // A callback may have thrown out of the last run.
  if (std::exchange(is_open_, true)) restore();
  first_cycle_ = now;
  for (PeState& state : states_) {
    state.account.begin(now);
    state.transferring = 0;
    state.colours = {};
    state.hops = {};
  }
  for (Job& job : jobs_) {
    static_cast<JobCounts&>(job) = {};
    job.activity.set_offset(activity_offset);
  }
  save(now);
}

void Profiler::save(Cycle now) {
  for (std::uint32_t core = 0; core < states_.size(); ++core) count_segments_before(jobs_.front(), core, now);
  saved_at_ = now;
  saved_states_ = states_;
  saved_jobs_.assign(jobs_.begin(), jobs_.end());
}

void Profiler::restore() {
  states_ = saved_states_;
  for (std::size_t job = 0; job < jobs_.size(); ++job) static_cast<JobCounts&>(jobs_[job]) = saved_jobs_[job];
  std::ranges::fill(buffers_, PeBuffers());
  period_ = 0;
}

void Profiler::end(const Statistics& statistics, profile::Collector* collector) {
  Job& job = jobs_.front();
  const Cycle end = first_cycle_ + statistics.cycles;
  for (std::uint32_t core = 0; core < states_.size(); ++core) {
    const Code* code = fabric_.pes()[core].code;
    count_segments_before(job, core, end);
    // The run's cycles leave out a stretch in which the wafer began no instruction.
    if (code != nullptr && statistics.instructions != 0)
      states_[core].account.end(end, {counts_of(job, *code).sites.data(), job.activity});
  }
  is_open_ = false;
  RegionProfile profile = take_profile(statistics.instructions != 0 ? statistics.cycles : 0);
  fabric_.regions.collect_at_host([&](Packer& message) { profile.put(message); },
                                  [&](Unpacker& message) { profile.add(message, trees_); });
  if (collector != nullptr) profile.move_to(*collector);
}

RegionProfile Profiler::take_profile(Cycle cycles) {
  RegionProfile profile{.codes = std::vector<profile::CodeCounts>(costs_.size())};
  for (const Pe& pe : fabric_.pes()) {
    const PeState& state = states_[core_of(pe)];
    profile::CoreCounts& counts = profile.cores.emplace_back();
    if (pe.code != nullptr)
      counts = {.busy = state.account.busy(),
                .running = cycles - std::min(state.account.waited(), cycles),
                .transferring = state.transferring};
    const std::uint32_t core = fabric_.core_of(pe);
    for (unsigned side = 0; side < link_count; ++side)
      if (state.hops[side] != 0)
        profile.links.push_back(
            {core, fabric_.neighbour_of(core, side), state.hops[side], state.colours[side]});
  }
  for (Job& job : jobs_) {
    for (std::size_t number = 0; number < job.codes.size(); ++number) {
      profile::CodeCounts& code = job.codes[number];
      if (code.sites.empty()) continue;
      costs_[number].add_ranges(code);
      if (profile::CodeCounts& sum = profile.codes[number]; sum.tree == nullptr)
        sum = std::move(code);
      else
        sum.add_sites(code);
    }
    profile.activity.add(std::move(job.activity));
  }
  return profile;
}

inline profile::CodeCounts& Profiler::counts_of(Job& job, const Code& code) {
  if (job.codes.empty()) [[unlikely]]
    job.codes.resize(costs_.size());
  profile::CodeCounts& counts = job.codes[code.number];
  if (counts.tree == nullptr) [[unlikely]]
    counts.tree = &trees_[code.number];
  // Another job may have found the path on which this PE stands.
  counts.fit();
  return counts;
}

inline SegmentCounter Profiler::segment_counter(Job& job, std::uint32_t core) {
  const Code& code = *fabric_.pes()[core].code;
  PeState& state = states_[core];
  return {state.account, state.took_wavelet, costs_[code.number], counts_of(job, code), job.activity};
}

inline void Profiler::count_segments_before(Job& job, std::uint32_t core, Cycle until) {
  if (!std::exchange(states_[core].has_segments, false)) return;
  PeBuffers& buffers = buffers_[core];
  SegmentCounter counter = segment_counter(job, core);
  for (; buffers.next_segment < buffers.ahead.size(); ++buffers.next_segment) {
    if (counter.count(buffers.ahead[buffers.next_segment], until)) continue;
    states_[core].has_segments = true;
    return;
  }
  buffers.ahead.clear();
  buffers.next_segment = 0;
}

// Takes the PE's call stack through an instruction that has just run, and returns that one's counter.
inline std::uint32_t Profiler::follow_instruction(Tick& tick, std::uint16_t address) {
  const Pe& pe = tick.pe;
  PeState& state = states_[core_of(pe)];
  const std::uint32_t counter = state.stack.step(address - pe.code->base, counts_of(job_of(tick), *pe.code));
  for (const Stream* stream : pe.streams) {
    if (stream->address != address || stream->started_at < tick.now) continue;
    state.stream_addresses[stream->thread] = address;
    state.stream_counters[stream->thread] = counter;
  }
  const Operation& op = pe.code->at(address)->operation;
  if (op.opcode == opcode_of<core::JumpIndirect> &&
      static_cast<std::uint16_t>(pe.registers[op.a] + op.target) == end_of_task)
    state.stack.end();
  return counter;
}

// A stream has no callers if it began during start-up, or if a later one has taken its microthread.
inline std::uint32_t Profiler::counter_of(Tick& tick, const Stream& stream) {
  const PeState& state = states_[core_of(tick.pe)];
  const std::uint32_t counter = state.stream_counters[stream.thread];
  if (counter != 0 && state.stream_addresses[stream.thread] == stream.address) [[likely]]
    return counter;
  const std::uint32_t site = stream.address - tick.pe.code->base;
  return site + trees_[tick.pe.code->number].start_at(site).offsets.counter;
}

void Profiler::executed(Tick& tick, std::uint16_t address, bool is_early) {
  const Pe& pe = tick.pe;
  const std::uint32_t core = core_of(pe);
  const std::uint32_t site = address - pe.code->base;
  const std::uint32_t counter = follow_instruction(tick, address);
  const auto latency = static_cast<std::uint32_t>(pe.ready_at - tick.now);
  if (is_early && !pe.streams.empty()) {
    buffers_[core].ahead.push_back(
        {.start = tick.now, .first = site, .last = site, .period = latency, .offset = counter - site});
    states_[core].has_segments = true;
    return;
  }
  Job& job = job_of(tick);
  count_segments_before(job, core, tick.now + 1);
  segment_counter(job, core).count_one(counter, tick.now, latency, tick.vector_work());
}

void Profiler::stalled(Tick& tick) {
  count_segments_before(job_of(tick), core_of(tick.pe), tick.now + 1);
  states_[core_of(tick.pe)].took_wavelet = false;
}

void Profiler::took_wavelet_for_task(Tick& tick) {
  count_segments_before(job_of(tick), core_of(tick.pe), tick.now + 1);
  states_[core_of(tick.pe)].took_wavelet = true;
}

// Within a cycle, streams come before the main thread.
[[gnu::always_inline]] inline void Profiler::add_step(Job& job, std::uint32_t core,
                                                      const profile::Issued& step) {
  count_segments_before(job, core, step.cycle);
  PeState& state = states_[core];
  if (step.uses_fabric && step.cycle >= state.account.uncharged()) ++state.transferring;
  state.account.add(step, {counts_of(job, *fabric_.pes()[core].code).sites.data(), job.activity});
}

void Profiler::stream_moved(Tick& tick, const Stream& stream, bool uses_fabric) {
  const std::uint32_t counter = counter_of(tick, stream);
  add_step(job_of(tick), core_of(tick.pe),
           {.cycle = tick.now, .thread = stream.thread, .site = counter, .uses_fabric = uses_fabric});
  if (PeBuffers* buffers = watched_buffers(tick))
    buffers->steps.push_back({counter, static_cast<std::uint16_t>(tick.now - period_begin_), stream.thread});
}

void Profiler::wavelet_left(Tick& tick, unsigned colour, Sides sides) {
  PeState& state = states_[core_of(tick.pe)];
  PeBuffers* buffers = watched_buffers(tick);
  each_bit(static_cast<Sides>(sides & ~ramp_bit), [&](unsigned side) {
    ++state.hops[side];
    state.colours[side] |= 1U << colour;
    if (buffers != nullptr) ++buffers->hops[side];
  });
}

// Runs of the JIT.

bool Profiler::may_run_ahead(const Pe& pe) const {
  return !states_[core_of(pe)].has_segments || buffers_[core_of(pe)].ahead.size() < jump_log_size;
}

void Profiler::before_run(Tick& tick, jit::Environment& environment) {
  Job& job = job_of(tick);
  job.jump_log.resize(jump_log_size);
  job.vector_costs.clear();
  environment.log = job.jump_log.data();
  environment.log_end = environment.log + jump_log_size;
}

void Profiler::vector_operation(Tick& tick, const Operation& op, std::uint32_t cycles) {
  static_assert(offsetof(Slot, operation) == 0);
  const auto site =
      static_cast<std::uint32_t>(reinterpret_cast<const Slot*>(&op) - tick.pe.code->slots.data());
  job_of(tick).vector_costs.push_back({site, cycles});
}

// Cuts a run of the JIT into segments of straight-line code, and counts them now or keeps them for later.
void Profiler::after_run(Tick& tick, jit::Progress to, const jit::Environment& environment) {
  const Pe& pe = tick.pe;
  Job& job = job_of(tick);
  const std::uint32_t core = core_of(pe);
  const std::span<const jit::TakenJump> log(job.jump_log.data(), environment.log);
  const Cycle began_at = pe.ready_at;
  // The log of taken jumps cuts the run into segments. `from` is where the next one begins.
  jit::Progress from{pe.pc - pe.code->base};
  const auto segment_to = [&](std::uint32_t end, jit::Cost clock) {
    const std::uint32_t start = jit::time_of(from.clock);
    return Segment{began_at + start, from.address, end - 1, jit::time_of(clock) - start};
  };
  // A vector operation's time varies, so it ends a segment as a jump does.
  const SegmentCosts& costs = costs_[pe.code->number];
  auto vector = job.vector_costs.begin();
  profile::CallStack& stack = states_[core].stack;
  profile::CodeCounts& counts = counts_of(job, *pe.code);
  const auto each_segment = [&](auto count) {
    // Gives a segment its call path. Each lap of a recursion that looks like a loop needs its own.
    const auto use = [&](Segment segment) __attribute__((always_inline)) {
      for (std::uint32_t laps = segment.laps; laps != 0;
           laps -= segment.laps, segment.start += segment.period) {
        segment.offset = stack.step(segment.first, counts) - segment.first;
        stack.skip_to(segment.last);
        segment.laps = laps == 1 || stack.stays(segment.last, segment.first, counts.tree->flows()) ? laps : 1;
        count(segment);
      }
    };
    const auto use_up_to = [&](std::uint32_t end, jit::Cost clock) {
      for (; vector != job.vector_costs.end() && vector->site >= from.address && vector->site < end;
           ++vector) {
        const jit::Cost finish =
            from.clock + costs.cycles_of(from.address, vector->site + 1) + vector->cycles;
        Segment segment = segment_to(vector->site + 1, finish);
        segment.work = vector->cycles;
        use(segment);
        from = {vector->site + 1, finish};
      }
      if (end != from.address) use(segment_to(end, clock));
    };
    for (auto jump = log.begin(); jump != log.end(); ++jump) {
      Segment segment = segment_to(jump->from + 1, jump->clock);
      if (jump->stands_for_laps()) {
        // A loop of one block is logged once, however long it runs.
        segment.laps = segment.period / jump->lap_time();
        segment.period = jump->lap_time();
        use(segment);
      } else if (jump->to == segment.first && jump->to <= jump->from && job.vector_costs.empty()) {
        // A loop of several blocks has an entry for each lap.
        for (; jump + 1 != log.end() && jump[1].from == jump->from && jump[1].to == jump->to; ++jump)
          ++segment.laps;
        use(segment);
      } else {
        use_up_to(jump->from + 1, jump->clock);
      }
      from = {jump->to, jit::time_of(jump->clock)};
    }
    use_up_to(to.address, to.clock);
  };
  // A stream's steps may fall between these instructions, so they are counted only as the wafer reaches them.
  if (!pe.streams.empty()) {
    states_[core].has_segments = true;
    return each_segment([&](Segment segment) { buffers_[core].ahead.push_back(segment); });
  }

  count_segments_before(job, core, tick.deadline);
  SegmentCounter counter = segment_counter(job, core);
  each_segment([&](Segment segment) { counter.count(segment, tick.deadline); });
}

// Batches.

void Profiler::watch_period(Cycle begin, Cycle period) {
  ++period_number_;
  period_begin_ = begin;
  period_ = period;
  for (Job& job : jobs_) job.watched_cores.clear();
}

// Null outside the watched period.
inline Profiler::PeBuffers* Profiler::watched_buffers(const Tick& tick) {
  if (tick.now - period_begin_ >= period_) return nullptr;
  PeBuffers& buffers = buffers_[core_of(tick.pe)];
  if (std::exchange(buffers.period_number, period_number_) != period_number_) {
    buffers.hops = {};
    buffers.steps.clear();
    job_of(tick).watched_cores.push_back(core_of(tick.pe));
  }
  return &buffers;
}

void Profiler::repeat_period(std::uint64_t times) {
  PeriodSteps step_counts(period_);
  for (const Job& job : jobs_) {
    for (const std::uint32_t core : job.watched_cores) {
      for (unsigned side = 0; side < link_count; ++side)
        states_[core].hops[side] += times * buffers_[core].hops[side];
      if (!buffers_[core].steps.empty()) repeat_steps(core, times, step_counts);
    }
  }
  for (std::uint32_t offset = 0; offset < period_; ++offset)
    for (std::uint32_t thread = 0; thread < thread_count; ++thread)
      if (const std::uint32_t pes = step_counts[offset][thread]; pes != 0)
        jobs_.front().activity.add_repeated(thread, period_begin_ + period_ + offset, period_, times, pes);
}

// Charges one PE's stream steps for `times` more periods. Every step of a batch sends or receives. Periods
// are charged one by one until the main thread has nothing left to count, and from then on all alike.
void Profiler::repeat_steps(std::uint32_t core, std::uint64_t times, PeriodSteps& step_counts) {
  Job& job = jobs_.front();
  const std::vector<StreamStep>& steps = buffers_[core].steps;
  profile::CycleAttribution& account = states_[core].account;
  const auto is_still = [&](Cycle begin) {
    return !states_[core].has_segments && account.uncharged() == begin - period_ + steps.back().offset + 1 &&
           !account.is_under_way(account.uncharged());
  };
  Cycle begin = period_begin_ + period_;
  for (; times != 0 && !is_still(begin); --times, begin += period_)
    for (const auto [counter, offset, thread] : steps)
      add_step(job, core, {.cycle = begin + offset, .thread = thread, .site = counter, .uses_fabric = true});
  if (times == 0) return;

  profile::CodeCounts& counts = counts_of(job, *fabric_.pes()[core].code);
  Cycle uncharged = account.uncharged();
  std::uint64_t busy = 0;
  std::uint64_t waited = 0;
  for (const auto [counter, offset, thread] : steps) {
    profile::SiteCounts& site = counts.sites[counter];
    site.executions += times;
    if (begin == period_begin_ + period_)
      ++step_counts[offset][thread];
    else
      job.activity.add_repeated(thread, begin + offset, period_, times);
    if (begin + offset < uncharged) continue;
    site.cycles[profile::issuing] += times;
    site.cycles[profile::fabric] += times * (begin + offset - uncharged);
    waited += times * (begin + offset - uncharged);
    uncharged = begin + offset + 1;
    busy += times;
  }
  account.skip_to(uncharged + (times - 1) * period_, busy, waited);
  states_[core].transferring += busy;
  account.remember({account.uncharged() - 1, steps.back().thread, steps.back().counter});
}

}  // namespace tilevm::wse
