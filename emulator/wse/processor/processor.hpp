#pragma once

// The main thread, one checked instruction at a time. This defines what the instructions do to a PE.

#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// The main thread's part of a tick, once it is ready: it starts a task or executes an instruction. Returns
// whether it has a next instruction, which is then due at ready_at.
bool step_main_thread(Tick& tick);

// Executes the instruction at the PE's pc as of tick.now, and moves pc and ready_at past it. Returns false,
// having done neither, if the instruction faults, has to wait, or cannot be executed early.
bool execute_instruction(Tick& tick, Timing timing);

// Counts the instruction at the PE's pc, which lasts until ready_at, and goes on to the next.
inline void retire_instruction(Tick& tick, std::uint16_t next) {
  Pe& pe = tick.pe;
  if (tick.is_counted()) [[unlikely]] {
    ++tick.results.tally_of(*pe.code)[pe.pc - pe.code->base];
    count_instructions(tick.counts(), 1, pe.ready_at - tick.now);
  }
  pe.pc = next;
  ThreadStatistics& statistics = tick.results.threads[main_thread];
  ++statistics.instructions;
  statistics.issuing += pe.ready_at - tick.now;
}

// Delays the first instruction of a task that has been chosen in this cycle.
inline void charge_task_start(Tick& tick) {
  Pe& pe = tick.pe;
  pe.ready_at = std::max(pe.ready_at, tick.now) + tick.chip().scalar.task_start;
  tick.results.threads[main_thread].issuing += pe.ready_at - tick.now;
  if (tick.is_counted()) count_instructions(tick.counts(), 0, pe.ready_at - tick.now);
}

// Sets how long the jump lasts that ends a task in this cycle.
inline void charge_task_end(Tick& tick) { tick.pe.ready_at = tick.now + tick.chip().scalar.task_end; }

// Runs the program's start-up function, in no time.
void run_setup(Tick& tick, std::uint16_t entry);

}  // namespace tilevm::wse
