#pragma once

// A machine takes one Observer. This module passes its steps on to every tool that follows the run.

#include "tilevm/runtime/inspect/check/finding_log.hpp"
#include "tilevm/runtime/inspect/report.hpp"
#include "tilevm/runtime/inspect/watcher.hpp"

namespace tilevm {

namespace profile {
class Profiler;
}

// The watchers that a run's options ask for, behind one Observer, and the profiler and the log of
// findings, which need no steps.
class Observers final : public Observer {
 public:
  Observers(const InspectOptions& options, const RunRecord& run,
            std::function<void(const Diagnostic&)> show_finding);
  ~Observers() override;

  void attach(Observer& observer);
  void detach(Observer& observer) { std::erase(attached_, &observer); }
  bool wants_steps() const { return !watchers_.empty() || !attached_.empty(); }
  // Null unless the run is profiled.
  profile::Collector* collector() const;
  LaunchContext& context() { return context_; }
  // Null without --check.
  check::FindingLog* findings() const { return findings_.get(); }
  // Whether anything traces, profiles, checks or observes the run.
  bool has_tools() const { return wants_steps() || collector() != nullptr || findings_ != nullptr; }

  void begin(Machine& machine, std::uint64_t earlier_cycles);
  std::vector<PendingOutput> end(const LaunchResult& result);
  void finish();

  void before(const Step& step) override;
  void instruction(const Step& step) override;
  CycleSpan next_wanted(std::uint32_t core, Cycle from) const override;
  bool wants_more(std::uint32_t core, Cycle cycle) const override;

 private:
  LaunchContext context_;
  StepFilter filter_;
  std::unique_ptr<profile::Profiler> profiler_;
  std::vector<std::unique_ptr<Watcher>> watchers_;
  // The observers of the library's user.
  std::vector<Observer*> attached_;
  std::unique_ptr<check::FindingLog> findings_;
};

}  // namespace tilevm
