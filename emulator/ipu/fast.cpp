// The fast engine. A worker's time depends on nothing but its own instructions, so each runs ahead by itself
// until its next *event*: a system instruction, its end, a fault, or an access that must wait for its turn.
// Events, and all that the supervisor does, are issued in the order of their cycles with the stepper's code.
//
// Running ahead is a guess, and three things can prove it wrong: an access to memory that a worker has
// already made a later access to (ordering/speculation.hpp), a change of the weights, and a fault. So a
// launch is run in intervals, each from a checkpoint up to a *cut*, a cycle before which every context has
// done all its work and from which none has done any. An interval that goes wrong is rolled back and run
// again.

#include "tilevm/emulator/ipu/checker.hpp"
#include "tilevm/emulator/ipu/engines.hpp"
#include "tilevm/emulator/ipu/issue.hpp"
#include "tilevm/emulator/ipu/profiler.hpp"
#include "tilevm/emulator/ipu/step_policy.hpp"
#include "tilevm/emulator/ipu/turn_order.hpp"
#include "tilevm/emulator/jit/tally.hpp"
#include "tilevm/emulator/ordering/debug_window.hpp"
#include "tilevm/emulator/ordering/speculation.hpp"
#include "tilevm/emulator/selection.hpp"

namespace tilevm::ipu {
namespace {

// How far a worker runs before the others catch up. Accesses that are further apart never conflict.
constexpr Cycle quantum = Cycle{2048} * most_workers;
constexpr std::uint32_t shortest_interval = 256 * most_workers;
// Under a debugger: the cycles that are stepped at a time, and the longest interval while memory is watched.
constexpr Cycle debugged_stretch = Cycle{32} * most_workers;
constexpr Cycle longest_watched_interval = Cycle{2048} * most_workers;

class FastEngine {
 public:
  FastEngine(Tile& tile, const std::shared_ptr<const WorkerCode>& code, const EngineOptions& options,
             TileProfiler* profiler)
      : tile_(tile),
        runner_(*code, tile, options),
        speculation_(tile.memory.bytes(), {shortest_interval, options.orders_accesses, code}),
        turns_(tile),
        policy_(options),
        progress_(tile, options),
        window_(options.observer, tile.id),
        profiler_(profiler),
        limit_(options.max_cycles) {}

  void run() {
    while (!has_faulted_ && turns_.first().cycle < limit_) {
      if (policy_.should_step() || epoch_ == step_from_ || epoch_ >= window_.opens_at())
        step_stretch();
      else
        try_interval(window_.opens_at());
      progress_.reached(epoch_);
    }
    StepPolicy::launch_took(latest_ready_cycle());
  }

  void run_debugged(DebugHooks& debugger) {
    ordering::DebugWindow window(debugger, tile_.code.program(), tile_.id);
    debug_window_ = &window;
    while (!has_faulted_ && turns_.first().cycle < limit_) {
      window.advance_to(epoch_);
      if (epoch_ >= window.opens_at() || epoch_ == step_from_) {
        step_debugged(debugged_stretch);
      } else if (policy_.should_step()) {
        step_debugged(policy_.take_stretch());
      } else {
        runner_.use_breakpoints(window.breakpoints());
        const Cycle end = window.watches_memory() ? epoch_ + longest_watched_interval : never;
        try_interval(std::min(end, window.opens_at()));
      }
    }
    debug_window_ = nullptr;
  }

 private:
  // Steps for as many cycles as the policy asks. Nothing runs ahead here, so nothing needs checking or
  // saving.
  void step_stretch() {
    cut_ = std::min(epoch_ + policy_.take_stretch(), limit_);
    if (step_from_ < cut_) step_from_ = never;
    Observer* observer = window_.observer_of({epoch_, cut_});
    while (!has_faulted_ && turns_.first().cycle < cut_) issue_turn(turns_.first(), nullptr, observer);
    move_checkpoint_to_cut();
  }

