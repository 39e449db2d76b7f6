#pragma once

// Wavelets, and the buffered channels that carry them between routers and PEs.

#include <cstdint>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/emulator/wse/state/arena.hpp"
#include "tilevm/isa/wse/chip.hpp"

namespace tilevm::wse {

struct Wavelet {
  std::uint32_t payload = 0;
  bool control = false;
  // The wavelet is the last of an operation with `advance_switch`. Only the sender's router sees this.
  bool advances_switch = false;
};

// One colour's way over a link or a ramp, with the buffer at its end. A wavelet takes at least a cycle to
// arrive and its room a cycle to come back, so within a cycle it does not matter which end acts first.
class Pipe {
 public:
  // The capacity must never exceed `places`. The places follow the pipe in the arena, and a pipe with few
  // stays within one cache line.
  static Pipe* make(Arena& arena, unsigned capacity, unsigned places) {
    return new (arena.allocate(sizeof(Pipe) + places * sizeof(Entry), 64)) Pipe(capacity, places);
  }
  Pipe(const Pipe&) = delete;

  unsigned places() const { return places_; }
  // The pipe with its places, as they lie in the arena.
  ByteView bytes() const { return {bytes_in(*this).data(), sizeof(Pipe) + places_ * sizeof(Entry)}; }
  unsigned capacity() const { return capacity_; }
  void set_capacity(unsigned capacity) { capacity_ = static_cast<std::uint8_t>(capacity); }
  unsigned size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ >= capacity_; }
  // The place of a wavelet that was taken in this cycle is free only in the next.
  bool has_room(Cycle now) const { return size_ + (last_pop_ == now ? 1 : 0) < capacity_; }
  bool was_popped_in(Cycle cycle) const { return last_pop_ == cycle; }

  // Cycles until the first wavelet has arrived.
  unsigned travel_left(Cycle now) const { return cycles_left(entries()[head_], now); }
  // Cycles until the first wavelet can be taken, which is never in the cycle in which another was.
  unsigned delay(Cycle now) const {
    if (const unsigned left = travel_left(now)) return left;
    return last_pop_ == now ? 1 : 0;
  }

  bool front_is_data() const { return (entries()[head_].stamp & flag_mask) == 0; }

  Wavelet front() const { return wavelet_at(head_); }
  Wavelet back() const { return wavelet_at(wrapped(head_ + size_ - 1)); }

  [[gnu::always_inline]] void push(Wavelet wavelet, Cycle arrival) {
    const std::uint32_t flags =
        (wavelet.control ? control_flag : 0) | (wavelet.advances_switch ? advance_flag : 0);
    entries()[wrapped(head_ + size_++)] = {wavelet.payload,
                                           static_cast<std::uint32_t>(arrival) << flag_bits | flags};
  }

  void pop(Cycle now) {
    last_pop_ = now;
    // Starting again at the front keeps light traffic within one cache line.
    head_ = --size_ == 0 ? 0 : wrapped(head_ + 1);
  }

  // Calls `visit(wavelet, cycles from now until it has arrived)` for each wavelet, from the first on.
  void for_each(Cycle now, auto visit) const {
    for (unsigned place = 0; place < size_; ++place)
      visit(wavelet_at(wrapped(head_ + place)), cycles_left(entries()[wrapped(head_ + place)], now));
  }

  void clear() {
    head_ = size_ = 0;
    last_pop_ = never;
    sender_waits = false;
  }

  bool holds_only_data() const {
    for (unsigned place = 0; place < size_; ++place)
      if ((entries()[wrapped(head_ + place)].stamp & flag_mask) != 0) return false;
    return true;
  }

  // A number that is equal at two moments if the pipe behaves alike from both. It holds the size, whether all
  // wavelets are data, and a bit for each cycle from now in which one arrives.
  std::uint32_t timing_signature(Cycle now) const {
    std::uint32_t arrivals = holds_only_data() ? 1 : 0;
    for (unsigned place = 0; place < size_; ++place)
      if (const unsigned left = cycles_left(entries()[wrapped(head_ + place)], now)) arrivals |= 1U << left;
    return arrivals << 8 | size_;
  }

  // Lets `count` wavelets through at once, leaving the same timing signature `cycles` later. The payloads
  // that enter begin at `payloads + size()`, and those that leave then begin at `payloads`.
  void pass(std::uint32_t* payloads, std::size_t count, Cycle cycles) {
    for (unsigned place = 0; place < size_; ++place)
      payloads[place] = entries()[wrapped(head_ + place)].payload;
    for (unsigned place = 0; place < size_; ++place) {
      Entry& entry = entries()[wrapped(head_ + place)];
      entry.payload = payloads[count + place];
      entry.stamp += static_cast<std::uint32_t>(cycles) << flag_bits;
    }
  }

  // Set while the batcher traces flows, so that it notices a pipe that two of them share.
  bool is_in_batch = false;
  // The sending router found the pipe full, and sleeps until told of room.
  bool sender_waits = false;
  // The pipe's place in Pe::origin_logs counted from 1, or 0 if it has no log.
  std::uint8_t origin_log = 0;

 private:
  static constexpr std::uint32_t control_flag = 1;
  static constexpr std::uint32_t advance_flag = 2;
  static constexpr int flag_bits = 2;
  static constexpr std::uint32_t flag_mask = (1U << flag_bits) - 1;

  unsigned wrapped(unsigned place) const { return place >= places_ ? place - places_ : place; }

  struct Entry {
    std::uint32_t payload;
    // The low bits of the cycle of arrival, above the flags.
    std::uint32_t stamp;
  };

  Pipe(unsigned capacity, unsigned places)
      : capacity_(static_cast<std::uint8_t>(capacity)), places_(static_cast<std::uint8_t>(places)) {}

  Entry* entries() { return reinterpret_cast<Entry*>(this + 1); }
  const Entry* entries() const { return reinterpret_cast<const Entry*>(this + 1); }

  Wavelet wavelet_at(unsigned place) const {
    const Entry& entry = entries()[place];
    return {entry.payload, (entry.stamp & control_flag) != 0, (entry.stamp & advance_flag) != 0};
  }

  // A wavelet that has already arrived gives a difference that wraps round to a large number.
  static unsigned cycles_left(const Entry& entry, Cycle now) {
    const std::uint32_t left = (entry.stamp - (static_cast<std::uint32_t>(now) << flag_bits)) >> flag_bits;
    return left - 1 < longest_latency ? left : 0;
  }

  std::uint8_t head_ = 0;
  std::uint8_t size_ = 0;
  std::uint8_t capacity_;
  std::uint8_t places_;
  Cycle last_pop_ = never;
};

}  // namespace tilevm::wse
