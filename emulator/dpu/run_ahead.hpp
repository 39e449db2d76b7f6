#pragma once

// Runs a DPU's tasklets ahead of each other. Each goes through its private instructions as far as its next
// *event*, which is whatever instruction the JIT stopped at: a transfer, a lock, a fault, or an access that a
// stamp refuses. Events are issued in the order of their turns, with the stepper's meanings.
//
// A tasklet that spins on a lock is *parked*: it uses its turns, but has no events. Only the first to try
// after a release can find the lock free, so each release gives just one parked tasklet a retry.
//
// This class takes over from the stepper between two revolutions, and counts turns from there. A turn is the
// time that stamps hold (ordering/speculation.hpp). run.hpp explains the ring and its seats.

#include "tilevm/emulator/dpu/event_queue.hpp"
#include "tilevm/emulator/jit/program.hpp"

namespace tilevm::dpu {

class RunAhead {
 public:
  // No tasklet will go beyond `room` revolutions.
  RunAhead(Run& run, jit::Runner& runner, ordering::Speculation& speculation, std::uint32_t room);

  // The revolutions that every tasklet has completed.
  std::uint32_t revolutions() const { return revolution_of(limit_); }

  // These two return false at a fault or a wrong guess, after which the run must be rolled back.

  // Some tasklets may go further than asked.
  [[nodiscard]] bool advance_to(std::uint32_t revolution);
  // Lets all tasklets catch up with the furthest, and hands the ring back. The run is then in the stepper's
  // state, but for flags that the JIT left out because they are about to be overwritten.
  [[nodiscard]] bool finish();

 private:
  bool run_until(std::uint32_t revolution, bool is_exact);
  bool issue_events();
  void schedule(Turn event);
  void seat_next();
  void count_instructions_before(Turn now);

  // These run a tasklet from the turn `first`, and return the turn of its next event.
  Turn run_to_event(Tasklet& tasklet, Turn first);
  Turn interpret_briefly(Tasklet& tasklet, Turn first);
  Turn run_with_checks(Tasklet& tasklet, Turn first, Turn interpret_until = 0);

  // The functions that issue an event, or continue after one, return whether it completed.
  bool issue_event(Turn turn, Cycle cycle);
  bool issue_any(Turn turn, Cycle cycle);
  bool continue_after_event(Next next, std::uint32_t tasklet, Turn turn);
  bool continue_after_access(Next next, std::uint32_t tasklet, Turn turn);
  bool continue_after_acquire(Next next, std::uint32_t tasklet, Turn turn);
  bool continue_after_release(Next next, std::uint32_t tasklet, Turn turn);

  Turn run_critical_section(Tasklet& tasklet, Word lock, Turn first);
  void pass_lock_on();
  bool park_if_waiting_for(Word lock, Turn turn, Cycle cycle);

  Run& run_;
  jit::Runner& runner_;
  ordering::Speculation& speculation_;
  std::uint32_t room_;
  bool watches_events_ = run_.checker != nullptr || run_.tally != nullptr;
  // Tasklets run until they have reached this turn, and if `is_exact_` no further.
  Turn limit_ = 0;
  bool is_exact_ = false;
  // The limit while compiled code can run without further checks, and otherwise 0.
  Turn unchecked_limit_ = 0;
  Revolver revolver_;
  EventQueue events_;
  // The seats whose tasklets have reached the limit, and the turn at which each will go on.
  Mask paused_ = 0;
  std::array<Turn, max_tasklets> paused_at_{};
  // For each seat, the first revolution whose instruction its tasklet's status has yet to count.
  std::array<std::uint32_t, max_tasklets> uncounted_from_{};
  // A release that its tasklet has run past, and that is yet to happen. One at a time is kept here, where it
  // and its retry cost less than events in the queue.
  struct {
    Turn turn = no_turn;
    Word lock = 0;
  } deferred_release_;
  // For each atomic bit, the seats that are parked on it.
  std::array<Mask, max_atomic_bits> parked_{};
};

}  // namespace tilevm::dpu
