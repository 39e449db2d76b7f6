#include "tilevm/emulator/wse/processor/processor.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/float_exceptions.hpp"
#include "tilevm/emulator/wse/pe/tasks.hpp"
#include "tilevm/emulator/wse/processor/services.hpp"

namespace tilevm::wse {
namespace {

constexpr std::uint32_t setup_instruction_limit = 10'000'000;

// The machine on which the meanings of isa/ are executed. Every access is checked, and seen by the observer.
class Processor {
 public:
  Processor(Tick& tick, Timing timing) : tick_(tick), timing_(timing) {}

  Word read(std::uint8_t number) const { return tick_.pe.registers[number]; }
  void write(std::uint8_t number, Word value) { tick_.write_register(number, value); }

  template <class Value>
  std::optional<Value> load(Word address) {
    const Word value = tick_.load(static_cast<std::uint16_t>(address), sizeof(Value));
    return tick_.halted() ? std::nullopt : std::optional(static_cast<Value>(value));
  }

  template <class Value>
  void store(Word address, Value value) {
    tick_.store(static_cast<std::uint16_t>(address), sizeof(Value), value);
  }

  Word next_address() const { return tick_.pe.pc + 1U; }

  void jump(Word address) {
    destination = static_cast<std::uint16_t>(address);
    if (*destination == end_of_task)
      charge_task_end(tick_);
    else if (const Slot* target = tick_.pe.code->at(*destination))
      tick_.pe.ready_at += target->landing_cycles;
    else
      tick_.fault("jump to {:#x}, where there is no instruction", *destination);
  }

  static SingleFormat single_format() { return {}; }
  HalfFormat half_format() const { return tick_.pe.half_format(); }
  void invalid_instruction() { tick_.fault("there is no instruction at {:#x}", tick_.pe.pc); }

  bool check_divisor(Word divisor) {
    if (divisor == 0) tick_.fault("division by zero");
    return divisor != 0;
  }

  void refuse(const CustomInstruction& custom, const CustomInstruction::Inputs& inputs) {
    tick_.fault("{}", custom.explain_failure(inputs));
  }

  void system(const Operation& op) { completed = perform_service(tick_, op, timing_); }

  // Where the instruction jumps to, if it does.
  std::optional<std::uint16_t> destination;
  // False if the instruction has to wait, or cannot be executed early.
  bool completed = true;

 private:
  Tick& tick_;
  Timing timing_;
};

void finish_task(Pe& pe) {
  pe.state = Pe::State::idle;
  pe.may_have_task = true;
  if (std::exchange(pe.tasks.return_unblocks_host, false)) pe.tasks.in_host_call = false;
}

// An instruction that waits for a microthread is announced only the first time that it tries.
void announce(const Tick& tick, Observer& observer) {
  if (tick.pe.microthread_wait == 0) observer.before(tick.step_at(main_thread, tick.pe.pc));
}

// Executes the next instruction in its own cycle, and shows it to the observer if there is one.
void execute_on_time(Tick& tick) {
  const Pe& pe = tick.pe;
  const auto execute = [&] { return execute_instruction(tick, Timing::on_time); };
  if (tick.recorder == nullptr || pe.code->at(pe.pc) == nullptr) {
    if (pe.code->has_breakpoint(pe.pc)) [[unlikely]]
      if (tick.options != nullptr && tick.options->observer != nullptr)
        announce(tick, *tick.options->observer);
    execute();
    return;
  }
  StepRecorder& recorder = *tick.recorder;
  const Step step = tick.step_at(main_thread, pe.pc);
  if (recorder.observer->interest.pauses) announce(tick, *recorder.observer);
  if (pe.pc == pe.task_entry) std::swap(recorder.effects, recorder.task_start_effects[step.core]);
  tick.observe(step, execute);
}

// A debugger may not be shown the task's first instruction, so it gets the effects of the start at once.
[[gnu::noinline]] void show_task_start(const Tick& tick) {
  Observer& observer = *tick.recorder->observer;
  if (tick.effects->empty() || observer.debug_hooks() == nullptr) return;
  observer.instruction({.cycle = tick.now,
                        .core = tick.fabric.core_of(tick.pe),
                        .address = tick.pe.task_entry,
                        .effects = *tick.effects});
  tick.effects->clear();
}

bool start_and_record_task(Tick& tick) {
  if (tick.recorder != nullptr) {
    tick.effects = &tick.recorder->task_start_effects[tick.fabric.core_of(tick.pe)];
    // Any effects still here are those of a task without instructions, which may have begun outside the
    // selection.
    if (tick.recorder->observer->interest.is_selective) tick.effects->clear();
  }
  tick.moved_wavelet = false;
  const bool started = start_task(tick);
  if (tick.effects != nullptr) show_task_start(tick);
  tick.effects = nullptr;
  if (tick.moved_wavelet && tick.profiler != nullptr) tick.profiler->took_wavelet_for_task(tick);
  return started;
}

}  // namespace

bool execute_instruction(Tick& tick, Timing timing) {
  Pe& pe = tick.pe;
  const Slot* slot = pe.code->at(pe.pc);
  if (slot == nullptr) {
    tick.fault("execution runs past the program's code, to {:#x}", pe.pc).address = pe.pc - 1;
    return false;
  }
  if (tick.is_checked()) [[unlikely]]
    check_instruction(tick, slot->operation);
  if (pe.unmasked_exceptions != 0 && faults_on_exception(tick, slot->operation)) [[unlikely]]
    return false;
  pe.ready_at = tick.now + slot->cycles;
  Processor processor(tick, timing);
  Operations::handlers<Processor>[slot->operation.opcode](processor, slot->operation);
  ProfileHooks* profiler = tick.profiler;
  if (!processor.completed || tick.halted()) {
    pe.ready_at = tick.now + (timing == Timing::on_time ? 1 : 0);
    if (profiler != nullptr && timing == Timing::on_time) profiler->stalled(tick);
    return false;
  }
  if (profiler != nullptr) profiler->executed(tick, pe.pc, timing == Timing::early);
  retire_instruction(tick, processor.destination.value_or(pe.pc + 1));
  return true;
}

bool step_main_thread(Tick& tick) {
  Pe& pe = tick.pe;
  // Some instructions take no time.
  while (pe.ready_at <= tick.now && pe.state == Pe::State::running) {
    if (pe.pc != end_of_task) {
      execute_on_time(tick);
      // The instruction may have changed what a stream is waiting for.
      if (!pe.streams.empty()) tick.again_at(tick.now + 1);
    } else {
      finish_task(pe);
    }
  }
  if (pe.state == Pe::State::idle) {
    if (!start_and_record_task(tick)) return false;
    charge_task_start(tick);
  }
  return pe.state == Pe::State::running;
}

void run_setup(Tick& tick, std::uint16_t entry) {
  Pe& pe = tick.pe;
  tick.setting_up = true;
  enter_task(pe, entry);
  for (std::uint32_t count = 0; pe.pc != end_of_task && !tick.halted(); ++count) {
    if (count == setup_instruction_limit)
      tick.fault("{} has not returned after {} instructions", setup_symbol, count);
    else
      execute_instruction(tick, Timing::on_time);
  }
  pe.ready_at = pe.vector_from = pe.vector_until = 0;
  if (!tick.halted()) pe.state = Pe::State::idle;
}

}  // namespace tilevm::wse
