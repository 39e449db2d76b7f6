#include "tilevm/emulator/wse/engine/selected_pes.hpp"

#include "tilevm/emulator/wse/engine/simulation.hpp"

namespace tilevm::wse {

void SelectedPes::JobSteps::instruction(const Step& step) {
  steps.emplace_back(step, std::vector(step.effects.begin(), step.effects.end()));
}

void SelectedPes::select(Simulation& simulation, Observer& observer, std::vector<std::uint32_t> cores) {
  const Fabric& fabric = simulation.fabric();
  observer_ = &observer;
  results_ = simulation.jobs().data();
  width_ = fabric.layout.width;
  cores_ = std::move(cores);
  is_selected_.assign(fabric.core_count(), false);
  for (const std::uint32_t core : cores_) is_selected_[core] = true;
  jobs_ = std::vector<JobSteps>(simulation.jobs().size());
}

void SelectedPes::begin_run(Simulation& simulation, Observer& observer, RegionObserver* in_region) {
  in_region_ = in_region;
  std::vector<std::uint32_t> cores;
  for (std::uint32_t core = 0; core < simulation.fabric().core_count(); ++core)
    if (observer.next_wanted(core, 0).first != never) cores.push_back(core);
  select(simulation, observer, std::move(cores));
  for (JobSteps& job : jobs_) {
    job.interest = observer.interest;
    job.recorder = {&job, simulation.task_start_effects()};
  }
}

void SelectedPes::follow(Simulation& simulation, Observer& debugger, std::vector<std::uint32_t> cores) {
  select(simulation, debugger, std::move(cores));
  for (JobSteps& job : jobs_) job.recorder = {&debugger, simulation.task_start_effects()};
}

// A span opens early, since the start of a task or a launch is shown with its first instruction.
CycleSpan SelectedPes::next_span(Simulation& simulation) {
  const Cycle now = simulation.now();
  if (cores_.empty()) return {never, never};
  CycleSpan span = observer_->next_wanted(cores_.front(), now);
  const Chip& chip = simulation.fabric().chip;
  const Cycle lead = chip.launch_cycles(width_) + chip.scalar.task_start + longest_round;
  if (span.first != never) span.first -= std::min(lead, span.first - now);
  // An open span is extended for as long as the observer waits for a step to end.
  const auto wants_more = [&](std::uint32_t core) { return observer_->wants_more(core, now); };
  if (span.first != now && is_open_ && std::ranges::any_of(cores_, wants_more))
    span = {now, now + longest_round};

  const bool was_open = std::exchange(is_open_, span.first == now);
  if (is_open_ && !was_open)
    for (std::vector<Effect>& effects : simulation.task_start_effects()) effects.clear();
  return span;
}

Observer* SelectedPes::observer_of_next_cycle(Simulation& simulation) {
  return next_span(simulation).first == simulation.now() ? observer_ : nullptr;
}

void SelectedPes::run_fast(Simulation& simulation, Cycle until, Cycle horizon, const EngineOptions& options) {
  if (observer_->debug_hooks() != nullptr)
    return simulation.run_fast(until, horizon, options, cores_.empty() ? nullptr : this);
  while (simulation.now() < until) {
    const Cycle now = simulation.now();
    const CycleSpan span = next_span(simulation);
    if (span.first != now) {
      simulation.run_fast(std::min(until, span.first), std::min(horizon, span.first), options);
    } else {
      simulation.run_fast(std::min({until, span.end, now + cycles_to_keep(cores_.size())}), horizon, options,
                          this);
    }
    const PendingDiagnostic* fault = simulation.first_fault();
    show_steps(fault != nullptr ? fault->cycle + 1 : never);
    if (fault != nullptr && fault->cycle < simulation.now()) return;
  }
}

void SelectedPes::show_steps(Cycle end) {
  std::vector<Step*> steps;
  for (JobSteps& job : jobs_) {
    for (auto& [step, effects] : job.steps) {
      step.effects = effects;
      if (step.cycle < end) steps.push_back(&step);
    }
  }
  std::ranges::stable_sort(steps, {}, [](const Step* step) { return std::pair(step->cycle, step->core); });
  for (const Step* step : steps) observer_->instruction(*step);
  for (JobSteps& job : jobs_) job.steps.clear();
  if (in_region_ != nullptr) in_region_->show_steps();
}

}  // namespace tilevm::wse
