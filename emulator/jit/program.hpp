#pragma once

// A guest program as engines run it: interpreted at first, and compiled once it has run for long enough to
// repay that. No result depends on which of the two runs an instruction.

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "tilevm/emulator/jit/driver/machine_code.hpp"

namespace tilevm {
struct EngineOptions;
}

namespace tilevm::jit {

struct Guest;
struct Routine;
class Interpreter;
class Tally;

// Where compiled code gives up, the interpreter takes over. So a target may record the usual case of an
// instruction for the one, and the whole instruction for the other.
enum class Tier : std::uint8_t { interpreter, compiler };

// What is known of a program before it is lowered. Times are in the target's units.
struct Outline {
  std::uint32_t instruction_count = 0;
  // Roughly the time of one instruction.
  std::uint32_t typical_time = 1;
  // How far compiled code may run past a limit. It must cover the longest instruction with a landing, and the
  // code is quicker if it covers some dozens.
  std::uint32_t overrun = 0;
  // Compiling one instruction takes about as long as interpreting this many.
  std::int64_t instructions_per_compiled_one = 500;
};

// All cores and host threads share one Program. Nothing is lowered until it is needed.
class Program {
 public:
  Program(const Outline& outline, std::function<Guest(Tier)> describe)
      : outline_(outline), describe_(std::move(describe)) {}

 private:
  friend class Breakpoints;
  friend class Runner;

  // The program's two tiers, with or without the log of jumps and the counts of instructions.
  class Variant {
   public:
    Variant(const Program& program, bool logs_jumps, bool counts);
    ~Variant();

    const Interpreter& interpreter();
    // Null until the program is hot, and on a host without an emitter.
    const MachineCode* machine_code() const { return ready_.load(std::memory_order_acquire); }
    // The thread whose time makes the program hot compiles it, while the others go on interpreting.
    void warm(std::uint32_t interpreted_time);
    void compile();

   private:
    Routine lower_for(Tier tier) const;

    const Program& program_;
    bool logs_jumps_;
    bool counts_;
    std::once_flag lowered_;
    std::unique_ptr<Interpreter> interpreter_;
    std::atomic<std::int64_t> time_until_hot_;
    std::once_flag compiled_;
    std::unique_ptr<MachineCode> code_;
    std::atomic<const MachineCode*> ready_ = nullptr;
  };

  Outline outline_;
  std::function<Guest(Tier)> describe_;
  // By whether they log, and then by whether they count.
  mutable Variant variants_[2][2] = {{{*this, false, false}, {*this, false, true}},
                                     {{*this, true, false}, {*this, true, true}}};
};

// One host thread's way to run a program. It is cheap to make.
class Runner {
 public:
  // A runner that logs jumps needs a log in its environment. One with a tally counts its instructions there.
  Runner(const Program& program, const EngineOptions& options, bool logs_jumps = false,
         Tally* tally = nullptr);

  // Runs until an instruction that is the engine's, a refused access or a full log, or else until the clock's
  // time has reached the limit. The run ends before `limit + overrun()`, unless a helper's own cost takes it
  // further. The address is at most the instruction count.
  Progress run(Word* registers, std::uint32_t address, Cost clock, std::uint32_t limit) {
    if (!is_compiled() || !may_begin(clock, limit)) [[unlikely]]
      return run_mixed(registers, {address, 0, clock}, limit);
    return run_compiled(registers, address, clock, limit);
  }

  // Like `run`, but it begins no instruction at the limit or later.
  Progress run_exactly(Word* registers, std::uint32_t address, Cost clock, std::uint32_t limit);

  // `run` for a caller that knows that the program is compiled, the clock below the limit and the log not
  // full.
  Progress run_compiled(Word* registers, std::uint32_t address, Cost clock, std::uint32_t limit) {
    if (entrances_[address].prologue == nullptr) [[unlikely]]
      return run_mixed(registers, {address, 0, clock}, limit);
    const Stop stop = entrances_[address].run(registers, environment, clock, limit);
    if (stop.gave_up != 0) [[unlikely]]
      return run_mixed(registers, stop, limit);
    return {stop.address, stop.clock};
  }

  // Like `run_exactly` without compiled code, which is quicker for a few instructions. The clock must be
  // below the limit, and the log must have room.
  Progress interpret(Word* registers, Progress from, std::uint32_t limit);

  bool is_compiled() const { return entrances_ != nullptr; }
  std::uint32_t overrun() const { return outline_.overrun; }

  // Replaces all of the environment but where it counts.
  void set_environment(Environment other) {
    other.executions = environment.executions;
    other.counters = environment.counters;
    environment = other;
  }

  Environment environment;

 private:
  bool may_begin(Cost clock, std::uint32_t limit) const {
    return time_of(clock) < limit && (environment.log == nullptr || environment.log != environment.log_end);
  }

  Progress run_mixed(Word* registers, Stop from, std::uint32_t limit);
  Progress interpret_cold(Word* registers, Progress from, std::uint32_t limit);
  void look_for_code();

  Outline outline_;
  Program::Variant* variant_;
  Tally* tally_;
  bool may_compile_;
  const Interpreter* interpreter_ = nullptr;
  const Entrance* entrances_ = nullptr;
};

}  // namespace tilevm::jit
