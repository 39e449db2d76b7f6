#pragma once

// The debugger's variables and expressions. This folder returns data, and leaves the talking to front ends:
//
//   frame.hpp       what the folder needs of a stopped thread
//   variables.hpp   a program's variables, by scope and by name
//   type.hpp        their types
//   value.hpp       where a value's bits are, its parts, and reading and writing it
//   format.hpp      a value as text
//   expression.hpp  expressions in C and CSL
//   completion.hpp  the names that could continue an expression
//
// Bad requests and unreadable memory throw Error. A value that the optimiser lost is no error until something
// computes with it.

#include <string_view>

#include "tilevm/emulator/machine.hpp"

namespace tilevm::values {

class Variables;

// A stopped thread and its core. Each method does what Machine's of the same name does.
class ThreadView {
 public:
  virtual ~ThreadView() = default;

  virtual void read(Space space, std::uint32_t address, std::span<std::uint8_t> out) const = 0;
  virtual void write(Space space, std::uint32_t address, ByteView data) = 0;
  virtual std::optional<Placement> locate(std::string_view name) const = 0;
  virtual std::span<const std::uint32_t> constants() const = 0;
  // The calls under way, innermost first.
  virtual std::vector<CallFrame> call_frames() const = 0;
  // The general registers come first, in the order of their numbers.
  virtual std::vector<RegisterValue> registers() const = 0;
  // Sets entry `index` of `registers`.
  virtual void set_register(std::uint32_t index, std::uint32_t value) = 0;
};

// One function's view of a stopped thread. It is out of date once the thread has run, or after an assignment.
struct Frame {
  // Those of the core's program.
  const Variables& variables;
  ThreadView& thread;
  // From Machine::call_frames. Without one, as for a thread that is not running, only globals are in scope.
  std::optional<CallFrame> call;
  // How many of DebugInfo::inlined_calls lead to the function. By default, all.
  std::size_t inlined_calls = SIZE_MAX;
};

}  // namespace tilevm::values
