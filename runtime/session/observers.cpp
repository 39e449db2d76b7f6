#include "tilevm/runtime/session/observers.hpp"

#include <algorithm>
#include <utility>

#include "tilevm/runtime/inspect/profile/profiler.hpp"
#include "tilevm/runtime/inspect/step_filter.hpp"
#include "tilevm/runtime/inspect/timeline.hpp"
#include "tilevm/runtime/inspect/tracer.hpp"

namespace tilevm {

Observers::Observers(const InspectOptions& options, const RunRecord& run,
                     std::function<void(const Diagnostic&)> show_finding)
    : filter_(options.filter) {
  interest = {.descriptions = !options.trace_file.empty(), .origins = !options.timeline_file.empty()};
  if (!options.trace_file.empty()) watchers_.push_back(make_tracer(context_, options));
  if (!options.timeline_file.empty()) watchers_.push_back(make_timeline(context_, options));
  if (!options.profile_file.empty() || !options.report_file.empty())
    profiler_ = std::make_unique<profile::Profiler>(context_, options, run);
  if (options.check)
    findings_ = std::make_unique<check::FindingLog>(context_, options, std::move(show_finding));
}

Observers::~Observers() = default;

profile::Collector* Observers::collector() const { return profiler_ ? &profiler_->collector() : nullptr; }

void Observers::attach(Observer& observer) {
  attached_.push_back(&observer);
  interest.descriptions |= observer.interest.descriptions;
  interest.origins |= observer.interest.origins;
  interest.pauses |= observer.interest.pauses;
}

void Observers::begin(Machine& machine, std::uint64_t earlier_cycles) {
  // The engine may skip the steps outside the filter, unless a user's observer needs them all.
  interest.is_selective = attached_.empty() && !(filter_.cores.empty() && filter_.cycles.empty());
  if (watchers_.empty() && !profiler_ && !findings_) return;
  context_.machine = &machine;
  context_.chip = &machine.chip();
  // A wafer's clock runs on from one launch to the next, so its steps already count from the run's start.
  context_.cycle_offset = traits_of(machine.chip()).has_fabric() ? 0 : earlier_cycles;
  context_.earlier_cycles = earlier_cycles;
  context_.first_cycle = machine.cycle();
  context_.programs.attach(machine);
  // A function that the filter names may be in a program of which no step is shown.
  for (std::uint32_t core = 0; !filter_.functions.empty() && core < machine.core_count(); ++core)
    context_.programs.on(core);
  for (const auto& watcher : watchers_) watcher->begin();
  if (profiler_) profiler_->begin();
  if (findings_) findings_->begin();
}

std::vector<PendingOutput> Observers::end(const LaunchResult& result) {
  std::vector<PendingOutput> outputs;
  for (const auto& watcher : watchers_)
    if (PendingOutput output = watcher->end(result)) outputs.push_back(std::move(output));
  if (profiler_) outputs.push_back(profiler_->end(result.statistics));
  if (findings_) outputs.push_back(findings_->end(result));
  context_.is_out_of_order = false;
  return outputs;
}

void Observers::finish() {
  // The host may exit in the middle of a launch, which then never ends.
  context_.is_out_of_order = false;
  for (const auto& watcher : std::exchange(watchers_, {})) watcher->finish();
  if (profiler_) std::exchange(profiler_, nullptr)->finish();
}

void Observers::before(const Step& step) {
  for (Observer* observer : attached_) observer->before(step);
}

void Observers::instruction(const Step& step) {
  for (const auto& watcher : watchers_)
    watcher->step(step, context_.programs.on(step.core).site_at(step.address));
  for (Observer* observer : attached_) observer->instruction(step);
}

CycleSpan Observers::next_wanted(std::uint32_t core, Cycle from) const {
  return next_allowed(filter_, context_, core, from);
}

bool Observers::wants_more(std::uint32_t core, Cycle cycle) const {
  return std::ranges::any_of(watchers_,
                             [&](const auto& watcher) { return watcher->wants_more(core, cycle); });
}

}  // namespace tilevm
