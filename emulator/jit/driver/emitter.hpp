#pragma once

// What the driver needs from a host. An emitter turns single operations into the host's instructions. It
// knows nothing of blocks, costs or exits, and keeps the clock and the limit wherever it likes.

#include <memory>

#include "tilevm/emulator/jit/driver/allocation.hpp"

namespace tilevm::jit {

enum class Label : std::uint32_t {};

class Emitter {
 public:
  // No call of a function below writes more than this, with its code out of line.
  static constexpr std::size_t most_bytes_each = 512;

  virtual ~Emitter() = default;

  virtual HostRegisters host_registers() const = 0;

  // Places.

  virtual Label new_label() = 0;
  virtual void place(Label label) = 0;
  virtual void align_loop() = 0;
  // Writes the code that is out of line. After this, labels have addresses. Returns false if the code is
  // longer than the host's jumps can reach.
  virtual bool finish() = 0;
  virtual const std::uint8_t* address_of(Label label) const = 0;

  // Entering and leaving. The driver moves registers between each begin and end.

  // Begins an Entrance::Prologue at the label.
  virtual void begin_prologue(Label label) = 0;
  virtual void end_prologue() = 0;
  // Says what the run will return. The address is a word operand.
  virtual void begin_stop(Operand address, bool gave_up) = 0;
  virtual void end_stop() = 0;

  // Registers. Those that are not in the host's are in the run's array or, for temporaries, on the stack.

  // What follows finds its operands by this assignment.
  virtual void assume(const Assignment& assignment) = 0;
  // These move one word register out of or into a host register, and disturb nothing else.
  virtual void save(std::size_t host, unsigned number) = 0;
  virtual void restore(std::size_t host, unsigned number) = 0;

  // Emits any operation that neither fails, calls nor jumps.
  virtual void execute(const Op& op) = 0;
  virtual void check_bounds(const Claim& claim, Label refused) = 0;
  // The clock's time must be up to date.
  virtual void stamp(const Claim& claim, Label refused) = 0;

  // Calls. The driver saves word registers before `call`, and restores them before using the result.

  virtual void call(const Helper& helper, const VectorSet& live) = 0;
  virtual void jump_if_refused(Label label) = 0;
  virtual void charge_result() = 0;
  virtual void call(const CallFunction& op, const VectorSet& live) = 0;
  virtual void keep_result(Operand destination) = 0;

  // Time.

  virtual void charge(Cost cost) = 0;
  virtual void charge(const Cost* table, Operand index) = 0;
  virtual void keep_time(Operand destination) = 0;
  virtual void jump_if_time_is(bool up, Label label) = 0;
  // Time is up once the log is full.
  virtual void log_jump(std::uint32_t from, Operand target) = 0;
  // These two change the last entry: to stand for laps, and to say when the last of them began.
  virtual void mark_laps(std::uint32_t lap_time) = 0;
  virtual void log_last_lap(std::int32_t from_now) = 0;

  // Jumps.

  virtual void jump(Label label) = 0;
  virtual void jump_if(const Condition& condition, bool truth, Label label) = 0;
  // Jumps to `table[index]`. It first does `begin_stop(index, true)`, so an entry for an address without code
  // can point straight at an epilogue.
  virtual void jump_through(const std::uint8_t* const* table, Operand index) = 0;
};

// Makes an emitter that writes to the buffer.
using EmitterFactory = std::unique_ptr<Emitter> (*)(const Routine& routine, std::span<std::uint8_t> buffer);

}  // namespace tilevm::jit
