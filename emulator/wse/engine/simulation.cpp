#include "tilevm/emulator/wse/engine/simulation.hpp"

#include "tilevm/emulator/float_mode.hpp"
#include "tilevm/emulator/wse/engine/cycle.hpp"
#include "tilevm/emulator/wse/report/fault_report.hpp"

namespace tilevm::wse {

Simulation::Simulation(Fabric& fabric) : fabric_(fabric), results_(TickScheduler::job_count(fabric)) {
  run_setups();
}

void Simulation::run_setups() {
  const DefaultFloatMode float_mode;
  std::vector<const Symbol*> setups;
  for (const Code& code : fabric_.codes) setups.push_back(code.program->find_symbol(setup_symbol));
  JobResults& results = results_.front();
  fabric_.for_each_pe([&](Pe& pe) {
    if (pe.code == nullptr || setups[pe.code->number] == nullptr) return;
    Tick tick{fabric_, pe, results};
    run_setup(tick, static_cast<std::uint16_t>(setups[pe.code->number]->address));
    if (tick.halted()) throw Error(FaultReporter().describe(pe, results.faults.front(), Severity::error));
  });
  static_cast<Counters&>(results) = {};
}

bool Simulation::is_quiet() {
  if (scheduler_) return scheduler_->is_empty();
  for (std::uint32_t core = 0; core < fabric_.core_count(); ++core)
    if (fabric_.core(core).wake != never) return false;
  return true;
}

Counters Simulation::counters() const {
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

void Simulation::run_fast(Cycle until, Cycle horizon, const EngineOptions& options, SelectedPes* selected) {
  if (until == now_) return;
  if (!scheduler_) scheduler_.emplace(fabric_, results_);
  // While all PEs are far ahead, most epochs have no tick, and setting the float mode would be most of their
  // time.
  if (selected != nullptr || scheduler_->earliest() < until) {
    const DefaultFloatMode float_mode;
    scheduler_->run(until, horizon, options, selected, profiler_);
  }
  now_ = until;
  for (const JobResults& results : results_)
    frontier_ = std::max(frontier_, std::min(horizon, std::max(results.active_until, results.ahead_until)));
}

// The stepper keeps wake times only to tell when the wafer has gone quiet.
void Simulation::step(Cycle until, Observer* observer, bool skips_idle_ticks) {
  const DefaultFloatMode float_mode;
  scheduler_.reset();
  StepRecorder own_recorder{observer};
  if (observer != nullptr) own_recorder.task_start_effects = task_start_effects();
  StepRecorder* recorder = observer != nullptr ? &own_recorder : nullptr;
  JobResults& results = results_.front();
  for (Cycle cycle = now_; cycle < until && !is_quiet(); ++cycle) {
    fabric_.for_each_pe([&](Pe& pe) {
      if (skips_idle_ticks && pe.wake > cycle) return;
      Tick tick{.fabric = fabric_,
                .pe = pe,
                .results = results,
                .now = cycle,
                .profiler = profiler_,
                .recorder = recorder};
      run_cycle(tick);
      pe.wake = tick.next;
      wake_neighbours(tick, [&](unsigned side, Cycle due) {
        Cycle& wake = fabric_.neighbour(pe, side).wake;
        wake = std::min(wake, due);
      });
    });
    if (!results.faults.empty()) until = cycle + 1;
  }
  now_ = until;
}

const PendingDiagnostic* Simulation::first_fault() const {
  const PendingDiagnostic* first = nullptr;
  for (const JobResults& results : results_)
    for (const PendingDiagnostic& fault : results.faults)
      if (first == nullptr || fault.precedes(*first)) first = &fault;
  return first;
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

void Simulation::save(Spool& spool) const {
  spool.append_value(now_);
  spool.append_value(counters());
  spool.append_value(fabric_.is_counted);
  if (fabric_.is_counted)
    for (const Code& code : fabric_.codes)
      for (const std::uint64_t times : executions(code)) spool.append_value(times);
  for (const JobResults& results : results_) results.arena.save(spool);
  fabric_.save(spool);
}

void Simulation::forget_progress() {
  scheduler_.reset();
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
