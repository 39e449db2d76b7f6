#pragma once

// Moves the payloads of packed PEs, late and in bulk. A memoised tick only counts its moves, so a mover has a
// *debt*: the moves that it has made in simulated time, but not yet on the data. It pays when its stream
// ends, when its route changes, when the main thread could see the difference, and when the debt has reached
// a limit. If it lacks payloads for that, the movers upstream first pay as much as it needs. They owe at
// least that much, since a wavelet cannot be taken before it has been sent.
//
// The payloads that have been paid into a pipe, and not yet out of it, lie in a buffer.

#include "tilevm/emulator/wse/memo/memo.hpp"
#include "tilevm/emulator/wse/pe/job_results.hpp"
#include "tilevm/emulator/wse/state/fabric.hpp"
#include "tilevm/emulator/wse/vector/kernels.hpp"

namespace tilevm::wse {

inline constexpr std::int8_t largest_debt = 64;

// The payloads lie right behind it.
struct PayloadBuffer {
  Word* payloads() { return reinterpret_cast<Word*>(this + 1); }

  // The PE's next buffer.
  PayloadBuffer* next = nullptr;
  std::uint16_t colour = 0;
  std::uint16_t side = 0;
  std::uint16_t begin = 0;
  std::uint16_t end = 0;
};

// What a simple tick touches of a packed PE, in one cache line.
struct alignas(64) PackedPe {
  const KnownState& known_state() const { return *last->to; }
  const ControlState& state() const { return last->to->control; }
  const Setup& setup() const { return state().has_whole_setup ? *state().setup : *setup_beyond_view; }

  // How often each mover may yet move before it must be looked at: before its debt is too large, or its
  // stream has its last turn.
  MoveCounts moves_left = MoveCounts{} + largest_debt;
  // The transition that has led to the PE's control state, and the cycle from which that counts its times.
  const Transition* last = nullptr;
  Cycle since = 0;
  // When the main thread is due, or `never` if it is not running.
  Cycle ready_at = never;
  // The whole setup, while the state has only a view of it.
  const Setup* setup_beyond_view = nullptr;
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

// Works on a band of rows, whose PEs are named by their index in it.
class DeferredMoves {
 public:
  DeferredMoves(Fabric& fabric, std::span<Pe> pes, std::span<PackedPe> packed, JobResults& results);

  StreamProgress& progress(std::size_t index, unsigned seat) const {
    return reinterpret_cast<StreamProgress*>(seats_.data())[seat * (packed_.size() | 1) + index];
  }
  // Sets the moves left of a stream that has no debt.
  void allow_turns(std::size_t index, unsigned seat, const Stream& stream);
  // Lets each mover that has no moves left pay. Returns the seats of those that are at their last turn.
  std::uint8_t renew_moves(std::size_t index) {
    const std::uint32_t stopped = movers_where(packed_[index].moves_left == 0);
    return stopped != 0 ? renew_moves(index, stopped) : 0;
  }

  void pay(std::size_t index, unsigned mover) { reduce_debt({static_cast<std::uint32_t>(index), mover, 0}); }
  void pay_streams(std::size_t index);
  // Pays for the stream's last turn too, and frees its seat.
  void finish_stream(std::size_t index, unsigned seat);
  // A free seat has no debt, and is never short of moves.
  void free_seat(std::size_t index, unsigned seat) {
    progress(index, seat).debt_at_limit = packed_[index].moves_left[mover_in_seat(seat)] = largest_debt;
  }

  // Takes the first payload of a pipe, whose own mover must have no debt.
  Word take(std::size_t index, unsigned colour, unsigned side);
  // Makes room for payloads that were taken, at the front of a pipe.
  Word* prepend(std::size_t index, unsigned colour, unsigned side, unsigned count);
  const PayloadBuffer* first_buffer(std::size_t index) const { return buffers_[index]; }
  // Makes room for payloads at the end of a pipe.
  Word* append(std::size_t index, unsigned colour, unsigned side, unsigned count);
  // Puts payloads into the pipe that a PE's router sends to at this side.
  void pass_on(std::size_t index, unsigned colour, unsigned side, std::span<const Word> payloads);
  // What a PE of the band's first or last row has last passed on to the band beyond that side.
  Word& edge_payload(unsigned side, std::size_t x) { return edge_payloads_[2 * x + side % 2]; }

  // The moves that have been paid for, in how many payments, and the streams that have ended.
  struct Work {
    std::uint64_t moves = 0;
    std::uint64_t payments = 0;
    std::uint64_t streams = 0;
  } work;

 private:
  struct Demand {
    std::uint32_t index;
    std::uint32_t mover;
    // What the mover may still owe afterwards.
    int debt;
  };

  std::uint8_t renew_moves(std::size_t index, std::uint32_t movers);
  int debt_of(std::size_t index, unsigned mover) const;
  PayloadBuffer** link_to_buffer(std::size_t index, unsigned colour, unsigned side);
  std::optional<Demand> demand_for(std::size_t index, unsigned colour, unsigned side, unsigned count);
  std::optional<Demand> demand_of_mover(std::size_t index, unsigned mover, unsigned moves);
  void reduce_debt(Demand demand);
  Word* remove(std::size_t index, unsigned colour, unsigned side, unsigned count);
  void recycle_buffers();
  void move_wavelets(std::size_t index, unsigned colour, unsigned count);
  std::array<ElementRun, 3> open_operands(std::size_t index, const Stream& stream, StreamProgress& own,
                                          unsigned turns);
  void move_elements(std::size_t index, unsigned seat, unsigned turns);

  Fabric& fabric_;
  std::span<Pe> pes_;
  std::span<PackedPe> packed_;
  JobResults& results_;
  // By side, how far away the neighbour's index lies.
  std::array<std::ptrdiff_t, 4> distances_;
  // The same seat of all PEs lies together, so that one that no PE uses takes no memory.
  MappedMemory seats_;
  // By index, the first of the PE's buffers.
  std::vector<PayloadBuffer*> buffers_;
  std::vector<Word> edge_payloads_;
  std::vector<Demand> demands_;

  // The payloads that a buffer can hold.
  unsigned buffer_capacity_;
  Arena buffer_arena_;
  // The buffer that was freed last is used first, since it is still in the host's cache.
  PayloadBuffer* free_buffers_ = nullptr;
  // Buffers that the move under way has emptied, and is still reading.
  PayloadBuffer* emptied_buffers_ = nullptr;
};

}  // namespace tilevm::wse