  // The debugger is shown the rest of the stretch once it wants one step, since its wishes may change there.
  void step_debugged(Cycle cycles) {
    const ordering::DebugWindow& window = *debug_window_;
    cut_ = std::min(epoch_ + cycles, limit_);
    if (step_from_ < cut_) step_from_ = never;
    bool is_shown = window.watches_memory();
    for (TurnOrder::Turn turn = turns_.first(); !has_faulted_ && turn.cycle < cut_; turn = turns_.first()) {
      is_shown = is_shown || turn.cycle >= window.opens_at() || is_at_breakpoint(turn);
      issue_turn(turn, nullptr, is_shown ? &window.debugger() : nullptr);
    }
    move_checkpoint_to_cut();
  }

  bool is_at_breakpoint(TurnOrder::Turn turn) const {
    return debug_window_->has_breakpoint(tile_.code.index_of(tile_.contexts[turn.context].pc));
  }

  // No worker runs ahead into the cycle `end`.
  void try_interval(Cycle end) {
    const TileState checkpoint = static_cast<const TileState&>(tile_);
    cut_ = std::min({epoch_ + speculation_.interval(), step_from_, end, limit_});
    runner_.use_shadow(speculation_.stamps(), epoch_);
    if (tile_.tally != nullptr) tile_.tally->save();
    if (tile_.checker != nullptr) tile_.checker->begin_interval();
    const bool is_right =
        run_to_cut() &&
        (debug_window_ == nullptr || debug_window_->admit_interval(speculation_, tile_.chip.region0, cut_));
    if (tile_.checker != nullptr) tile_.checker->end_interval(!is_right);
    if (is_right) {
      policy_.committed();
      return move_checkpoint_to_cut();
    }
    policy_.rolled_back();
    speculation_.roll_back();
    if (tile_.tally != nullptr) tile_.tally->restore();
    if (profiler_ != nullptr) profiler_->roll_back();
    static_cast<TileState&>(tile_) = checkpoint;
    turns_.workers_started_or_ended();
    has_faulted_ = false;
  }

  void move_checkpoint_to_cut() {
    speculation_.checkpoint(cut_ - epoch_);
    if (profiler_ != nullptr) profiler_->commit(cut_);
    epoch_ = cut_;
  }

  // Returns false if the interval must be rolled back.
  bool run_to_cut() {
    is_at_event_ = {};
    is_at_event_[supervisor_id] = true;
    ahead_until_ = epoch_;
    for (TurnOrder::Turn turn = turns_.first(); turn.cycle < cut_; turn = turns_.first()) {
      if (!is_at_event_[turn.context])
        run_workers_ahead(turn.cycle);
      else if (!(debug_window_ == nullptr ? issue_event(turn) : issue_debugged_event(turn)))
        return false;
      if (has_faulted_) return true;
    }
    // If the launch has ended, the cut moves back to its end. Marks (ordering/marks.hpp) fade with the time
    // between checkpoints, and should age by no more than the launch took.
    if (turns_.first().cycle == never) cut_ = std::min(cut_, latest_ready_cycle());
    return true;
  }

  // The last worker goes first. A pipelined loop reads past its end, into what the next worker has stored by
  // then, and in this order the two accesses do not conflict.
  void run_workers_ahead(Cycle now) {
    const Cycle horizon = std::min(now + quantum, cut_);
    for (std::uint32_t id = tile_.chip.workers; id-- != 0;) {
      Context& worker = tile_.contexts[id];
      if (!is_at_event_[id] && worker.running() && worker.ready_at < horizon) run_ahead(worker, horizon);
    }
    turns_.workers_advanced();
    // To end the interval early, the cut moves to the first cycle that no worker has passed.
    if (policy_.should_step() || (profiler_ != nullptr && profiler_->is_full()))
      cut_ = std::min(cut_, std::max(ahead_until_, now));
  }

