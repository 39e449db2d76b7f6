#include "tilevm/emulator/wse/host/run_loop.hpp"

#include "tilevm/emulator/debug_hooks.hpp"
#include "tilevm/emulator/selection.hpp"
#include "tilevm/emulator/wse/report/deadlock.hpp"

namespace tilevm::wse {
namespace {

Cycle saturating_sum(Cycle a, Cycle b) { return b > never - a ? never : a + b; }

// Tests whether a goal is met. A part that is met stays so within a run, so each test resumes where the last
// one failed.
class GoalProgress {
 public:
  GoalProgress(const Fabric& fabric, const Goal& goal) : fabric_(fabric), goal_(goal) {}

  bool is_met() { return fabric_.regions.all(is_met_in_region()); }

 private:
  bool is_met_in_region() {
    for (; goal_.unblocked && pe_ < fabric_.pes().size(); ++pe_) {
      const Pe& pe = fabric_.pes()[pe_];
      if (pe.tasks.in_host_call || fabric_.next_call(pe) != nullptr) return false;
    }
    for (; sent_ < goal_.sent.size(); ++sent_)
      if (const Port& port = goal_.sent[sent_]; is_own(port) && backlog(port, &HostLink::incoming) != 0)
        return false;
    for (; received_ < goal_.received.size(); ++received_)
      if (const Port& port = goal_.received[received_];
          is_own(port) && backlog(port, &HostLink::outgoing) < goal_.count)
        return false;
    return true;
  }

  bool is_own(const Port& port) const { return fabric_.regions.own_rows().contains(port.y); }

  std::size_t backlog(const Port& port, std::array<Backlog, side_count> HostLink::* direction) const {
    const HostLink& link = *fabric_.at(port.x, port.y).router.lanes[port.colour]->host;
    return (link.*direction)[static_cast<std::size_t>(port.side)].size();
  }

