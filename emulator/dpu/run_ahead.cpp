#include "tilevm/emulator/dpu/run_ahead.hpp"

#include <algorithm>

#include "tilevm/emulator/dpu/checker.hpp"
#include "tilevm/emulator/dpu/issue.hpp"
#include "tilevm/emulator/dpu/profiler.hpp"

namespace tilevm::dpu {
namespace {

// No tasklet has this seat. Its turn is the last before the limit, and marks the end of the event queue.
constexpr std::uint32_t limit_seat = turns_per_revolution - 1;
static_assert(max_tasklets <= limit_seat);

// How long the interpreter goes on after an ordered access. Another often follows, and the interpreter costs
// less to enter than compiled code.
constexpr Turn brief_run = start_of(16);

using UnguardedIssue = Issue<false, false>;

constexpr auto if_set = static_cast<std::uint8_t>(Condition::nz);

bool spins_while_set(const Operation& op, Word pc) {
  return op.opcode == opcode_of<Acquire> && op.condition == if_set && op.target == pc;
}

}  // namespace

RunAhead::RunAhead(Run& run, jit::Runner& runner, ordering::Speculation& speculation, std::uint32_t room)
    : run_(run), runner_(runner), speculation_(speculation), room_(room), revolver_(run.seating) {
  each_bit(revolver_.occupied(), [&](unsigned seat) { schedule(seat); });
}

// Compiled code may run past a limit, so the run must be exact if that could take it beyond the room.
bool RunAhead::advance_to(std::uint32_t revolution) {
  return run_until(revolution, start_of(revolution) + runner_.overrun() > start_of(room_));
}

bool RunAhead::finish() {
  std::uint32_t furthest = revolutions();
  each_bit(paused_, [&](unsigned seat) { furthest = std::max(furthest, revolution_of(paused_at_[seat])); });
  if (furthest != revolutions() && !run_until(furthest, true)) return false;
  count_instructions_before(limit_);
  revolver_.describe(furthest, run_.seating);
  if (run_.profiler != nullptr) run_.profiler->end_run_ahead(furthest, revolver_);
  return true;
}

bool RunAhead::run_until(std::uint32_t revolution, bool is_exact) {
  limit_ = start_of(revolution);
  is_exact_ = is_exact;
  unchecked_limit_ = 0;
  events_ = EventQueue(limit_ - 1);
  each_bit(std::exchange(paused_, 0), [&](unsigned seat) {
    schedule(run_with_checks(run_.dpu.tasklets[run_.seating.occupant[seat]], paused_at_[seat]));
  });
  return issue_events();
}

[[gnu::noinline]] bool RunAhead::issue_events() {
  for (;;) {
    if (deferred_release_.turn != no_turn) pass_lock_on();
    const Turn turn = events_.earliest();
    const Cycle cycle = revolver_.cycle_of(turn);
    if (run_.wake_queue.earliest() <= cycle) {
      seat_next();
      continue;
    }
    if (seat_of(turn) == limit_seat) return true;
    events_.take_earliest();
    if (!issue_event(turn, cycle)) [[unlikely]]
      return false;
  }
}

inline void RunAhead::schedule(Turn event) {
  if (event < limit_) [[likely]]
    return events_.add(event);
  paused_ |= bit(seat_of(event));
  paused_at_[seat_of(event)] = event;
}

inline void RunAhead::seat_next() {
  const Cycle cycle = run_.wake_queue.earliest();
  const Turn turn = revolver_.seat(cycle);
  const std::uint32_t tasklet = run_.wake_next();
  run_.seating.occupant[seat_of(turn)] = tasklet;
  uncounted_from_[seat_of(turn)] = revolution_of(turn);
  if (run_.profiler != nullptr) [[unlikely]]
    run_.profiler->seated(turn, cycle);
  Tasklet& seated = run_.dpu.tasklets[tasklet];
  schedule(run_to_event(seated, turn));
  // One transfer tends to follow another, and other events can go on while its MRAM comes into the host's
  // cache.
  const Operation& op = run_.executable.operation_at(seated.pc);
  if (op.opcode == opcode_of<Dma<Direction::to_wram>> || op.opcode == opcode_of<Dma<Direction::to_mram>>)
    __builtin_prefetch(
        &run_.dpu.mram[std::min<std::size_t>(seated.registers[op.b], run_.dpu.mram.size() - 1)]);
}

void RunAhead::count_instructions_before(Turn now) {
  each_bit(revolver_.occupied(), [&](unsigned seat) {
    const std::uint32_t next = revolution_of(first_turn_from(now, bit(seat)));
    run_.statuses[run_.seating.occupant[seat]].instructions +=
        next - std::exchange(uncounted_from_[seat], next);
  });
}

// Running a tasklet.

inline Turn RunAhead::run_to_event(Tasklet& tasklet, Turn first) {
  if (first >= unchecked_limit_ || tasklet.pc == host_return_address) [[unlikely]]
    return run_with_checks(tasklet, first);
  const jit::Progress progress =
      runner_.run_compiled(tasklet.registers.data(), tasklet.pc, first, unchecked_limit_);
  tasklet.pc = progress.address;
  return jit::time_of(progress.clock);
}

inline Turn RunAhead::interpret_briefly(Tasklet& tasklet, Turn first) {
  const Turn end = first + brief_run;
  if (end >= unchecked_limit_ || tasklet.pc == host_return_address) [[unlikely]]
    return run_with_checks(tasklet, first, end);
  const jit::Progress progress = runner_.interpret(tasklet.registers.data(), {tasklet.pc, first}, end);
  tasklet.pc = progress.address;
  return jit::time_of(progress.clock) < end ? jit::time_of(progress.clock) : run_with_checks(tasklet, end);
}

// The general case: near the limit, before the program is compiled, or while it is profiled or checked.
[[gnu::noinline]] Turn RunAhead::run_with_checks(Tasklet& tasklet, Turn first, Turn interpret_until) {
  Profiler* const profiler = run_.profiler;
  if (profiler != nullptr) profiler->before_run(first, tasklet.pc, runner_.environment);
  if (run_.checker != nullptr) run_.checker->select(&tasklet - run_.dpu.tasklets.data(), runner_.environment);
  jit::Progress progress{tasklet.pc, first};
  if (first < limit_ && tasklet.pc != host_return_address) {
    Word* const registers = tasklet.registers.data();
    if (interpret_until != 0)
      progress = runner_.interpret(registers, progress, std::min(interpret_until, limit_));
    if (jit::time_of(progress.clock) >= interpret_until)
      progress = is_exact_ ? runner_.run_exactly(registers, progress.address, progress.clock, limit_)
                           : runner_.run(registers, progress.address, progress.clock, limit_);
  }
  tasklet.pc = progress.address;
  if (profiler != nullptr)
    profiler->after_run(first, progress, runner_.environment);
  else if (runner_.is_compiled() && !is_exact_ && run_.checker == nullptr)
    unchecked_limit_ = limit_;
  return jit::time_of(progress.clock);
}

// Events.

// Transfers, ordered words and the usual acquire get copies of their meanings, specialised by the compiler.
[[gnu::always_inline]] inline bool RunAhead::issue_event(Turn turn, Cycle cycle) {
  const std::uint32_t tasklet = run_.seating.occupant[seat_of(turn)];
  const Word pc = run_.dpu.tasklets[tasklet].pc;
  const Operation& op = run_.executable.operation_at(pc);
  if (watches_events_) [[unlikely]] {
    if (run_.checker != nullptr) run_.checker->inspect(tasklet, cycle);
    if (run_.tally != nullptr) run_.tally->executed(pc);
  }
  if (run_.checks_events && (run_.executable.stack_guards().at(pc).kind != StackGuard::Kind::none ||
                             run_.debug_window != nullptr)) [[unlikely]]
    return issue_any(turn, cycle);
  const auto issue_as = [&]<class Meaning>(Meaning, const Operation& operands) {
    UnguardedIssue machine(run_, tasklet, cycle, nullptr, {&speculation_, turn});
    Meaning::execute(machine, operands);
    return machine.finish();
  };
  switch (op.opcode) {
    case opcode_of<Acquire>:
      if (!spins_while_set(op, pc)) break;
      return continue_after_acquire(
          issue_as(Acquire(), {.a = op.a, .condition = if_set, .imm = op.imm, .target = pc}), tasklet, turn);
    case opcode_of<Dma<Direction::to_wram>>:
      return continue_after_event(issue_as(Dma<Direction::to_wram>(), op), tasklet, turn);
    case opcode_of<Dma<Direction::to_mram>>:
      return continue_after_event(issue_as(Dma<Direction::to_mram>(), op), tasklet, turn);
    case opcode_of<core::Load<Word>>:
      return continue_after_access(issue_as(core::Load<Word>(), op), tasklet, turn);
    case opcode_of<core::Store<Word>>:
      return continue_after_access(issue_as(core::Store<Word>(), op), tasklet, turn);
    default: break;
  }
  return issue_any(turn, cycle);
}

[[gnu::noinline]] bool RunAhead::issue_any(Turn turn, Cycle cycle) {
  const std::uint32_t tasklet = run_.seating.occupant[seat_of(turn)];
  const Opcode opcode = run_.executable.operation_at(run_.dpu.tasklets[tasklet].pc).opcode;
  if (opcode == opcode_of<Time>) count_instructions_before(turn);
  const Next next = run_.issue(tasklet, cycle, nullptr, {&speculation_, turn});
  if (opcode == opcode_of<Release>) return continue_after_release(next, tasklet, turn);
  // The opcodes below CallSum include all loads and stores, and none of them gives up a seat.
  return opcode < opcode_of<CallSum> ? continue_after_access(next, tasklet, turn)
                                     : continue_after_event(next, tasklet, turn);
}

inline bool RunAhead::continue_after_event(Next next, std::uint32_t tasklet, Turn turn) {
  if (!has_completed(next)) [[unlikely]]
    return false;
  if (next != Next::gives_up_seat) {
    schedule(run_to_event(run_.dpu.tasklets[tasklet], turn + turns_per_revolution));
    return true;
  }
  run_.statuses[tasklet].instructions += revolution_of(turn) + 1 - uncounted_from_[seat_of(turn)];
  if (run_.profiler != nullptr) [[unlikely]]
    run_.profiler->vacates(turn, revolver_);
  revolver_.vacate(turn);
  return true;
}

inline bool RunAhead::continue_after_access(Next next, std::uint32_t tasklet, Turn turn) {
  if (!has_completed(next)) [[unlikely]]
    return false;
  schedule(interpret_briefly(run_.dpu.tasklets[tasklet], turn + turns_per_revolution));
  return true;
}

// Locks.

inline bool RunAhead::continue_after_acquire(Next next, std::uint32_t tasklet, Turn turn) {
  const Word lock = run_.statuses[tasklet].sync_operand;
  if (next == Next::spins) {
    parked_[lock] |= bit(seat_of(turn));
    return true;
  }
  if (next != Next::continues || deferred_release_.turn != no_turn || !run_.may_defer_releases)
    return continue_after_event(next, tasklet, turn);
  deferred_release_ = {run_critical_section(run_.dpu.tasklets[tasklet], lock, turn + turns_per_revolution),
                       lock};
  return true;
}

inline bool RunAhead::continue_after_release(Next next, std::uint32_t tasklet, Turn turn) {
  if (!has_completed(next)) [[unlikely]]
    return false;
  const Word lock = run_.statuses[tasklet].sync_operand;
  // The deferred release was taken to find its lock set, and another tasklet has just cleared it.
  if (deferred_release_.turn != no_turn && deferred_release_.lock == lock) [[unlikely]] {
    run_.may_defer_releases = false;
    return false;
  }
  if (parked_[lock] != 0) {
    const Turn retry = first_turn_from(turn, parked_[lock]);
    parked_[lock] &= ~bit(seat_of(retry));
    schedule(retry);
  }
  return continue_after_event(next, tasklet, turn);
}

// Returns the turn of the release if the tasklet has run past it, and otherwise no_turn.
inline Turn RunAhead::run_critical_section(Tasklet& tasklet, Word lock, Turn first) {
  tasklet.registers[reg::held_lock] = lock + 1;
  schedule(run_to_event(tasklet, first));
  return std::exchange(tasklet.registers[reg::held_lock], 0) == 0 ? tasklet.registers[reg::release_time]
                                                                  : no_turn;
}

// Follows the lock of the deferred release from tasklet to tasklet, for as long as nothing else happens. If a
// release is still deferred afterwards, an event or a wake-up comes before it or its retry.
inline void RunAhead::pass_lock_on() {
  auto [release, lock] = deferred_release_;
  Mask parked = parked_[lock];
  while (release != no_turn) {
    const Turn event = events_.earliest();
    if (event < release) {
      if (!park_if_waiting_for(lock, event, revolver_.cycle_of(event))) break;
      parked |= bit(seat_of(event));
      continue;
    }
    const Turn retry = parked != 0 ? first_turn_from(release, parked) : no_turn;
    // The lock falls free if no parked tasklet retries before the next event. Otherwise it passes straight to
    // the one that retries first.
    if (retry >= event) {
      if (run_.wake_queue.earliest() <= revolver_.cycle_of(release)) break;
      run_.dpu.atomic_bits[lock].is_set = false;
      if (retry != no_turn) schedule(retry);
      release = no_turn;
    } else {
      const Cycle cycle = revolver_.cycle_of(retry);
      if (run_.wake_queue.earliest() <= cycle) break;
      const std::uint32_t number = run_.seating.occupant[seat_of(retry)];
      Tasklet& tasklet = run_.dpu.tasklets[number];
      UnguardedIssue(run_, number, cycle).end_spin_with(lock);
      release = run_critical_section(tasklet, lock, retry + turns_per_revolution);
    }
    parked &= ~bit(seat_of(retry));
  }
  parked_[lock] = parked;
  deferred_release_.turn = release;
}

// Issues the earliest event if it comes next and only starts a spin on this lock, which is set.
inline bool RunAhead::park_if_waiting_for(Word lock, Turn turn, Cycle cycle) {
  if (seat_of(turn) == limit_seat || run_.wake_queue.earliest() <= cycle) return false;
  const std::uint32_t tasklet = run_.seating.occupant[seat_of(turn)];
  const Word pc = run_.dpu.tasklets[tasklet].pc;
  const Operation& op = run_.executable.operation_at(pc);
  UnguardedIssue machine(run_, tasklet, cycle);
  if (!spins_while_set(op, pc) || (selected_index(machine, op) & run_.atomic_bit_mask) != lock) return false;
  machine.begin_spin_on(lock);
  events_.take_earliest();
  return true;
}

}  // namespace tilevm::dpu
