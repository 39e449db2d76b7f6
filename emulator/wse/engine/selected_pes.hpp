#pragma once

// Shows a selective observer (Interest::is_selective) its PEs and cycles while the fast engine runs the
// wafer. Within a selected span the selected PEs neither run ahead nor are batched, while the others still
// may. Ticks do not come in the order of their cycles, so steps are kept and then sorted.

#include "tilevm/emulator/wse/pe/tick.hpp"
#include "tilevm/emulator/wse/regions/region_observer.hpp"

namespace tilevm::wse {

class Simulation;

// For how many cycles the steps of so many PEs may be kept before they are shown.
inline Cycle cycles_to_keep(std::size_t pes) { return std::max<Cycle>((1 << 16) / pes, 1); }

class SelectedPes {
 public:
  // Call before each run that has such an observer. On a spread wafer that is `in_region`, which is otherwise
  // null.
  void begin_run(Simulation& simulation, Observer& observer, RegionObserver* in_region);
  // For a debugger instead. It is shown every step of these PEs at once, and so unsorted.
  void follow(Simulation& simulation, Observer& debugger, std::vector<std::uint32_t> cores);

  // Simulation::run_fast, which shows the steps up to the first fault. It may stop early after one.
  void run_fast(Simulation& simulation, Cycle until, Cycle horizon, const EngineOptions& options);
  // The observer if it may want the wafer's next cycle, and otherwise null.
  Observer* observer_of_next_cycle(Simulation& simulation);

  // Whether the observer has selected this PE.
  bool contains(const Pe& pe) const { return is_selected_[pe.y * width_ + pe.x]; }
  // If the tick's PE is selected, gives it a recorder and stops it running ahead.
  void attach(Tick& tick) {
    if (!contains(tick.pe)) return;
    tick.recorder = &jobs_[&tick.results - results_].recorder;
    tick.horizon = 0;
  }

 private:
  // Keeps the steps of one job's ticks.
  struct JobSteps final : Observer {
    void instruction(const Step& step) override;

    StepRecorder recorder;
    std::vector<std::pair<Step, std::vector<Effect>>> steps;
  };

  void select(Simulation& simulation, Observer& observer, std::vector<std::uint32_t> cores);
  CycleSpan next_span(Simulation& simulation);
  void show_steps(Cycle end);

  Observer* observer_ = nullptr;
  RegionObserver* in_region_ = nullptr;
  const JobResults* results_ = nullptr;
  std::uint32_t width_ = 0;
  std::vector<bool> is_selected_;
  std::vector<std::uint32_t> cores_;
  std::vector<JobSteps> jobs_;
  // Whether the wafer's previous cycle lay in a selected span.
  bool is_open_ = false;
};

}  // namespace tilevm::wse
