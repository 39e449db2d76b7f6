// The fast engine. Letting tasklets run ahead (run_ahead.hpp) is a guess, which a conflict in memory or a
// fault proves wrong. So a launch is run in *intervals*, each from one state of the stepper to another, and
// an interval that goes wrong is rolled back to the checkpoint at its start. After a conflict it is run again
// with the memory in question ordered. A fault, like the cycle limit, is left for the stepper to meet,
// and so is a finding of --check.

#include <algorithm>

#include "tilevm/emulator/dpu/checker.hpp"
#include "tilevm/emulator/dpu/launch_tally.hpp"
#include "tilevm/emulator/dpu/profiler.hpp"
#include "tilevm/emulator/dpu/run_ahead.hpp"
#include "tilevm/emulator/dpu/step_recorder.hpp"
#include "tilevm/emulator/ordering/debug_window.hpp"
#include "tilevm/emulator/ordering/speculation.hpp"
#include "tilevm/emulator/selection.hpp"

namespace tilevm::dpu {
namespace {

// These four are in revolutions. The quantum is how far a tasklet runs before the others catch up, and so
// bounds the work that is lost when a conflict comes to light.
constexpr std::uint32_t quantum = 4096;
constexpr std::uint32_t shortest_interval = 256;
constexpr std::uint32_t longest_watched_interval = 2048;
// More room than the longest interval can use, and little enough for its turns to fit in a stamp.
constexpr std::uint32_t most_room = 2 * ordering::Speculation::longest_interval * shortest_interval;
// The JIT leaves out writes of flags that are about to be overwritten. Stepping for this long makes every
// flag exact again.
constexpr std::uint32_t flag_revolutions = Executable::flag_lifetime;
// An access at this time conflicts with nothing.
constexpr Turn after_every_stamp = INT32_MAX;

// A longer log of MRAM would fall out of the host's caches.
constexpr std::size_t most_undo_bytes = 1 << 20;
constexpr Cycle cycles_between_reports = 1 << 23;

class FastEngine {
 public:
  explicit FastEngine(Run& run)
      : run_(run),
        tally_(run.tally != nullptr ? &run.tally->tally() : nullptr),
        runner_(run.executable.jit(run.checker != nullptr), run.options, run.profiler != nullptr, tally_),
        speculation_(run.dpu.wram, {.shortest_interval = start_of(shortest_interval),
                                    .orders_accesses = run.options.orders_accesses,
                                    .program = run.dpu.executable,
                                    .splits_granules = true}) {
    runner_.environment.memory = run.dpu.wram.data();
    runner_.environment.shadow = speculation_.stamps();
  }

  void run() {
    for (Cycle reported = 0; !run_.has_ended();) {
      if (run_.seating.cycle - reported >= cycles_between_reports)
        run_.report_progress(reported = run_.seating.cycle);
      if (const std::uint32_t room = room_before(std::min({deadline_, suspect_cycle_, window_.opens_at()}));
          room != 0)
        try_interval(room);
      else
        step_for(flag_revolutions);
    }
  }

  void run_debugged(DebugHooks& debugger) {
    const Program& program = run_.executable.program();
    ordering::DebugWindow window(debugger, program, run_.core);
    StepRecorder recorder(run_);
    // The debugger must see every event, and a deferred release lets some go by.
    run_.checks_events = true;
    run_.may_defer_releases = false;
    while (!run_.has_ended()) {
      window.advance_to(run_.seating.cycle);
      const std::uint32_t room = room_before(std::min(run_.first_forbidden_cycle, window.opens_at()));
      if (room == 0) {
        step(run_, flag_revolutions, &recorder);
        continue;
      }
      const jit::Program& plain = run_.executable.jit();
      const jit::Breakpoints* breakpoints = window.breakpoints();
      use(breakpoints != nullptr ? breakpoints->inserted_in(plain, program.code_base) : plain);
      run_.debug_window = &window;
      try_interval(window.watches_memory() ? std::min(room, longest_watched_interval) : room);
      run_.debug_window = nullptr;
    }
  }

 private:
  void use(const jit::Program& program) {
    const jit::Environment environment = runner_.environment;
    runner_ = jit::Runner(program, run_.options);
    runner_.environment = environment;
  }