  const Fabric& fabric_;
  const Goal& goal_;
  std::size_t pe_ = 0;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
};

void add_counts(RunResult& result, const Counters& before, const Counters& after) {
  for (std::uint32_t thread = 0; thread < thread_count; ++thread) {
    const ThreadStatistics& first = before.threads[thread];
    const ThreadStatistics& last = after.threads[thread];
    const ThreadStatistics share{thread, last.instructions - first.instructions, last.issuing - first.issuing,
                                 0, last.waiting - first.waiting};
    result.statistics.instructions += share.instructions;
    if (share != ThreadStatistics{thread}) result.statistics.threads.push_back(share);
  }
  result.hops = after.hops - before.hops;
  // A replay may batch and memoise less than the first run did.
  result.memoised_ticks = after.memoised_ticks - std::min(before.memoised_ticks, after.memoised_ticks);
  result.batched_cycles = after.batched_cycles - std::min(before.batched_cycles, after.batched_cycles);
}

}  // namespace

void RunLoop::settle() {
  if (!is_running_ && simulation_.frontier() > simulation_.now()) history_.rewind(simulation_.now());
}

Diagnostic RunLoop::deadlock_report(const Goal& goal) {
  return explain_deadlock(fabric_, goal, simulation_.now(), reporter_);
}

void RunLoop::report(const PendingDiagnostic& fault, RunResult& result) {
  result.fault = reporter_.describe(fault, Severity::error);
  result.fault_origin = {fault.core, fault.thread, fault.cycle};
}

// The other processes of a spread wafer would wait for ever if an exception left the run. So it is kept, and
// the run ends as if it had been interrupted.
void RunLoop::call_host(const std::function<void()>& callback) {
  if (!fabric_.regions.is_spread()) return callback();
  if (!fabric_.regions.has_host() || host_failure_) return;
  try {
    callback();
  } catch (...) {
    host_failure_ = std::current_exception();
  }
}

bool RunLoop::is_interrupted(const Goal& goal) {
  bool interrupted = false;
  if (goal.interrupted) call_host([&] { interrupted = goal.interrupted(); });
  return fabric_.regions.any(interrupted || host_failure_);
}

// Simulation::take for the whole wafer. Only the host's process gets anything.
std::vector<PendingDiagnostic> RunLoop::collect(std::vector<PendingDiagnostic> JobResults::* list,
                                                Cycle end) {
  std::vector<PendingDiagnostic> all = simulation_.take(list, end);
  if (!fabric_.regions.is_spread()) return all;
  fabric_.regions.collect_at_host(
      [&](Packer& message) { message.put(std::exchange(all, {})); },
      [&](Unpacker& message) { std::ranges::move(message.next<decltype(all)>(), std::back_inserter(all)); });
  std::ranges::stable_sort(all, &PendingDiagnostic::precedes);
  return all;
}

void RunLoop::deliver_messages(Cycle end, const EngineOptions& options, RunResult& result) {
  for (const PendingDiagnostic& line : collect(&JobResults::lines, end)) {
    printing_at_ = line.cycle;
    if (options.print) call_host([&] { options.print(line.text); });
  }
  printing_at_.reset();

  for (const PendingDiagnostic& warning : collect(&JobResults::warnings, end)) {
    if (warning.finding) {
      if (options.findings != nullptr) call_host([&] { options.findings->add(*warning.finding); });
      continue;
    }
    // Every PE may give the same warning, so only a new one is worth its notes.
    const Diagnostic bare{Severity::warning, reporter_.source_of(warning.core, warning.address),
                          warning.text};
    if (!add_new_warnings(warnings_given_, {bare}).empty())
      result.warnings.push_back(reporter_.describe(warning, Severity::warning));
  }
}

// The run cannot end before the horizon, unless a PE faults. The cycle before the horizon, and that of a
// fault, is the stepper's on every engine. So the order within it, and whether it leaves the wafer quiet, are
// the stepper's too.
void RunLoop::run_epoch(Cycle until, Cycle horizon, const EngineOptions& options, RunResult& result) {
  const Cycle begin = simulation_.now();
  const Cycle checkpoint_horizon = history_.begin_epoch();
  const Cycle fast_until = std::min(until, horizon - 1);
  const bool is_selective = options.observer != nullptr && !needs_stepper(options);
  if (options.engine == Engine::step) {
    step(until, options.observer, false);
  } else if (needs_stepper(options)) {
    step(fast_until, options.observer, true);
  } else {
    const Cycle fast_horizon = std::min(horizon - 1, std::max(checkpoint_horizon, until));
    if (is_selective)
      selected_.run_fast(simulation_, fast_until, fast_horizon, options);
    else
      simulation_.run_fast(fast_until, fast_horizon, options);
    // A fault ahead of the wafer's cycle is the first only if no other comes before it.
    const PendingDiagnostic* fault = simulation_.first_fault();
    if (fault != nullptr && fault->cycle >= simulation_.now() && !simulation_.is_quiet())
      return deliver_messages(simulation_.now(), options, result);
    if (fault != nullptr) return repeat_until_fault(begin, fault->cycle, options, result);
  }
  if (simulation_.now() < until && simulation_.first_fault() == nullptr)
    step(until, is_selective ? selected_.observer_of_next_cycle(simulation_) : options.observer, false);
  finish_epoch(options, result);
}

// Simulation::step. The regions' steps are shown every so often, so that few are kept at a time.
void RunLoop::step(Cycle until, Observer* observer, bool skips_idle_ticks) {
  while (region_observer_ && observer != nullptr && simulation_.now() < until && !simulation_.is_quiet()) {
    simulation_.step(std::min(until, simulation_.now() + cycles_to_keep(fabric_.core_count())), observer,
                     skips_idle_ticks);
    region_observer_->show_steps();
    if (simulation_.first_fault() != nullptr) return;
  }
  simulation_.step(until, observer, skips_idle_ticks);
}

// Cuts the epoch into parts for the fast engine, and single cycles that are stepped for the debugger.
void RunLoop::run_debugged_epoch(Cycle until, Cycle horizon, const EngineOptions& options,
                                 RunResult& result) {
  DebugHooks& debugger = *debug_hooks_of(options);
  while (simulation_.now() < until && !fault_) {
    const Cycle now = simulation_.now();
    const Cycle wanted = std::max(debugger.first_stepped_cycle(0, now), simulation_.frontier());
    const Cycle stepped = options.engine == Engine::step ? now : std::min(wanted, horizon - 1);
    if (stepped > now) {
      if (!std::exchange(knows_breakpoints_, true)) ask_for_breakpoints(debugger);
      run_epoch(std::min(until, stepped), stepped + 1, options, result);
    } else if (simulation_.is_quiet()) {
      simulation_.step(until, nullptr, false);
    } else {
      debugger.before_cycle(now);
      simulation_.step(now + 1, &debugger, options.engine != Engine::step && now < horizon - 1);
      finish_epoch(options, result);
      knows_breakpoints_ = false;
      // The time for which the debugger has stood still does not count towards the next checkpoint.
      history_.begin_run(options);
    }
  }
}

void RunLoop::ask_for_breakpoints(DebugHooks& debugger) {
  for (Code& code : fabric_.codes) code.breakpoints = debugger.breakpoints_in(*code.program, 0);
  has_breakpoints_ = true;
  selected_.follow(simulation_, debugger, debugger.followed_cores());
}

// Other PEs have run past the fault, so the wafer goes back to the cycle up to which messages were
// `delivered`, and stops exactly this time.
void RunLoop::repeat_until_fault(Cycle delivered, Cycle fault, const EngineOptions& options,
                                 RunResult& result) {
  history_.rewind(delivered);
  simulation_.run_fast(fault, fault, options);
  simulation_.step(fault + 1, nullptr, false);
  finish_epoch(options, result);
}

void RunLoop::finish_epoch(const EngineOptions& options, RunResult& result) {
  if (const PendingDiagnostic* fault = simulation_.first_fault()) fault_ = *fault;
  deliver_messages(simulation_.now(), options, result);
}

void RunLoop::run_to_end(const Goal& goal, const EngineOptions& options, RunResult& result) {
  const Cycle start = simulation_.now();
  const Cycle limit = saturating_sum(start, options.max_cycles);
  const Cycle earliest_end = saturating_sum(start, goal.duration);
  GoalProgress progress(fabric_, goal);
  // When to stop lingering. It is known once the goal is met.
  std::optional<Cycle> end;
  while (true) {
    const Cycle now = simulation_.now();
    if (!end && now >= earliest_end && progress.is_met()) end = saturating_sum(now, goal.linger);
    ended_quiet_ = !fault_ && simulation_.is_quiet();
    if (fault_) return report(*fault_, result);
    if (ended_quiet_) {
      result.deadlocked = !progress.is_met();
      simulation_.rest_at(
          std::max(result.deadlocked ? start : earliest_end, simulation_.counters().active_until));
      if (result.deadlocked) result.fault = deadlock_report(goal);
      result.stalled = result.deadlocked && has_unfinished_work(fabric_);
      return;
    }
    if (end && *end != never && now >= std::min(*end, limit)) return;
    if (now >= limit) {
      simulation_.unpack_pes();
      return report(limit_reached(fabric_, now, options.max_cycles), result);
    }
    result.interrupted = is_interrupted(goal);
    if (result.interrupted) return;

    const Cycle next_stop = end.value_or(now < earliest_end ? earliest_end : never);
    const Cycle until = std::min({now + simulation_.epoch(), limit, next_stop});
    // No PE may run ahead past the first cycle at which the run could end.
    const Cycle soonest_end = end.value_or(saturating_sum(std::max(until, earliest_end), goal.linger));
    if (debug_hooks_of(options) != nullptr)
      run_debugged_epoch(until, std::min(limit, soonest_end), options, result);
    else
      run_epoch(until, std::min(limit, soonest_end), options, result);
    if (options.progress) call_host([&] { options.progress(0, simulation_.now() - start); });
  }
}

RunLoop::Request RunLoop::agree_on_request(const EngineOptions& options) const {
  return fabric_.regions.value_at_host(
      Request{options.engine, options.max_cycles, options.counts, options.findings != nullptr,
              options.profile != nullptr, options.observer != nullptr,
              options.profile != nullptr ? options.profile->activity_offset() : 0});
}

void RunLoop::attach_observers(const Request& request, EngineOptions& options) {
  if (request.observes && fabric_.regions.is_spread())
    options.observer =
        &region_observer_.emplace(fabric_.regions, fabric_.chip, fabric_.core_count(), options.observer,
                                  [this](const std::function<void()>& call) { call_host(call); });
  // A debugger's copy of the wafer goes back and forth, and leaves checking and counting to the original.
  fabric_.is_checked = (fabric_.is_checked || request.checks) && debug_hooks_of(options) == nullptr;
  fabric_.is_counted = (fabric_.is_counted || request.counts) && debug_hooks_of(options) == nullptr;
  if (options.observer != nullptr && debug_hooks_of(options) == nullptr) {
    fabric_.tracks_origins |= options.observer->interest.origins;
    if (!needs_stepper(options))
      selected_.begin_run(simulation_, *options.observer, region_observer_ ? &*region_observer_ : nullptr);
  }
  if (!request.profiles) return;
  if (!profiler_) profiler_.emplace(fabric_, simulation_.jobs());
  profiler_->begin(request.activity_offset, simulation_.now());
  simulation_.set_profiler(&*profiler_);
}

RunResult RunLoop::run(const Goal& goal, EngineOptions options) {
  const Regions& regions = fabric_.regions;
  const Request request = agree_on_request(options);
  options.engine = request.engine;
  options.max_cycles = request.max_cycles;
  settle();
  // The run must be ended even if a callback throws.
  const auto end_run = [](RunLoop* loop) {
    loop->is_running_ = false;
    loop->simulation_.unpack_pes();
    loop->printing_at_.reset();
    loop->region_observer_.reset();
    if (std::exchange(loop->has_breakpoints_, false))
      for (Code& code : loop->fabric_.codes) code.breakpoints = nullptr;
    loop->knows_breakpoints_ = false;
    loop->simulation_.set_profiler(nullptr);
  };
  const std::unique_ptr<RunLoop, decltype(end_run)> scope(this);
  is_running_ = true;
  history_.begin_run(options);
  attach_observers(request, options);

  RunResult result;
  const Cycle start = simulation_.now();
  const Counters before = simulation_.counters();
  // The start-up functions may have printed or warned.
  deliver_messages(never, options, result);
  run_to_end(goal, options, result);
  simulation_.unpack_pes();
  // A profile cannot wait for `settle`. Nor can a spread wafer, whose next request may reach only one
  // process.
  if ((request.profiles || regions.is_spread()) && simulation_.frontier() > simulation_.now())
    history_.rewind(simulation_.now());
  if (regions.is_spread()) history_.record_runs();
  result.statistics.cycles = simulation_.now() - start;
  add_counts(result, before, simulation_.counters());
  if (fabric_.is_counted) result.counts = count_report_.take(simulation_);
  if (request.profiles) profiler_->end(result.statistics, regions.has_host() ? options.profile : nullptr);
  if (host_failure_) std::rethrow_exception(std::exchange(host_failure_, nullptr));
  return result;
}

}  // namespace tilevm::wse
