#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"

#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/processor/processor.hpp"
#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"

namespace tilevm::wse {
namespace {

// Lowered code may access the memory below all the streams' footprints and above them all: its window.
jit::Environment environment_of(Tick& tick) {
  const Pe& pe = tick.pe;
  jit::Environment environment{.memory = pe.memory, .context = &tick, .low_end = pe.resident};
  for (const Stream* stream : pe.streams) {
    if (stream->footprint.empty()) continue;
    environment.low_end = std::min<Word>(environment.low_end, stream->footprint.begin);
    environment.high_begin = std::max<Word>(environment.high_begin, stream->footprint.end);
    environment.high_end = pe.resident;
  }
  return environment;
}

// Stops at the horizon, or before an instruction that the JIT's code cannot do. Returns true if it
// stopped because a profile's log of jumps was full.
bool run_scalar_code(Tick& tick, bool checks_each_access) {
  Pe& pe = tick.pe;
  const Code& code = *pe.code;
  ProfileHooks* profiler = tick.profiler;
  jit::Runner runner(
      code.jit({pe.settings.half_format % HalfFormat::count, checks_each_access, tick.is_checked()}),
      *tick.options, profiler != nullptr, tick.is_counted() ? &tick.results.tally_of(code) : nullptr);
  runner.set_environment(environment_of(tick));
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
         static_cast<std::uint16_t>(pe.registers[op.a]) == end_of_task;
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
    const bool may_be_early = op.opcode == opcode_of<System> ? !must_wait(pe, op) : ends_task(pe, op);
    if (!may_be_early || code.has_breakpoint(pe.pc) || !execute_instruction(tick, Timing::early)) break;
  }
  tick.now = now;
  tick.results.ahead_until = std::max(tick.results.ahead_until, pe.ready_at + 1);
  return pe.ready_at >= tick.horizon && !tick.halted();
}

}  // namespace tilevm::wse
