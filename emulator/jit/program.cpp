#include "tilevm/emulator/jit/program.hpp"

#include "tilevm/emulator/jit/host.hpp"
#include "tilevm/emulator/jit/interpreter/interpreter.hpp"
#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/emulator/jit/tally.hpp"
#include "tilevm/emulator/launch.hpp"

namespace tilevm::jit {
namespace {

// Mapping and protecting the pages takes as long as compiling this many instructions.
constexpr std::int64_t fixed_work = 64;
// A long run looks this often, in instructions, whether its program has become hot.
constexpr std::uint32_t instructions_between_looks = 4096;

}  // namespace

Program::Variant::Variant(const Program& program, bool logs_jumps, bool counts)
    : program_(program),
      logs_jumps_(logs_jumps),
      counts_(counts),
      time_until_hot_(program.outline_.instructions_per_compiled_one *
                      (program.outline_.instruction_count + fixed_work) * program.outline_.typical_time) {}

Program::Variant::~Variant() = default;

Routine Program::Variant::lower_for(Tier tier) const {
  Guest guest = program_.describe_(tier);
  guest.conventions.logs_jumps = logs_jumps_;
  guest.conventions.counts_instructions = counts_;
  if (tier == Tier::compiler)
    guest.longest_block = program_.outline_.overrun - guest.conventions.longest_landing();
  Routine routine = lower(guest);
  verify(routine);
  return routine;
}

const Interpreter& Program::Variant::interpreter() {
  std::call_once(lowered_,
                 [this] { interpreter_ = std::make_unique<Interpreter>(lower_for(Tier::interpreter)); });
  return *interpreter_;
}

void Program::Variant::warm(std::uint32_t interpreted_time) {
  if (time_until_hot_.load(std::memory_order_relaxed) <= 0) return;
  const std::int64_t before = time_until_hot_.fetch_sub(interpreted_time, std::memory_order_relaxed);
  if (before > 0 && before <= interpreted_time) compile();
}

void Program::Variant::compile() {
  std::call_once(compiled_, [this] {
    time_until_hot_.store(0, std::memory_order_relaxed);
    if (!host_has_emitter()) return;
    code_ = compile_for_host(lower_for(Tier::compiler), program_.outline_.overrun);
    ready_.store(code_.get(), std::memory_order_release);
  });
}

Runner::Runner(const Program& program, const EngineOptions& options, bool logs_jumps, Tally* tally)
    : outline_(program.outline_),
      variant_(&program.variants_[logs_jumps ? 1 : 0][tally != nullptr ? 1 : 0]),
      tally_(tally),
      may_compile_(options.engine == Engine::fast) {
  if (tally != nullptr) environment.executions = &(*tally)[0];
  if (may_compile_ && options.compiles_at_once) variant_->compile();
  look_for_code();
}

void Runner::look_for_code() {
  const MachineCode* code = may_compile_ ? variant_->machine_code() : nullptr;
  if (code == nullptr) return;
  synchronise_with_new_code();
  entrances_ = code->entrances.data();
  if (tally_ != nullptr) environment.counters = tally_->counters_of(*code);
}

Progress Runner::interpret(Word* registers, Progress from, std::uint32_t limit) {
  if (interpreter_ == nullptr || !is_compiled()) return interpret_cold(registers, from, limit);
  return interpreter_->run(registers, environment, from, limit);
}

[[gnu::noinline]] Progress Runner::interpret_cold(Word* registers, Progress from, std::uint32_t limit) {
  if (interpreter_ == nullptr) interpreter_ = &variant_->interpreter();
  const Progress progress = interpreter_->run(registers, environment, from, limit);
  if (may_compile_ && entrances_ == nullptr) {
    variant_->warm(time_of(progress.clock) - time_of(from.clock));
    look_for_code();
  }
  return progress;
}

// Where there is compiled code, the interpreter only takes single steps to its next entrance.
Progress Runner::run_mixed(Word* registers, Stop from, std::uint32_t limit) {
  Progress progress{from.address, from.clock};
  for (bool gave_up = from.gave_up != 0; may_begin(progress.clock, limit);) {
    if (!gave_up && entrances_ != nullptr && entrances_[progress.address].prologue != nullptr) {
      const Stop stop = entrances_[progress.address].run(registers, environment, progress.clock, limit);
      progress = {stop.address, stop.clock};
      gave_up = stop.gave_up != 0;
      if (!gave_up) break;
    } else {
      const std::uint32_t slice =
          entrances_ != nullptr ? 1 : instructions_between_looks * outline_.typical_time;
      const std::uint32_t slice_end = std::min(limit, time_of(progress.clock) + slice);
      progress = interpret(registers, progress, slice_end);
      gave_up = false;
      if (time_of(progress.clock) < slice_end) break;
    }
  }
  return progress;
}

Progress Runner::run_exactly(Word* registers, std::uint32_t address, Cost clock, std::uint32_t limit) {
  Progress progress{address, clock};
  if (may_compile_ && time_of(clock) + overrun() < limit) {
    progress = run(registers, address, clock, limit - overrun());
    if (time_of(progress.clock) + overrun() < limit) return progress;
  }
  return may_begin(progress.clock, limit) ? interpret(registers, progress, limit) : progress;
}

}  // namespace tilevm::jit
