#pragma once

// The state of one thread of a tile, which Graphcore calls a context.

#include <array>
#include <cstring>
#include <optional>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/float_unit.hpp"

namespace tilevm::ipu {

// Contexts are numbered by worker, with the supervisor last.
inline constexpr std::uint32_t supervisor_id = most_workers;

class RegisterFile {
 public:
  // Beyond the chip's registers: four words for the writes that it ignores, and then the worker's number and
  // the state of `rpt`, which the JIT thus reaches like any register.
  static constexpr std::uint8_t discard = reg::count;
  static constexpr std::uint8_t worker_id = discard + 4;
  static constexpr std::uint8_t repeat_count = worker_id + 1;
  static constexpr std::uint8_t repeat_first = repeat_count + 1;
  static constexpr std::uint8_t repeat_end = repeat_count + 2;
  static constexpr std::uint8_t size = repeat_count + 3;

  template <class Value>
  Value read(std::uint32_t number) const {
    Value value;
    std::memcpy(static_cast<void*>(&value), &words_[number], sizeof value);
    return value;
  }

  template <class Value>
  void write(std::uint32_t number, Value value) {
    std::memcpy(&words_[destinations[number]], &value, sizeof value);
  }

  // Also reaches the registers that instructions cannot write.
  void force(std::uint32_t number, Word value) { words_[number] = value; }

 private:
  static constexpr auto destinations = [] {
    std::array<std::uint8_t, size> table{};
    for (std::size_t number = 0; number < table.size(); ++number)
      table[number] = number >= reg::count || reg::is_writable(number) ? number : discard;
    return table;
  }();

  alignas(sizeof(Vector)) std::array<Word, size> words_{};
};

struct Fault {
  // The instruction to blame.
  Word address = 0;
  Diagnostic diagnostic;
};

// A worker or the supervisor. Its registers and accumulators survive from one start to the next.
struct Context {
  // The JIT takes these three together as its array of registers, so they must come first.
  RegisterFile registers;
  FloatUnit float_unit;
  // The words of check::CheckRegister.
  std::array<Word, 4> for_checks{};
  Word pc = 0;
  // The first cycle in which it can issue again or, after a fault, the cycle of the fault.
  Cycle ready_at = 0;
  // The cycle from which the supervisor may have this worker's turns. It is `never` while the context runs.
  Cycle idle_from = 0;
  // A bit for each register that the launch set.
  std::uint32_t given_registers = 0;
  // The cycles from one of a worker's turns to the next, which is the number of workers.
  std::uint32_t round = 0;
  ThreadStatistics statistics;
  std::optional<Fault> fault;

  std::uint32_t id() const { return statistics.thread; }
  bool is_supervisor() const { return id() == supervisor_id; }
  bool running() const { return idle_from == never; }
  void stop() { idle_from = ready_at; }
  // Worker n has the cycles that are n modulo the round.
  Cycle first_turn_from(Cycle cycle) const {
    const Cycle turn = cycle - cycle % round + id();
    return turn >= cycle ? turn : turn + round;
  }

  Word repeat_count() const { return registers.read<Word>(RegisterFile::repeat_count); }
  Word repeat_first() const { return registers.read<Word>(RegisterFile::repeat_first); }
  Word repeat_end() const { return registers.read<Word>(RegisterFile::repeat_end); }

  // At the end of a `rpt` body. Returns whether the body runs again.
  bool count_repeat() {
    if (repeat_count() == 0) return false;
    registers.force(RegisterFile::repeat_count, repeat_count() - 1);
    return repeat_count() != 0;
  }

  // Each of a worker's slots is a whole round of cycles.
  void spend_slots(std::uint64_t issuing, std::uint64_t waiting) {
    statistics.issuing += issuing * round;
    statistics.waiting += waiting * round;
    ready_at += (issuing + waiting) * round;
  }

  // Returns false, so that a failed check can end with it.
  bool fail(Word address, Diagnostic diagnostic) {
    fault = Fault{address, std::move(diagnostic)};
    return false;
  }
};

}  // namespace tilevm::ipu
