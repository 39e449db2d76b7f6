#pragma once

// A *transition* is a memoised tick. For one control state and one input, it holds the state that follows,
// what the tick tells the PE's neighbours, and what it does to the PE's data.

#include <atomic>
#include <variant>

#include "tilevm/emulator/wse/memo/control_state.hpp"
#include "tilevm/emulator/wse/memo/signal.hpp"

namespace tilevm::wse {

// What the main thread does in a tick, if it is running.
enum class MainStep : std::uint8_t {
  // It is not due.
  waits,
  // It was due, but has run ahead instead.
  has_run_ahead,
  ends_task,
  // Its instruction takes time and touches only data, so it matters to nothing else which one it is.
  works_on_data,
  // Its instruction may touch the control state, so the input has its address and operands.
  steers,
  // What its instruction does depends on more than an input can hold.
  is_unmemoisable,
};

// The part of a tick's input that every tick has (memo/tick_input.hpp).
struct Occasion {
  bool operator==(const Occasion& other) const { return std::memcmp(this, &other, sizeof other) == 0; }

  Signals signals{};
  std::uint16_t waited = 0;
  MainStep step = MainStep::waits;
  std::uint8_t last_turns = 0;
};
static_assert(std::has_unique_object_representations_v<Occasion>);

// A *mover* is a colour's lane in the router, or the stream in a seat. A *move* is a wavelet through a lane,
// or a turn of a stream. The lanes' numbers as movers are their colours.
constexpr unsigned mover_in_seat(unsigned seat) { return colour_count + seat; }
// A number for each mover, in one vector of the host's.
using MoveCounts [[gnu::vector_size(mover_in_seat(memoised_seats))]] = std::int8_t;

// A bit for each mover for which a comparison of MoveCounts holds.
[[gnu::always_inline]] inline std::uint32_t movers_where(const MoveCounts& holds) {
  using Bits __attribute__((ext_vector_type(sizeof holds))) = bool;
  return std::bit_cast<std::uint32_t>(__builtin_convertvector(holds, Bits));
}

// Where a memory operand stands, as in its Cursor.
struct CursorPosition {
  std::uint16_t address = 0;
  std::array<std::uint16_t, 4> indices{};
};
// For the destination and the two sources.
using CursorPositions = std::array<CursorPosition, 3>;

// What a tick does besides its moves. Most ticks have none of these.
namespace action {

// The stream in the seat has its last turn, which is not among the moves and leaves it as `finished`.
struct FinishStream {
  std::uint8_t seat;
  const Stream* finished;
};
// A stream has taken the cycle from the main thread's vector operation.
struct LoseCycle {};
// The main thread's instruction works on data, so the processor executes it as usual.
struct Execute {};
// The main thread's instruction has changed the control state, and other actions have done the rest of it.
struct Retire {
  std::uint32_t cycles;
};
struct SetRegister {
  std::uint8_t number;
  Word value;
};
// What `save_address` has done to a DSR.
struct AdvanceDsr {
  std::uint8_t number;
  std::uint16_t address, position;
};
struct StartStream {
  std::uint8_t seat;
  CursorPositions positions;
  const Stream* stream;
};
// Takes the first wavelet of a delivery pipe, as the arguments of a task. A control wavelet has a `command`.
struct TakeArguments {
  std::uint8_t colour;
  std::optional<Word> command;
};
struct StartTask {
  std::uint16_t entry;
};
// The host watches this flag, so the Pe's own must stay right.
struct SetInHostCall {
  bool value;
};
// Gives the PE its whole setup, of which its new state has a view.
struct SetSetup {
  const Setup* setup;
};
struct SendDetail {
  std::uint8_t side;
  SignalDetail detail;
};

}  // namespace action

using Action =
    std::variant<action::FinishStream, action::LoseCycle, action::Execute, action::Retire,
                 action::SetRegister, action::AdvanceDsr, action::StartStream, action::TakeArguments,
                 action::StartTask, action::SetInHostCall, action::SetSetup, action::SendDetail>;

// A PE that has more than this many cycles to wait for its streams or its router has an idle tick in between.
inline constexpr unsigned longest_sleep = 32;

// What the schedule must know of a tick.
struct TickEnd {
  // The first four bits of `flags` are the sides that get a signal.
  static constexpr std::uint8_t signal_flags = 0xf;
  // The others have these numbers. These two say that `sleep` is 1, or that it is more.
  static constexpr unsigned goes_on = 4, sleeps = 5;
  // The wafer's time runs at least to the end of the tick's cycle.
  static constexpr unsigned is_active = 6;
  // A stream has sent an element of a transfer that is long enough for the batcher.
  static constexpr unsigned sends_long_transfer = 7;

  bool has(unsigned flag) const { return (flags >> flag & 1) != 0; }
  void set(unsigned flag) { flags |= 1U << flag; }

  // By the PE's own sides.
  Signals signals{};
  // The cycles until the PE's streams or router next need a tick, or 0 if they wait for others.
  std::uint8_t sleep = 0;
  std::uint8_t flags = 0;
  // Nothing has happened, so the state's times still count from the same cycle. A quiet wafer's clock goes
  // back to its last activity, and a time that such a tick has seen pass may then lie ahead again.
  bool is_idle = false;
};

struct KnownState;

// A transition is *simple* if its input is only signals and a wait, and it does nothing but make moves. The
// first cache line has all that it takes to check and follow one.
struct alignas(64) Transition {
  // 1 for each mover that moves.
  MoveCounts moves{};
  // A simple transition that has followed this one, and is tried first. At first it is one that never fits.
  mutable std::atomic<const Transition*> likely_next;
  // Both as in `occasion`, and ControlState::longest_wait of the state that the transition leaves.
  Signals signals{};
  std::uint16_t waited = 1;
  std::uint16_t longest_wait = 0;
  TickEnd end;

  const KnownState* to = nullptr;
  std::span<const std::uint64_t> details;
  std::span<const Action> actions;
  Occasion occasion;
  std::uint32_t hash = 0;
  // The colours whose Forwarding the tick changes or drops.
  std::uint32_t rerouted = 0;
  bool is_simple = false;
  // The main thread may now be ready in another cycle than before.
  bool concerns_main_thread = false;
};

}  // namespace tilevm::wse
