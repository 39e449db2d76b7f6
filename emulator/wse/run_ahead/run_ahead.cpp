#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"

#include "tilevm/emulator/jit/host.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/processor/processor.hpp"
#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"

namespace tilevm::wse {
namespace {

[[gnu::noinline]] void make_runner(Tick& tick, bool checks_each_access, RecentRunner& recent) {
  const Code& code = *tick.pe.code;
  recent.code = &code;
  recent.half_format = tick.pe.settings.half_format;
  recent.runner.emplace(
      code.jit({recent.half_format % HalfFormat::count, checks_each_access, tick.is_checked()}),
      *tick.options, tick.profiler != nullptr, tick.is_counted() ? &tick.results.tally_of(code) : nullptr);
}

jit::Runner& runner_for(Tick& tick, bool checks_each_access) {
  RecentRunner& recent = tick.results.recent_runners[checks_each_access ? 1 : 0];
  if (recent.code != tick.pe.code || recent.half_format != tick.pe.settings.half_format) [[unlikely]]
    make_runner(tick, checks_each_access, recent);
  // The job may have been on another host thread when its runner found the compiled code.
  jit::synchronise_with_new_code();
  return *recent.runner;
}

// Lowered code may access the memory below all the streams' footprints and above them all: its window.
void aim_at_pe(jit::Environment& environment, Tick& tick) {
  const Pe& pe = tick.pe;
  Word low_end = pe.resident;
  Word high_begin = 0;
  for (const Stream* stream : pe.streams) {
    if (stream->footprint.empty()) continue;
    low_end = std::min<Word>(low_end, stream->footprint.begin);
    high_begin = std::max<Word>(high_begin, stream->footprint.end);
  }
  environment.memory = pe.memory;
  environment.context = &tick;
  environment.low_end = low_end;
  environment.high_begin = high_begin;
  environment.high_end = high_begin != 0 ? pe.resident : 0;
}

// Stops at the horizon, or before an instruction that the JIT's code cannot do. Returns true if it
// stopped because a profile's log of jumps was full.
[[gnu::flatten]] bool run_scalar_code(Tick& tick, bool checks_each_access) {
  Pe& pe = tick.pe;
  const Code& code = *pe.code;
  ProfileHooks* profiler = tick.profiler;
  jit::Runner& runner = runner_for(tick, checks_each_access);
  aim_at_pe(runner.environment, tick);
  if (profiler != nullptr) profiler->before_run(tick, runner.environment);
  const std::uint32_t index = pe.pc - code.base;
  const auto cycles = static_cast<std::uint32_t>(tick.horizon - pe.ready_at);
  const jit::Progress progress = tick.horizon + runner.overrun() <= tick.deadline
                                     ? runner.run(pe.registers.data(), index, 0, cycles)
                                     : runner.run_exactly(pe.registers.data(), index, 0, cycles);
  if (profiler != nullptr) profiler->after_run(tick, progress, runner.environment);
  pe.pc = static_cast<std::uint16_t>(code.base + progress.address);
  pe.ready_at += jit::time_of(progress.clock);
  ThreadStatistics& statistics = tick.results.threads[main_thread];
  statistics.instructions += progress.clock / jit::counter_unit;
  statistics.issuing += jit::time_of(progress.clock);
  if (tick.is_counted()) [[unlikely]]
    count_instructions(tick.counts(), progress.clock / jit::counter_unit, jit::time_of(progress.clock));
  return profiler != nullptr && runner.environment.log == runner.environment.log_end;
}

bool ends_task(const Pe& pe, const Operation& op) {
  return op.opcode == opcode_of<core::JumpIndirect> &&
         static_cast<std::uint16_t>(pe.registers[op.a] + op.target) == end_of_task;
}

// Does the jump that ends a task, which needs the processor only if it is profiled or checked.
bool end_task_early(Tick& tick) {
  if (tick.profiler != nullptr || tick.is_checked()) return execute_instruction(tick, Timing::early);
  charge_task_end(tick);
  retire_instruction(tick, end_of_task);
  return true;
}

// Spares the processor the commonest instructions that it would only refuse to execute early.
bool must_wait(Pe& pe, const Operation& op) {
  if (static_cast<Service>(op.condition) != Service::vector) return false;
  const auto streams = [&](unsigned number) {
    return number < dsr_files && pe.scratch_dsrs[number].streams();
  };
  return !pe.streams.empty() || streams(op.e) || streams(op.a) ||
         (shape_of(static_cast<VectorFunction>(op.mode)).second != 0 && streams(op.b));
}

}  // namespace

bool run_ahead(Tick& tick) {
  Pe& pe = tick.pe;
  // A stream may still take cycles from the vector operation under way.
  if (!pe.streams.empty() && pe.vector_until >= pe.ready_at && pe.vector_until > tick.now) return false;
  const Code& code = *pe.code;
  if (!code.is_worth_lowering(*tick.options)) return false;

  const auto next_slot = [&] { return pe.ready_at < tick.horizon ? code.at(pe.pc) : nullptr; };
  const Cycle now = tick.now;
  bool checks_each_access = false;
  // Scalar code runs on the JIT, and what that stops at is tried as an early instruction. The loop ends at
  // the first instruction that must wait for its own cycle.
  while (const Slot* slot = next_slot()) {
    if (!slot->needs_processor && !ends_task(pe, slot->operation)) {
      if (tick.profiler != nullptr && !tick.profiler->may_run_ahead(pe)) break;
      if (run_scalar_code(tick, checks_each_access)) continue;
      slot = next_slot();
      if (slot == nullptr) break;
    }
    // The window also refuses memory that only lies between two streams', or that a stream only reads.
    if (!pe.streams.empty() && is_scalar_access(slot->operation) && !std::exchange(checks_each_access, true))
      continue;
    tick.now = pe.ready_at;
    const Operation& op = slot->operation;
    if (code.has_breakpoint(pe.pc)) break;
    const bool is_done = op.opcode == opcode_of<System>
                             ? !must_wait(pe, op) && execute_instruction(tick, Timing::early)
                             : ends_task(pe, op) && end_task_early(tick);
    if (!is_done || pe.pc == end_of_task) break;
  }
  tick.now = now;
  tick.results.ahead_until = std::max(tick.results.ahead_until, pe.ready_at + 1);
  return pe.ready_at >= tick.horizon && !tick.halted();
}

}  // namespace tilevm::wse
