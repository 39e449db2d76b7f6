#pragma once

// The ring of run.hpp in closed form. Every seated tasklet issues once a revolution, so the one that is n
// instructions from an event reaches it n revolutions on, whatever the others do meanwhile. Only the number
// of cycles in a revolution changes.

#include <bit>

#include "tilevm/emulator/dpu/run.hpp"

namespace tilevm::dpu {

// One seat in one revolution, counted from where the closed form took over. Turns compare in the order in
// which they come.
using Turn = std::uint32_t;
// A turn for each bit of a Mask, whether or not the ring has that seat.
inline constexpr Turn turns_per_revolution = 32;
inline constexpr Turn no_turn = UINT32_MAX;

constexpr std::uint32_t seat_of(Turn turn) { return turn % turns_per_revolution; }
constexpr std::uint32_t revolution_of(Turn turn) { return turn / turns_per_revolution; }
constexpr Turn start_of(std::uint32_t revolution) { return revolution * turns_per_revolution; }

// The first turn of one of `seats` that is not before `turn`.
constexpr Turn first_turn_from(Turn turn, Mask seats) {
  return turn + std::countr_zero(std::rotr(seats, static_cast<int>(seat_of(turn))));
}

class Revolver {
 public:
  explicit Revolver(const Seating& seating)
      : ring_(seating.ring),
        occupied_(seating.occupied),
        size_(std::popcount(ring_)),
        origin_(seating.cycle),
        fewest_seats_(seating.fewest_seats),
        reciprocal_(UINT64_MAX / fewest_seats_) {}

  // Brings the ring's description up to date, at the start of a revolution.
  void describe(std::uint32_t revolution, Seating& seating) const {
    seating.ring = ring_;
    seating.occupied = occupied_;
    seating.cycle = origin_ + Cycle{revolution} * size_;
  }

  Mask occupied() const { return occupied_; }

  // Holds until the next `seat` or `vacate`. A seat that the ring lacks has the cycle of the one before it.
  Cycle cycle_of(Turn turn) const {
    const int seats_so_far = std::popcount(ring_ << (turns_per_revolution - 1 - seat_of(turn)));
    return origin_ + Cycle{revolution_of(turn)} * size_ + seats_so_far - 1;
  }

  // The inverse of `cycle_of`.
  Turn turn_at(Cycle cycle) const {
    const auto elapsed = static_cast<std::uint32_t>(cycle - origin_);
    return start_of(elapsed / size_) + seat_with_rank(elapsed % size_);
  }

  // Seats a tasklet that wakes in this cycle, and returns its first turn.
  Turn seat(Cycle cycle) {
    const auto elapsed = static_cast<std::uint32_t>(cycle - origin_);
    const Mask vacant = ring_ & ~occupied_;
    const Turn turn =
        vacant != 0 ? first_turn_from(turn_in_smallest_ring(elapsed), vacant) : add_seat(elapsed);
    occupied_ |= bit(seat_of(turn));
    return turn;
  }

  // Frees a seat after it has had this turn.
  void vacate(Turn turn) {
    occupied_ &= ~bit(seat_of(turn));
    if (size_ == fewest_seats_) return;
    ring_ &= ~bit(seat_of(turn));
    --size_;
    // The seat has had a cycle in each revolution so far, and later turns must still count those.
    origin_ += revolution_of(turn) + 1;
  }

 private:
  // A seat's *rank* is the number of lower seats in the ring.
  std::uint32_t seat_with_rank(std::uint32_t rank) const {
    std::uint32_t seat = rank;
    for (Mask gaps = ~ring_; std::countr_zero(gaps) <= static_cast<int>(seat); gaps &= gaps - 1) ++seat;
    return seat;
  }

  // `turn_at` for a ring with a vacant seat, which always has the smallest size. Multiplying is
  // quicker than dividing.
  Turn turn_in_smallest_ring(std::uint32_t elapsed) const {
    const auto revolution =
        static_cast<std::uint32_t>(__uint128_t{elapsed + std::uint64_t{1}} * reciprocal_ >> 64);
    return start_of(revolution) + seat_with_rank(elapsed - revolution * fewest_seats_);
  }

  // Adds the lowest seat that the ring lacks, `elapsed` cycles after the origin, and returns its first turn.
  // The origin moves so that the present turn keeps its cycle.
  Turn add_seat(std::uint32_t elapsed) {
    // Every lower seat is in the ring, so this is also its rank.
    const std::uint32_t seat = std::countr_one(ring_);
    const std::uint32_t revolution = elapsed / size_ + (seat <= elapsed % size_ ? 1 : 0);
    ring_ |= bit(seat);
    ++size_;
    origin_ -= revolution;
    return start_of(revolution) + seat;
  }

  Mask ring_;
  Mask occupied_;
  std::uint32_t size_;
  // When revolution 0 would have begun, modulo 2^64, had the ring always been as it is now.
  Cycle origin_;
  std::uint32_t fewest_seats_;
  // Just under 2^64 / fewest_seats_.
  std::uint64_t reciprocal_;
};

}  // namespace tilevm::dpu
