// The stepper, which defines a program's answer: it turns the revolver one cycle at a time.

#include "tilevm/emulator/dpu/checker.hpp"
#include "tilevm/emulator/dpu/issue.hpp"
#include "tilevm/emulator/dpu/profiler.hpp"
#include "tilevm/emulator/ordering/debug_window.hpp"

namespace tilevm::dpu {
namespace {

constexpr std::uint32_t revolutions_between_reports = 1 << 16;

template <bool is_observed>
Next issue_with(Run& run, std::uint32_t tasklet, Cycle cycle, StepRecorder* recorder, OrderCheck order) {
  const Operation& op = run.executable.operation_at(run.dpu.tasklets[tasklet].pc);
  if constexpr (is_observed) recorder->begin(tasklet, cycle, op);
  Issue<is_observed> machine(run, tasklet, cycle, recorder, order);
  Operations::handlers<Issue<is_observed>>[op.opcode](machine, op);
  const Next next = machine.finish();
  if (is_observed && next != Next::faults) recorder->end();
  return next;
}

// Ends the interval at a breakpoint, or after a change to watched memory. The interval is then rolled back.
[[gnu::noinline]] Next issue_for_debugger(Run& run, std::uint32_t tasklet, Cycle cycle, OrderCheck order) {
  ordering::DebugWindow& window = *run.debug_window;
  if (window.has_breakpoint(run.dpu.tasklets[tasklet].pc - run.executable.program().code_base)) {
    window.step_through(cycle);
  } else {
    const Next next = issue_with<false>(run, tasklet, cycle, nullptr, order);
    if (!has_completed(next) || window.admit_event(cycle)) return next;
  }
  run.stops_for_debugger = true;
  return Next::faults;
}

Next take_turn(Run& run, std::uint32_t tasklet, Cycle cycle, StepRecorder* recorder, OrderCheck order) {
  if ((run.leaving & bit(tasklet)) != 0) [[unlikely]] {
    run.leaving &= ~bit(tasklet);
    run.statuses[tasklet].enter(TaskletStatus::stopped, cycle);
    return Next::gives_up_seat;
  }
  const Word pc = run.dpu.tasklets[tasklet].pc;
  if (run.checker != nullptr && cycle < run.first_forbidden_cycle) [[unlikely]]
    run.checker->inspect(tasklet, cycle);
  const Next next = run.issue(tasklet, cycle, recorder, order);
  if (next == Next::faults) return next;
  if (run.tally != nullptr) run.tally->executed(pc, run.executable.operation_at(pc));
  if (run.profiler != nullptr) run.profiler->stepped(tasklet, pc, cycle);
  ++run.statuses[tasklet].instructions;
  return next;
}

// The first of `seats` at or after `seat`, going round.
std::uint32_t first_from(Mask seats, std::uint32_t seat) {
  const Mask ahead = seats & ~(bit(seat) - 1);
  return std::countr_zero(ahead != 0 ? ahead : seats);
}

}  // namespace

Next Run::issue(std::uint32_t tasklet, Cycle cycle, StepRecorder* recorder, OrderCheck order) {
  if (cycle >= first_forbidden_cycle) {
    fault = {.kind = FaultRecord::Kind::limit, .tasklet = tasklet, .cycle = options.max_cycles};
    return Next::faults;
  }
  if (debug_window != nullptr) [[unlikely]]
    return issue_for_debugger(*this, tasklet, cycle, order);
  return recorder == nullptr ? issue_with<false>(*this, tasklet, cycle, recorder, order)
                             : issue_with<true>(*this, tasklet, cycle, recorder, order);
}

void step(Run& run, std::uint32_t revolutions, StepRecorder* recorder, OrderCheck order) {
  auto& [fewest_seats, ring, occupied, occupant, cycle] = run.seating;
  for (std::uint32_t turn_seat = std::countr_zero(ring); revolutions != 0 && run.running != 0; ++cycle) {
    while (run.wake_queue.earliest() == cycle) {
      const Mask vacant = ring & ~occupied;
      const std::uint32_t seat = vacant != 0 ? first_from(vacant, turn_seat) : std::countr_one(ring);
      ring |= bit(seat);
      occupied |= bit(seat);
      occupant[seat] = run.wake_next();
    }
    if ((occupied & bit(turn_seat)) != 0) {
      const Next next = take_turn(run, occupant[turn_seat], cycle, recorder, order);
      if (next == Next::faults) return;
      if (next == Next::gives_up_seat) {
        occupied &= ~bit(turn_seat);
        if (std::popcount(ring) > static_cast<int>(fewest_seats)) ring &= ~bit(turn_seat);
      }
    }
    const std::uint32_t previous_seat = std::exchange(turn_seat, first_from(ring, turn_seat + 1));
    if (turn_seat <= previous_seat) --revolutions;
  }
}

void run_stepper(Run& run) {
  const auto recorder = run.options.observer != nullptr ? std::make_unique<StepRecorder>(run) : nullptr;
  for (;;) {
    step(run, revolutions_between_reports, recorder.get());
    if (run.has_ended()) return;
    run.report_progress(run.seating.cycle);
  }
}

}  // namespace tilevm::dpu
