#pragma once

// The control states that a wafer's PEs have been in, their parts, and the transitions between them. It holds
// each once and never moves it, so equal ones have one address. All host threads share it.

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "tilevm/emulator/wse/memo/transition_table.hpp"

namespace tilevm::wse {

// The memo's own copy of a state.
struct KnownState {
  ControlState control;
  // Leads to this state and does nothing else, for a PE that has come here without a transition of the
  // memo's.
  Transition arrival;
};

// The memo's own copy of the details of an input.
struct KnownDetails {
  const std::uint64_t* words = nullptr;
  std::uint32_t size = 0;
  DetailsId id = unknown_details;
};

class Memo {
 public:
  // The ids below this one are free to stand for inputs without details.
  static constexpr DetailsId first_details = 8;

  // Each of these gives the memo's own copy, which nobody may change.
  const Setup* intern(const Setup& setup);
  const StreamShape* intern(const Stream& stream);
  const Wiring* intern(const Wiring& wiring);
  const Effects* intern(const Effects& effects);
  const KnownState& intern(const ControlState& state);
  KnownDetails intern(std::span<const std::uint64_t> details);

  // Reading these takes no lock.
  TransitionTable::View transitions() const { return transitions_.view(); }
  void add(const TickKey& key, const Transition& transition);

  // About how many bytes the memo takes. No thread may be adding to it.
  std::size_t size() const { return arena_.size() + transitions_.size() + interned_bytes_; }

 private:
  // Both let a table be searched for the part of an entry that tells it from the others.
  struct Hash {
    using is_transparent = void;

    std::size_t operator()(const Setup& setup) const;
    std::size_t operator()(const Stream& stream) const;
    std::size_t operator()(const StreamShape& shape) const { return (*this)(shape.stream); }
    std::size_t operator()(const Wiring& wiring) const;
    std::size_t operator()(const Effects& effects) const;
    std::size_t operator()(const ControlState& state) const;
    std::size_t operator()(const KnownState& state) const { return (*this)(state.control); }
  };

  struct Same {
    using is_transparent = void;

    static const auto& key_of(const auto& key) { return key; }
    static const Stream& key_of(const StreamShape& shape) { return shape.stream; }
    static const ControlState& key_of(const KnownState& state) { return state.control; }
    bool operator()(const auto& one, const auto& other) const { return key_of(one) == key_of(other); }
    bool operator()(const Effects& one, const Effects& other) const;
  };

  template <class Value>
  using Set = std::unordered_set<Value, Hash, Same>;

  const StreamShape& shape_of(const Stream& stream);

  // Guards the rest.
  std::mutex mutex_;
  Arena arena_;
  Set<Setup> setups_;
  Set<StreamShape> shapes_;
  Set<Wiring> wirings_;
  Set<Effects> effects_;
  Set<KnownState> states_;
  // By their bytes, which lie in the arena.
  std::unordered_map<std::string_view, DetailsId> details_;
  std::size_t interned_bytes_ = 0;
  // How many numbers the states have taken.
  std::uint64_t state_numbers_ = 0;
  TransitionTable transitions_{arena_};
};

}  // namespace tilevm::wse
