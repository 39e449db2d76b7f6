#include "tilevm/emulator/wse/engine/simulation.hpp"

#include "tilevm/emulator/float_mode.hpp"
#include "tilevm/emulator/wse/engine/cycle.hpp"
#include "tilevm/emulator/wse/report/fault_report.hpp"

namespace tilevm::wse {

Simulation::Simulation(Fabric& fabric, std::uint32_t memo_period)
    : fabric_(fabric),
      results_(TickScheduler::job_count(fabric)),
      boundaries_(boundaries_of(fabric)),
      memo_budget_(fabric, memo_period) {
  run_setups();
  agree_on_progress();
  if (first_fault_) throw Error(FaultReporter(fabric_).describe(*first_fault_, Severity::error));
}

void Simulation::run_setups() {
  const DefaultFloatMode float_mode;
  std::vector<const Symbol*> setups;
  for (const Code& code : fabric_.codes) setups.push_back(code.program->find_symbol(setup_symbol));
  JobResults& results = results_.front();
  fabric_.for_each_pe([&](Pe& pe) {
    if (pe.code == nullptr || setups[pe.code->number] == nullptr || !results.faults.empty()) return;
    Tick tick{fabric_, pe, results};
    run_setup(tick, static_cast<std::uint16_t>(setups[pe.code->number]->address));
  });
  static_cast<Counters&>(results) = {};
}

bool Simulation::is_quiet() {
  if (memo_scheduler_) return fabric_.regions.all(memo_scheduler_->is_empty());
  const auto is_asleep = [](const Pe& pe) { return pe.wake == never; };
  return fabric_.regions.all(scheduler_ ? scheduler_->is_empty()
                                        : std::ranges::all_of(fabric_.pes(), is_asleep));
}

Counters Simulation::counters() const {
  return fabric_.regions.combine(own_counters(), [](Counters& sum, const Counters& next) { sum.add(next); });
}

Counters Simulation::own_counters() const {
  Counters sum;
  for (const JobResults& results : results_) sum.add(results);
  return sum;
}

std::vector<std::uint64_t> Simulation::executions(const Code& code) const {
  std::vector<std::uint64_t> sums(code.size);
  for (const JobResults& results : results_)
    if (code.number < results.tallies.size() && results.tallies[code.number])
      std::ranges::transform(sums, results.tallies[code.number]->totals(), sums.begin(), std::plus());
  return sums;
}

std::span<std::vector<Effect>> Simulation::task_start_effects() {
  task_start_effects_.resize(fabric_.core_count());
  return task_start_effects_;
}

void Simulation::wake(Pe& pe) {
  pe.may_have_task = true;
  if (scheduler_)
    scheduler_->wake(pe, now_);
  else
    pe.wake = std::min(pe.wake, now_);
}

void Simulation::rest_at(Cycle cycle) {
  unpack_pes();
  now_ = frontier_ = cycle;
}

// A transition knows nothing of observers, profiles and checks.
bool Simulation::may_memoise(const EngineOptions& options, const SelectedPes* selected) const {
  return options.observer == nullptr && selected == nullptr && profiler_ == nullptr && !fabric_.is_checked &&
         !fabric_.tracks_origins;
}

void Simulation::pack_pes(Cycle now, const EngineOptions& options) {
  memo_budget_.begin();
  if (!fabric_.regions.all(MemoScheduler::can_pack(fabric_))) return memo_budget_.end();
  scheduler_.reset();
  if (!memo_) memo_.emplace();
  memo_scheduler_.emplace(fabric_, *memo_, results_, boundaries_, memo_budget_, options, now,
                          counters().active_until);
}

void Simulation::unpack_pes() {
  if (!memo_scheduler_) return;
  memo_scheduler_->unpack();
  const bool is_memo_full = memo_scheduler_->is_memo_full();
  memo_scheduler_.reset();
  if (is_memo_full) memo_.reset();
  memo_budget_.end();
}

// This and the next return the cycle that they have reached, and then leave the rest to each other.
Cycle Simulation::run_ordinary_ticks(Cycle until, Cycle horizon, const EngineOptions& options,
                                     SelectedPes* selected) {
  if (!scheduler_) scheduler_.emplace(fabric_, results_, boundaries_);
  // While all PEs are far ahead, most epochs have no tick, and setting the float mode would be most of their
  // time.
  if (selected == nullptr && !fabric_.regions.is_spread() && scheduler_->earliest() >= until) return until;
  const DefaultFloatMode float_mode;
  std::uint64_t unlimited = UINT64_MAX;
  const Cycle reached =
      scheduler_->run(until, horizon, options, selected, profiler_,
                      may_memoise(options, selected) ? memo_budget_.ticks_to_wait() : unlimited);
  if (reached < until) pack_pes(std::max(reached, now_), options);
  return reached;
}

Cycle Simulation::run_memoised_ticks(Cycle until, Cycle horizon, const EngineOptions& options) {
  Cycle stopped_at = never;
  try {
    stopped_at = memo_scheduler_->run(until, horizon, options);
  } catch (...) {
    // PEs cannot be unpacked in the middle of a cycle.
    memo_scheduler_.reset();
    throw;
  }
  if (stopped_at != never) unpack_pes();
  return std::min(stopped_at, until);
}

void Simulation::run_fast(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected) {
  if (until == now_) return;
  if (!may_memoise(options, selected)) unpack_pes();
  for (JobResults& results : results_) results.recent_runners = {};
  for (Cycle reached = now_; reached < until;)
    reached = memo_scheduler_ ? run_memoised_ticks(until, horizon, options)
                              : run_ordinary_ticks(until, horizon, options, selected);
  now_ = until;
  for (const JobResults& results : results_)
    frontier_ = std::max(frontier_, std::min(horizon, std::max(results.active_until, results.ahead_until)));
  agree_on_progress();
}

// The stepper keeps wake times only to tell when the wafer has gone quiet.
void Simulation::step(Cycle until, Observer* observer, bool skips_idle_ticks) {
  const DefaultFloatMode float_mode;
  unpack_pes();
  scheduler_.reset();
  StepRecorder own_recorder{observer};
  if (observer != nullptr) own_recorder.task_start_effects = task_start_effects();
  StepRecorder* recorder = observer != nullptr ? &own_recorder : nullptr;
  for (Cycle cycle = now_; cycle < until && !is_quiet(); ++cycle) {
    step_region(cycle, recorder, skips_idle_ticks);
    if (fabric_.regions.any(!results_.front().faults.empty())) until = cycle + 1;
  }
  now_ = until;
  agree_on_progress();
}

// The order of a cycle's ticks decides which PEs are left due. So a region waits for the one to its north,
// and all the ticks run in the order of their cores, as they do in one process.
void Simulation::step_region(Cycle cycle, StepRecorder* recorder, bool skips_idle_ticks) {
  JobResults& results = results_.front();
  const auto wake = [](Pe& pe, Cycle due) { pe.wake = std::min(pe.wake, due); };
  const auto receive_from = [&](Side side) {
    for (Boundary& boundary : boundaries_)
      if (boundary.side() == static_cast<unsigned>(side)) boundary.receive(cycle, results.arena, wake);
  };
  receive_from(Side::north);
  fabric_.for_each_pe([&](Pe& pe) {
    if (skips_idle_ticks && pe.wake > cycle) return;
    Tick tick{.fabric = fabric_,
              .pe = pe,
              .results = results,
              .now = cycle,
              .profiler = profiler_,
              .recorder = recorder};
    const std::uint32_t was_busy = pe.router.busy;
    run_cycle(tick);
    pe.wake = tick.next;
    wake_neighbours(tick, [&](unsigned side, Cycle due) { wake(fabric_.neighbour(pe, side), due); });
    for (Boundary& boundary : boundaries_)
      if (boundary.row() == pe.y) boundary.note_tick(pe, was_busy, cycle);
  });
  for (Boundary& boundary : boundaries_) boundary.send(cycle, cycle + 1);
  receive_from(Side::south);
}

// Finds the whole wafer's frontier and first fault.
void Simulation::agree_on_progress() {
  const auto consider = [&](const PendingDiagnostic& fault) {
    if (!first_fault_ || fault.precedes(*first_fault_)) first_fault_ = fault;
  };
  for (const JobResults& results : results_) std::ranges::for_each(results.faults, consider);
  if (!fabric_.regions.is_spread()) return;

  std::tie(frontier_, first_fault_) =
      fabric_.regions.combine(std::pair(frontier_, first_fault_), [](auto& whole, const auto& next) {
        whole.first = std::max(whole.first, next.first);
        if (next.second && (!whole.second || next.second->precedes(*whole.second)))
          whole.second = next.second;
      });
}

std::vector<PendingDiagnostic> Simulation::take(std::vector<PendingDiagnostic> JobResults::* list,
                                                Cycle end) {
  std::vector<PendingDiagnostic> taken;
  for (JobResults& results : results_) {
    std::vector<PendingDiagnostic>& own = results.*list;
    if (own.empty()) continue;
    const auto due = std::ranges::stable_partition(own, [&](const auto& one) { return one.cycle >= end; });
    std::ranges::move(due, std::back_inserter(taken));
    own.erase(due.begin(), due.end());
  }
  if (taken.size() > 1) std::ranges::stable_sort(taken, &PendingDiagnostic::precedes);
  return taken;
}

std::uint64_t Simulation::state_size() const {
  std::uint64_t size = fabric_.state_size();
  for (const JobResults& results : results_) size += results.arena.size();
  return size;
}

void Simulation::save(Spool& spool) {
  unpack_pes();
  spool.append_value(now_);
  spool.append_value(own_counters());
  spool.append_value(fabric_.is_counted);
  if (fabric_.is_counted)
    for (const Code& code : fabric_.codes)
      for (const std::uint64_t times : executions(code)) spool.append_value(times);
  for (const JobResults& results : results_) results.arena.save(spool);
  fabric_.save(spool);
}

void Simulation::forget_progress() {
  if (memo_scheduler_) memo_budget_.end();
  memo_scheduler_.reset();
  scheduler_.reset();
  first_fault_.reset();
  for (std::vector<Effect>& effects : task_start_effects_) effects.clear();
  for (JobResults& results : results_) {
    Arena arena = std::move(results.arena);
    results = {};
    results.arena = std::move(arena);
  }
}

void Simulation::restore(Spool::Reader& reader) {
  forget_progress();
  now_ = frontier_ = reader.read<Cycle>();
  static_cast<Counters&>(results_.front()) = reader.read<Counters>();
  if (reader.read<bool>())
    for (const Code& code : fabric_.codes)
      for (std::uint32_t index = 0; index < code.size; ++index)
        results_.front().tally_of(code)[index] = reader.read<std::uint64_t>();
  for (JobResults& results : results_) results.arena.restore(reader);
  fabric_.restore(reader);
}

void Simulation::reload() {
  forget_progress();
  now_ = frontier_ = 0;
  for (JobResults& results : results_) results.arena = {};
  fabric_.reload();
  run_setups();
}

}  // namespace tilevm::wse
