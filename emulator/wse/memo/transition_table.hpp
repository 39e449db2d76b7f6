#pragma once

// The memo's transitions by their keys, in one hash table with open addressing. Host threads read it without
// a lock while one adds to it.

#include <atomic>

#include "tilevm/emulator/wse/memo/transition.hpp"

namespace tilevm::wse {

// Stands for the main thread's step and the details of a tick's input (memo/tick_input.hpp).
using DetailsId = std::uint32_t;
// The ids end here. No transition has this one, which is for a tick whose details are not known.
// It has a bit for each colour, so it hides the lanes at their limits, which share these bits of a key.
inline constexpr DetailsId unknown_details = (1U << colour_count) - 1;

// A control state and an input.
struct TickKey {
  TickKey(Signals heard, std::uint64_t others) : signals(heard), rest(others) {}
  // `waited` is the cycles since the one from which the state counts its times. `last_turns` has a bit for
  // each mover that is a stream with only one turn left.
  [[gnu::always_inline]] TickKey(StateNumbers state, Cycle waited, Signals heard, DetailsId details,
                                 std::uint32_t last_turns)
      : signals(heard),
        rest(std::uint32_t(state.first + std::min<Cycle>(waited, state.longest_wait)) |
             std::uint64_t{details | last_turns} << 32) {}

  bool operator==(const TickKey& other) const { return rest == other.rest && signals == other.signals; }
  DetailsId details() const { return rest >> 32 & unknown_details; }
  std::uint32_t state_number() const { return static_cast<std::uint32_t>(rest); }

  Signals signals;
  // Not 0 in the key of any tick.
  std::uint64_t rest;
};

class TransitionTable {
 public:
  // A tick waits for only one cache line of this.
  struct alignas(64) Entry {
    Transition transition;
    TickKey key;
  };
  static_assert(sizeof(Entry) == 64);
  // Where an entry lies among the others, in bytes. A free slot has 0, and the first entry fits no key.
  using Slot = std::atomic<std::uint32_t>;

  // The table at one moment. It stays valid, but may lack transitions that are added later.
  class View {
   public:
    // Where the search for a key begins, and nearly always ends.
    [[gnu::always_inline]] const Entry& first_entry_for(const TickKey& key) const {
      return entry_in(home_of(key));
    }

    // Null if no such tick has been recorded.
    const Transition* find(const TickKey& key) const {
      for (std::size_t place = home_of(key);; ++place) {
        const Entry& entry = entry_in(place);
        if (entry.key == key) return &entry.transition;
        if (entry.key.rest == 0) return nullptr;
      }
    }

   private:
    friend class TransitionTable;

    [[gnu::always_inline]] std::size_t home_of(const TickKey& key) const {
      constexpr std::uint64_t golden = 0x9e37'79b9'7f4a'7c15;
      return (std::bit_cast<std::uint64_t>(key.signals) * 0x2c1b'3c6d + key.rest) * golden >> shift_;
    }

    [[gnu::always_inline]] const Entry& entry_in(std::size_t place) const {
      return *reinterpret_cast<const Entry*>(entries_ + slots_[place].load(std::memory_order_acquire));
    }

    const std::uint8_t* entries_ = nullptr;
    Slot* slots_ = nullptr;
    // 64 less the bits of a slot's number.
    std::size_t shift_ = 0;
  };

  explicit TransitionTable(Arena& arena);

  View view() const { return *view_.load(std::memory_order_acquire); }
  // Only one thread at a time may add. A key that the table already has keeps its transition, and a table
  // that is full stays as it is.
  void add(const TickKey& key, const Transition& transition);
  // The bytes that the entries take. The slots lie in the arena.
  std::size_t size() const { return size_; }

 private:
  void grow(std::size_t bits);
  void put(const View& view, std::uint32_t offset);

  // It keeps the slots of smaller tables too, which threads may still be reading.
  Arena& arena_;
  std::atomic<const View*> view_ = nullptr;
  // In the order in which they were added.
  MappedMemory entries_;
  std::uint32_t size_ = sizeof(Entry);
};

}  // namespace tilevm::wse