  void run_ahead(Context& worker, Cycle horizon) {
    const std::uint64_t before = worker.statistics.instructions;
    if (profiler_ != nullptr) profiler_->before_run(worker, runner_.environment());
    if (horizon + WorkerRunner::overrun(tile_.chip) <= cut_)
      runner_.run(worker, horizon);
    else
      runner_.run_exactly(worker, horizon);
    if (profiler_ != nullptr) profiler_->after_run(worker, runner_.environment());
    const std::uint64_t instructions = worker.statistics.instructions - before;
    is_at_event_[worker.id()] = worker.ready_at < horizon;
    if (instructions != 0) ahead_until_ = std::max(ahead_until_, worker.ready_at - worker.round + 1);
    policy_.ran_ahead(instructions);
  }

  // Returns false if a worker should not have run past the event.
  bool issue_event(TurnOrder::Turn turn) {
    const bool changes_weights = tile_.code.at(tile_.contexts[turn.context].pc).changes_weights;
    AccessCheck check{speculation_, static_cast<std::uint32_t>(turn.cycle - epoch_)};
    issue_turn(turn, &check);
    is_at_event_[turn.context] = turn.context == supervisor_id;
    if (check.has_conflict) return false;
    // The weights have no stamps, and a fault stops every context. The replay will step through this cycle.
    // It must also do so where the checker may have something to report.
    if (((changes_weights || has_faulted_) && ahead_until_ > turn.cycle) ||
        (tile_.checker != nullptr && tile_.checker->cycle_to_step() != never)) {
      step_from_ = turn.cycle;
      return false;
    }
    return true;
  }

  [[gnu::noinline]] bool issue_debugged_event(TurnOrder::Turn turn) {
    if (!is_at_breakpoint(turn)) return issue_event(turn) && debug_window_->admit_event(turn.cycle);
    debug_window_->step_through(turn.cycle);
    return false;
  }

  void issue_turn(TurnOrder::Turn turn, AccessCheck* check, Observer* observer = nullptr) {
    Context& context = tile_.contexts[turn.context];
    const Word pc = context.pc;
    const bool starts_workers = tile_.code.at(pc).starts_workers;
    const unsigned begun = issue(tile_, context, turn.cycle, observer, check);
    if (profiler_ != nullptr) profiler_->issued(context, pc, turn.cycle, begun);
    has_faulted_ = context.fault.has_value();
    if (starts_workers || !context.running())
      turns_.workers_started_or_ended();
    else if (turn.context == supervisor_id)
      turns_.supervisor_advanced();
    else
      turns_.first_worker_issued();
  }

  Cycle latest_ready_cycle() const {
    return std::ranges::max_element(tile_.contexts, {}, &Context::ready_at)->ready_at;
  }

  Tile& tile_;
  WorkerRunner runner_;
  ordering::Speculation speculation_;
  TurnOrder turns_;
  StepPolicy policy_;
  ProgressReporter progress_;
  ObserverWindow window_;
  ordering::DebugWindow* debug_window_ = nullptr;
  TileProfiler* profiler_;
  Cycle limit_;
  // The cycle of the checkpoint, from which stamps count.
  Cycle epoch_ = 0;
  Cycle cut_ = 0;
  // No worker has issued anything in this cycle or later.
  Cycle ahead_until_ = 0;
  // The cycle of an event that no worker may run past.
  Cycle step_from_ = never;
  // By context, whether the engine must issue its next group. That always holds for the supervisor.
  std::array<bool, most_workers + 1> is_at_event_{};
  bool has_faulted_ = false;
};

}  // namespace

void run_fast(Tile& tile, const std::shared_ptr<const WorkerCode>& code, const EngineOptions& options,
              TileProfiler* profiler) {
  FastEngine engine(tile, code, options, profiler);
  if (DebugHooks* debugger = debug_hooks_of(options)) return engine.run_debugged(*debugger);
  engine.run();
}

}  // namespace tilevm::ipu
