#pragma once

// What stands in for a PE's streams, tasks and router while its ticks are memoised (memo/packing.hpp).

#include "tilevm/emulator/wse/memo/memo.hpp"

namespace tilevm::wse {

// The most moves that a mover may owe (memo/deferred_moves.hpp).
inline constexpr std::int8_t largest_debt = 64;

struct PayloadBuffer;

// A tick without effects touches only the fields up to `last`.
struct alignas(64) PackedPe {
  const ControlState& control() const { return last->to->control; }
  std::int8_t& moves_left_of(unsigned mover) { return reinterpret_cast<std::int8_t*>(&moves_left)[mover]; }

  // The main thread's next step may have the setup among its details.
  void set_setup(const Setup* whole) {
    if (std::exchange(setup, whole) != whole) next_step = unknown_details;
  }

  // How often each mover may yet move before its debt is at the limit, or its stream has its last turn.
  MoveCounts moves_left = MoveCounts{} + largest_debt;
  // The numbers of the PE's control state.
  StateNumbers numbers;
  // The cycle from which the state counts its times.
  Cycle since = 0;
  // When the main thread is due. Unless it is running, this has passed or is `never`.
  Cycle ready_at = never;
  // What the main thread does then, if that is already certain.
  DetailsId next_step = unknown_details;
  // A bit for each mover that must pay once it has no moves left. Any other then has its last turn.
  std::uint32_t must_pay_at_limit = UINT32_MAX;
  // The transition that has led to the PE's control state.
  const Transition* last = nullptr;

  // TaskState::served, unless the PE is idle.
  std::uint64_t served_tasks = 0;
  // The whole setup, of which the state may have only a view.
  const Setup* setup = nullptr;
  // The wiring by which the PE's debts are paid. It is the state's, once the effects of the last tick are
  // done.
  const Wiring* wiring = nullptr;
  // The first in the list of its pipes' buffers.
  PayloadBuffer* buffers = nullptr;
};

// What a control state leaves out of a stream.
struct alignas(64) StreamProgress {
  std::uint64_t paid_turns = 0;
  Cycle started_at = 0;
  Word factor = 0;
  // Cursor::value of the destination and the two sources.
  std::array<Word, 3> values{};
  CursorPositions positions;
  // The stream's debt once it has no moves left.
  std::uint8_t debt_at_limit = 0;
};

}  // namespace tilevm::wse
