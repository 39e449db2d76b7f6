#pragma once

// The control states that a wafer's PEs have been in, and the transitions between them. It holds each once
// and never moves it, so equal states have one address. All host threads share it, and read without a lock.

#include <mutex>
#include <unordered_set>

#include "tilevm/emulator/wse/memo/tick_input.hpp"

namespace tilevm::wse {

// The transitions from one state, in a hash table with open addressing. Its slots lie right behind it.
struct alignas(void*) TransitionTable {
  using TableSlot = std::atomic<const Transition*>;

  TableSlot& slot(std::uint32_t hash) const {
    return reinterpret_cast<TableSlot*>(const_cast<TransitionTable*>(this + 1))[hash & (slot_count - 1)];
  }

  std::uint32_t slot_count = 0;
  std::uint32_t used = 0;
};

// The memo's own copy of a state.
struct KnownState {
  explicit KnownState(const ControlState& state) : control(state) {}

  // Null if no such tick has been recorded.
  [[gnu::always_inline]] const Transition* find(const TickInput& input) const {
    const TransitionTable& own = *table.load(std::memory_order_acquire);
    for (std::uint32_t hash = input.hash();; ++hash) {
      const Transition* transition = own.slot(hash).load(std::memory_order_acquire);
      if (transition == nullptr || input.is_that_of(*transition)) return transition;
    }
  }

  mutable std::atomic<TransitionTable*> table = nullptr;
  ControlState control;
  // Leads to this state, for a PE that has come here without a transition of the memo's.
  mutable const Transition* arrival = nullptr;
};

// A transition as the recorder collects it.
struct Recording {
  std::array<std::int8_t, sizeof(MoveCounts)> moves{};
  std::vector<Action> actions;
  std::uint32_t rerouted = 0;
  TickEnd end;
  bool concerns_main_thread = false;
};

class Memo {
 public:
  Memo();

  // Each of these gives the memo's own copy, which nobody may change.
  const Setup* intern(const Setup& setup);
  Stream* intern(const Stream& stream);
  const KnownState& intern(const ControlState& state);

  // KnownState::arrival, which is made on first use.
  const Transition& arrival_at(const KnownState& state);
  const Transition& add(const KnownState& from, const TickInput& input, const Recording& recording,
                        const KnownState& to);

  // About how many bytes the memo takes. No thread may be adding to it.
  std::size_t size() const { return arena_.size() + interned_bytes_; }

 private:
  struct Hash {
    using is_transparent = void;

    std::size_t operator()(const Setup& setup) const;
    std::size_t operator()(const Stream& stream) const;
    std::size_t operator()(const ControlState& state) const;
    std::size_t operator()(const KnownState& state) const { return (*this)(state.control); }
  };

  struct SameState {
    using is_transparent = void;

    static const ControlState& control_of(const ControlState& state) { return state; }
    static const ControlState& control_of(const KnownState& state) { return state.control; }
    bool operator()(const auto& one, const auto& other) const { return control_of(one) == control_of(other); }
  };

  TransitionTable* make_table(std::uint32_t slot_count);
  Transition& make_transition(const KnownState& to);
  void enter(const KnownState& from, const Transition& transition);

  // Guards the rest.
  std::mutex mutex_;
  Arena arena_;
  std::unordered_set<Setup, Hash> setups_;
  std::unordered_set<Stream, Hash> streams_;
  std::unordered_set<KnownState, Hash, SameState> states_;
  std::size_t interned_bytes_ = 0;
  TransitionTable* empty_table_;
  // Where Transition::likely_next points at first.
  Transition never_fits_;
};

}  // namespace tilevm::wse
