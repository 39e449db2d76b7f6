#pragma once

// A *transition* is a memoised tick. For one control state and one input, it holds the state that follows,
// what the tick tells the PE's neighbours, and what it does to the PE's data.

#include <variant>

#include "tilevm/emulator/wse/memo/control_state.hpp"
#include "tilevm/emulator/wse/memo/signal.hpp"

namespace tilevm::wse {

// A *mover* is a colour's lane in the router, or the stream in a seat. A *move* is a wavelet through a lane,
// or a turn of a stream. The lanes' numbers as movers are their colours.
constexpr unsigned mover_in_seat(unsigned seat) { return colour_count + seat; }
// A number for each mover, in one vector of the host's.
using MoveCounts [[gnu::vector_size(mover_in_seat(memoised_seats))]] = std::int8_t;

// A bit for each of 32 bytes, such as MoveCounts, for which a comparison holds.
[[gnu::always_inline]] inline std::uint32_t bits_where(const auto& holds) {
  using Bits __attribute__((ext_vector_type(sizeof holds))) = bool;
  return std::bit_cast<std::uint32_t>(__builtin_convertvector(holds, Bits));
}

// Takes 1 from the count of each of these movers.
[[gnu::always_inline]] inline void count_down(MoveCounts& counts, std::uint32_t movers) {
  using Bits __attribute__((ext_vector_type(sizeof counts))) = bool;
  counts -= __builtin_convertvector(std::bit_cast<Bits>(movers), MoveCounts) & 1;
}

// Where a memory operand stands, as in its Cursor.
struct CursorPosition {
  std::uint16_t address = 0;
  std::array<std::uint16_t, 4> indices{};
};
// For the destination and the two sources.
using CursorPositions = std::array<CursorPosition, 3>;

// What a tick does to the PE's data, besides its moves. The memo compares actions by their bytes, so they
// have no padding.
namespace action {

// The stream in the seat has its last turn, which is not among the moves and leaves it as `finished`.
struct FinishStream {
  std::size_t seat;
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
  Word number, value;
};
// What `save_address` has done to a DSR.
struct AdvanceDsr {
  std::uint16_t number, address, position;
};
struct StartStream {
  std::uint16_t seat;
  CursorPositions positions;
  const StreamShape* shape;
};
// Takes the first wavelet of a delivery pipe, as the arguments of a task.
struct TakeData {
  std::uint8_t colour;
};
struct TakeCommand {
  Word colour, command;
};
struct StartTask {
  // `served` is that of TaskState afterwards.
  std::uint64_t entry, served;
};
// The host watches this flag, so the Pe's own must stay right.
struct SetInHostCall {
  bool value;
};
struct SetSetup {
  const Setup* setup;
};
struct SendDetail {
  std::uint32_t side;
  SignalDetail detail;
};

}  // namespace action

using Action = std::variant<action::FinishStream, action::LoseCycle, action::Execute, action::Retire,
                            action::SetRegister, action::AdvanceDsr, action::StartStream, action::TakeData,
                            action::TakeCommand, action::StartTask, action::SetInHostCall, action::SetSetup,
                            action::SendDetail>;

// What a tick does besides changing the control state, signalling and counting moves. Most ticks have none of
// this, and the others share a few.
struct Effects {
  // The wiring of the state that follows.
  const Wiring* wiring = nullptr;
  std::vector<Action> actions;
  // The colours whose Forwarding the tick changes or drops.
  std::uint32_t rerouted = 0;
  // The rerouted colours that move in this tick, and so already go the new way.
  std::uint32_t rerouted_moves = 0;
  // A bit for each seat whose stream finishes, and for each whose stream starts or finishes.
  std::uint8_t finished_seats = 0, changed_seats = 0;
  // The main thread is running, and may now be ready in another cycle than before.
  bool runs_main_thread = false;
};

struct KnownState;

// The numbers that stand for a state in the keys of its transitions: one for each wait up to its longest.
struct StateNumbers {
  std::uint32_t first = 0;
  std::uint32_t longest_wait = 0;
};

// A PE that has more than this many cycles to wait for its streams or its router has an idle tick in between.
inline constexpr unsigned longest_sleep = 7;

struct Transition {
  // The first four bits of `flags` are the sides that get a signal. The next three are the cycles until the
  // PE's streams or router need another tick, or 0 if they wait for others. The last says that the wafer's
  // time runs at least to the end of the tick's cycle.
  static constexpr std::uint8_t one_cycle_sleep = 1 << 4, sleep_mask = longest_sleep * one_cycle_sleep;
  static constexpr std::uint8_t active_flag = 1 << 7;

  const KnownState* to = nullptr;
  // The numbers of the state `to`.
  StateNumbers numbers;
  // By the PE's own sides.
  Signals signals{};
  // Null if there are none.
  const Effects* effects = nullptr;
  // A bit for each mover that moves.
  std::uint32_t moves = 0;
  std::uint8_t flags = 0;
  // Nothing has happened, so the state's times still count from the same cycle. A quiet wafer's clock goes
  // back to its last activity, and a time that such a tick has seen pass may then lie ahead again.
  bool is_idle = false;
};

}  // namespace tilevm::wse
