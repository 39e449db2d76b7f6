#pragma once

// Moves the payloads of packed PEs, late and in bulk. A memoised tick only counts its moves, so a mover has a
// *debt*: the moves that it has made in simulated time, but not yet on the data. It pays when its stream
// ends, when its route changes, when the main thread could see the difference, and when the debt has reached
// a limit. If it lacks payloads for that, the movers upstream first pay as much as it needs. They owe at
// least that much, since a wavelet cannot be taken before it has been sent.
//
// A cycle's effects come after all of its look-ups. So another PE may have counted one move for which its
// wiring is not yet set.
//
// The payloads that have been paid into a pipe, and not yet out of it, lie in a buffer.

#include "tilevm/emulator/wse/memo/packed_pe.hpp"
#include "tilevm/emulator/wse/pe/job_results.hpp"
#include "tilevm/emulator/wse/state/fabric.hpp"

namespace tilevm::wse {

// The payloads lie right behind it. A pipe has a buffer only while it has payloads.
struct PayloadBuffer {
  Word* first() { return reinterpret_cast<Word*>(this + 1) + begin; }

  // The PE's next buffer, or the next that is free.
  PayloadBuffer* next = nullptr;
  // Tells the PE's pipes apart.
  std::uint32_t pipe = 0;
  std::uint16_t begin = 0;
  std::uint16_t size = 0;
};

// A value for each PE of a band and each of some kinds, such as seats or colours. All PEs' values of one kind
// lie together, so that a kind which no PE uses takes no memory. They begin as zeros.
template <class Value>
class SparseTable {
 public:
  // The kinds lie an odd number of cache lines apart, so that a PE's values do not fall in one cache set.
  SparseTable(std::size_t kinds, std::size_t pes)
      : spacing_(round_up(pes * sizeof(Value), 64) | 64), memory_(kinds * spacing_) {}

  Value& at(std::size_t kind, std::size_t index) const {
    return reinterpret_cast<Value*>(memory_.data() + kind * spacing_)[index];
  }

 private:
  std::size_t spacing_;
  MappedMemory memory_;
};

// Works on a band of rows, whose PEs are named by their index in it.
class DeferredMoves {
 public:
  DeferredMoves(Fabric& fabric, std::span<Pe> pes, std::span<PackedPe> packed, JobResults& results);

  StreamProgress& progress(std::size_t index, unsigned seat) const { return seats_.at(seat, index); }

  // Sets the moves left of a stream that has no debt.
  void allow_turns(std::size_t index, unsigned seat, const StreamPlan& plan) {
    const std::uint64_t before_last = plan.turns - 1 - progress(index, seat).paid_turns;
    set_limit(index, seat, std::min<std::uint64_t>(largest_debt, before_last), before_last <= largest_debt);
  }
  // A free seat has no debt, and is never short of moves.
  void free_seat(std::size_t index, unsigned seat) { set_limit(index, seat, largest_debt, false); }
  // Lets each mover pay whose debt has reached the limit.
  void renew_moves(std::size_t index);

  // The mover may still owe `rest` moves afterwards.
  void pay(std::size_t index, unsigned mover, int rest = 0) {
    if (debt_of(index, mover) > rest) reduce_debt({static_cast<std::uint32_t>(index), mover, rest});
  }
  void pay_streams(std::size_t index);
  // Pays for the stream's last turn too, and frees its seat.
  void finish_stream(std::size_t index, unsigned seat);
  // The wavelets that the PE has sent on a colour, and that Lane::sent does not yet count.
  std::uint64_t& sent(std::size_t index, unsigned colour) const { return sent_.at(colour, index); }
  // Brings Lane::sent up to date, which no tick reads. The PE's streams must have no debt.
  void count_sent_wavelets(std::size_t index);

  // Takes the first payload of a pipe, whose own mover must have no debt.
  Word take(std::size_t index, unsigned colour, unsigned side);
  // Makes room for payloads that were taken, at the front of a pipe.
  Word* prepend(std::size_t index, unsigned colour, unsigned side, unsigned count);
  // Makes room for payloads at the end of a pipe.
  Word* append(std::size_t index, unsigned colour, unsigned side, unsigned count);
  // Puts a payload into the pipe that a PE's router sends to at this side.
  void pass_on(std::size_t index, unsigned colour, unsigned side, Word payload);
  // What a PE of the band's first or last row has last passed on to the band beyond that side.
  Word& edge_payload(unsigned side, std::size_t x) { return edge_payloads_[2 * x + side % 2]; }

  // The moves that have been paid for, in how many payments, and the streams that have ended.
  struct Work {
    std::uint64_t moves = 0;
    std::uint64_t payments = 0;
    std::uint64_t streams = 0;
    // A stream that has paid has so much left to send that a batch would be quicker.
    bool has_long_transfer = false;
  } work;

 private:
  struct Demand {
    std::uint32_t index;
    std::uint32_t mover;
    // What the mover may still owe afterwards.
    int debt;
  };

  // The stream in the seat may have so many more turns before it must pay or, with `ends_stream`, has its
  // last.
  void set_limit(std::size_t index, unsigned seat, std::uint64_t turns, bool ends_stream) {
    PackedPe& pe = packed_[index];
    const std::uint32_t mover = 1U << mover_in_seat(seat);
    progress(index, seat).debt_at_limit = static_cast<std::uint8_t>(turns);
    pe.moves_left_of(mover_in_seat(seat)) = static_cast<std::int8_t>(turns);
    pe.must_pay_at_limit = ends_stream ? pe.must_pay_at_limit & ~mover : pe.must_pay_at_limit | mover;
  }
  int debt_of(std::size_t index, unsigned mover) const {
    const int limit =
        mover < colour_count ? largest_debt : progress(index, mover - colour_count).debt_at_limit;
    return limit - packed_[index].moves_left_of(mover);
  }
  Demand demand_for(std::size_t index, unsigned colour, unsigned side, int missing) const;
  void reduce_debt(Demand demand);
  PayloadBuffer*& buffer_of(std::size_t index, std::uint32_t pipe) const;
  Word* remove(PayloadBuffer*& link, unsigned count);
  Word* append(PayloadBuffer*& link, std::uint32_t pipe, unsigned count);
  bool move_wavelets(Demand& demand);
  bool move_elements(Demand& demand);

  Fabric& fabric_;
  std::span<Pe> pes_;
  std::span<PackedPe> packed_;
  JobResults& results_;
  // By side, how far away the neighbour's index lies. The ramp's is 0.
  std::array<std::ptrdiff_t, side_count> distances_;
  SparseTable<StreamProgress> seats_;
  // By colour.
  SparseTable<std::uint64_t> sent_;
  std::vector<Word> edge_payloads_;
  std::vector<Demand> demands_;

  // The payloads that a buffer can hold.
  unsigned buffer_capacity_;
  Arena buffer_arena_;
  // The buffer that was freed last is used first, since it is still in the host's cache.
  PayloadBuffer* free_buffers_ = nullptr;
};

}  // namespace tilevm::wse
