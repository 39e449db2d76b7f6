#pragma once

// Runs a wafer until the host's goal is met, or a fault, a deadlock or a limit ends the run. The goal is
// looked at between epochs, at the same cycles on every engine, so all agree on where a run ends.
//
// On a spread wafer every process goes through this loop, and every turn that it takes rests on something
// that all have agreed on.

#include "tilevm/emulator/wse/host/count_report.hpp"
#include "tilevm/emulator/wse/host/history.hpp"
#include "tilevm/emulator/wse/profile/profiler.hpp"
#include "tilevm/emulator/wse/report/fault_report.hpp"

namespace tilevm::wse {

class RunLoop {
 public:
  RunLoop(Simulation& simulation, History& history)
      : fabric_(simulation.fabric()), simulation_(simulation), history_(history) {}

  RunResult run(const Goal& goal, EngineOptions options);
  // An interrupted run leaves PEs ahead. Taking them back can be slow, so it waits for this call, which the
  // host makes before it looks at the wafer or changes it.
  void settle();

  // While a line is being printed, the cycle in which the PE ended it.
  Cycle cycle() const { return printing_at_.value_or(simulation_.now()); }
  bool is_running() const { return is_running_; }
  bool ended_quiet() const { return ended_quiet_; }
  Diagnostic deadlock_report(const Goal& goal);

 private:
  // What the host's options ask of a run.
  struct Request {
    Engine engine = Engine::fast;
    std::uint64_t max_cycles = 0;
    bool counts = false;
    bool checks = false;
    bool profiles = false;
    bool observes = false;
    Cycle activity_offset = 0;
  };

  Request agree_on_request(const EngineOptions& options) const;
  void attach_observers(const Request& request, EngineOptions& options);
  void call_host(const std::function<void()>& callback);
  bool is_interrupted(const Goal& goal);
  void run_to_end(const Goal& goal, const EngineOptions& options, RunResult& result);
  // An epoch is the stretch of cycles between two looks at the goal, and this one ends at `until`. PEs may
  // run ahead of it, but not into the cycle `horizon`.
  void run_epoch(Cycle until, Cycle horizon, const EngineOptions& options, RunResult& result);
  void step(Cycle until, Observer* observer, bool skips_idle_ticks);
  void run_debugged_epoch(Cycle until, Cycle horizon, const EngineOptions& options, RunResult& result);
  void ask_for_breakpoints(DebugHooks& debugger);
  void repeat_until_fault(Cycle delivered, Cycle fault, const EngineOptions& options, RunResult& result);
  void finish_epoch(const EngineOptions& options, RunResult& result);
  std::vector<PendingDiagnostic> collect(std::vector<PendingDiagnostic> JobResults::* list, Cycle end);
  void deliver_messages(Cycle end, const EngineOptions& options, RunResult& result);
  void report(const PendingDiagnostic& fault, RunResult& result);

  Fabric& fabric_;
  Simulation& simulation_;
  History& history_;
  bool is_running_ = false;
  bool ended_quiet_ = false;
  // Whether the debugger has been asked for its breakpoints since it could last change them.
  bool knows_breakpoints_ = false;
  // Whether some program may hold breakpoints, which the end of the run removes.
  bool has_breakpoints_ = false;
  std::optional<Cycle> printing_at_;
  // The wafer stands at the end of this fault's cycle for good.
  std::optional<PendingDiagnostic> fault_;
  Diagnostics warnings_given_;
  // What a callback of the host's has thrown during this run of a spread wafer.
  std::exception_ptr host_failure_;
  FaultReporter reporter_{fabric_};
  SelectedPes selected_;
  // Present during an observed run of a spread wafer.
  std::optional<RegionObserver> region_observer_;
  CountReport count_report_;
  // Made for the first run that is profiled.
  std::optional<Profiler> profiler_;
};

}  // namespace tilevm::wse