  void step_for(std::uint32_t revolutions) {
    const Cycle now = run_.seating.cycle;
    const bool is_observed = window_.observer_of({now, now + Cycle{revolutions} * max_tasklets}) != nullptr;
    if (is_observed && !recorder_) recorder_ = std::make_unique<StepRecorder>(run_);
    step(run_, revolutions, is_observed ? recorder_.get() : nullptr);
    if (suspect_cycle_ < run_.seating.cycle) suspect_cycle_ = never;
  }

  // For how many revolutions tasklets can run ahead, if the interval is to end before this cycle.
  std::uint32_t room_before(Cycle end) const {
    const Cycle cycles = std::max(end, run_.seating.cycle) - run_.seating.cycle;
    return std::clamp<Cycle>(cycles / max_tasklets, flag_revolutions, most_room) - flag_revolutions;
  }

  void try_interval(std::uint32_t room) {
    const ProcessorState processor = static_cast<const ProcessorState&>(run_.dpu);
    const RunState before = static_cast<const RunState&>(run_);
    if (tally_ != nullptr) tally_->save();
    if (run_.profiler != nullptr) run_.profiler->begin_interval();
    if (run_.checker != nullptr) run_.checker->begin_interval();
    const bool is_right = run_interval(room) && !is_suspect() && debugger_admits_interval();
    if (is_suspect()) suspect_cycle_ = run_.checker->cycle_to_step();
    if (run_.checker != nullptr) run_.checker->end_interval(!is_right);
    if (is_right) {
      if (run_.profiler != nullptr) run_.profiler->commit();
      const Cycle cycles = std::max(run_.seating.cycle, run_.end) - before.seating.cycle;
      return speculation_.checkpoint(start_of(cycles / run_.revolver_cycles));
    }
    if (run_.fault) deadline_ = run_.fault->cycle;
    if (run_.fault && run_.debug_window != nullptr) run_.debug_window->step_through(deadline_);
    speculation_.roll_back();
    static_cast<ProcessorState&>(run_.dpu) = processor;
    static_cast<RunState&>(run_) = before;
    if (tally_ != nullptr) tally_->restore();
    if (run_.profiler != nullptr) run_.profiler->roll_back();
  }

  bool is_suspect() const { return run_.checker != nullptr && run_.checker->cycle_to_step() != never; }

  // Returns false if the interval must be rolled back.
  bool run_interval(std::uint32_t room) {
    RunAhead ahead(run_, runner_, speculation_, room);
    const std::uint32_t length = std::min(revolution_of(speculation_.interval()), room);
    do {
      if (!ahead.advance_to(std::min(ahead.revolutions() + quantum, length)) || is_suspect()) return false;
      if (run_.has_ended()) return true;
    } while (ahead.revolutions() < length && speculation_.undo_log().size() < most_undo_bytes &&
             (run_.profiler == nullptr || !run_.profiler->is_full()));
    if (!ahead.finish()) return false;
    // Stepped accesses are in order, but must still be undone by a roll-back.
    step(run_, flag_revolutions, nullptr, {&speculation_, after_every_stamp});
    return !run_.fault && !run_.stops_for_debugger;
  }

  bool debugger_admits_interval() const {
    return run_.debug_window == nullptr ||
           run_.debug_window->admit_interval(speculation_, 0, std::max(run_.seating.cycle, run_.end));
  }

  Run& run_;
  jit::Tally* tally_;
  jit::Runner runner_;
  ordering::Speculation speculation_;
  // The cycle of the limit, or of a fault that has been rolled back.
  Cycle deadline_ = run_.first_forbidden_cycle;
  // The cycle in which the checker may have something to report.
  Cycle suspect_cycle_ = never;
  ObserverWindow window_{run_.options.observer, run_.core};
  std::unique_ptr<StepRecorder> recorder_;
};

}  // namespace

void run_fast(Run& run) {
  if (DebugHooks* debugger = debug_hooks_of(run.options)) return FastEngine(run).run_debugged(*debugger);
  const auto profiler = run.options.profile != nullptr ? std::make_unique<Profiler>(run) : nullptr;
  run.profiler = profiler.get();
  FastEngine(run).run();
  run.profiler = nullptr;
}

}  // namespace tilevm::dpu
