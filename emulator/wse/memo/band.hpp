#pragma once

// A band of rows whose ticks are memoised. Each PE follows transitions from one control state to the next,
// and neighbours meet only through signals. A tick that the memo lacks is run in full, and recorded.
//
// The main thread is not memoised, since it works on data. It runs ahead as on the fast engine's ordinary
// schedule, and the instruction at which it stops is an input of the tick in which that is due. So a PE whose
// data takes it another way just follows other transitions, and nothing is ever guessed or taken back.
//
// A band belongs to one host thread at a time. It meets the next, be that in this process or another, through
// the *crossings* of each cycle.

#include "tilevm/emulator/wse/memo/packing.hpp"
#include "tilevm/emulator/wse/memo/pe_prefetcher.hpp"
#include "tilevm/emulator/wse/memo/tick_flags.hpp"
#include "tilevm/emulator/wse/memo/tick_input.hpp"

namespace tilevm::wse {

// What some memoised cycles have done, from which the engine judges whether they pay.
struct MemoWork {
  void add(const MemoWork& other);

  std::uint64_t ticks = 0;
  // The ticks that had effects, those after which the main thread ran, those that were unusual, and those
  // that the memo lacked.
  std::uint64_t effect_ticks = 0;
  std::uint64_t main_ticks = 0;
  std::uint64_t unusual_ticks = 0;
  std::uint64_t full_ticks = 0;
  // As in DeferredMoves::Work.
  std::uint64_t moves = 0;
  std::uint64_t payments = 0;
  std::uint64_t streams = 0;
  // The blocks of PEs that were searched for ticks.
  std::uint64_t scanned_blocks = 0;
  // The cycles of the longer runs ahead.
  std::uint64_t long_run_cycles = 0;
  bool has_long_transfer = false;
};

// A signal from one band to the next, with its wavelet's payload.
struct Crossing {
  std::uint16_t x = 0;
  Signal signal;
  Word payload = 0;
  SignalDetail detail;
};

class alignas(64) Band {
 public:
  // The most cycles between two calls of `open_window`.
  static constexpr unsigned longest_window = 16;

  // A full tick touches the PE's neighbours, so near the band's edges it holds `edge_mutex`.
  Band(Fabric& fabric, Rows rows, Memo& memo, JobResults& results, std::mutex& edge_mutex);

  // Packing takes two steps, since a PE's pipes tell its neighbours the loads of their links. Every tick
  // before `now` must have run, and no later one. The states count their times from `since`.
  void describe_pes(Cycle now, Cycle since);
  void clear_pes();
  // Leaves the PEs as any engine would have, each with this wake time.
  void unpack(Cycle now, Cycle wake);

  // No tick from `now` on is due before this cycle.
  Cycle earliest(Cycle now) const { return std::min(wheel_.next_tick(now), earliest_far_timer_); }
  // Call before running some cycles from `begin` on. No PE runs ahead into the cycle `horizon`.
  void open_window(Cycle begin, Cycle horizon, const EngineOptions& options);
  void run_cycle(Cycle now);

  // What the band has sent to the north or the south in a cycle. The reader must clear the list.
  std::vector<Crossing>& crossings(unsigned side, Cycle cycle) {
    return crossings_[cycle % 2][side % 2].list;
  }
  // Takes in what has been sent to the band at this side, in that cycle.
  void receive(unsigned side, Cycle cycle, std::span<const Crossing> crossings);

  // What the band has done since this was last reset.
  MemoWork work;

 private:
  struct alignas(64) CrossingList {
    std::vector<Crossing> list;
  };
  // A tick that is due, with TickKey::rest, and the entry of the memo that probably fits it.
  struct Lookup {
    std::size_t index;
    std::uint64_t rest;
    const TransitionTable::Entry* entry;
  };
  // The effects of a tick whose transition has otherwise been followed.
  struct PendingEffects {
    std::size_t index;
    const Effects* effects;
  };
  struct Sweep;

  // Both are by index, and have a row more at either end for what leaves the band.
  Signals* inboxes(Cycle cycle) { return &inboxes_[cycle % 2 * (pes_.size() + 2 * width_) + width_]; }
  SignalDetails* details(Cycle cycle) {
    return reinterpret_cast<SignalDetails*>(details_.data()) + (inboxes(cycle) - inboxes_.data());
  }
  std::unique_lock<std::mutex> lock_if_near_edge(std::size_t index) const;

  void set_timer(std::size_t index, Cycle ready_at, Cycle now);
  Tick tick_of(std::size_t index, Cycle now);

  // These are in band_sweep.cpp.
  void sweep_blocks(Cycle now);
  std::span<Lookup> find_due_pes(Sweep& sweep);
  void begin_lookups(const Sweep& sweep, std::span<Lookup> lookups);
  std::span<Lookup> finish_lookups(const Sweep& sweep, std::span<Lookup> lookups);
  void run_unusual_tick(const Sweep& sweep, std::size_t index);
  DetailsId complete_details(DetailsId step, std::size_t index, Cycle now);
  Transition record(Tick& tick, std::size_t index, const TickInput& input);

  // These are in band_effects.cpp.
  void perform_pending_effects(Cycle now);
  void perform_effects(PendingEffects pending, Cycle now);
  void send_details(std::size_t index, Cycle now, Signals signals, const SignalDetails& sent);
  void run_ahead(Tick& tick, const Wiring& wiring);
  MainStep choose_step(Tick& tick, const Wiring& wiring);
  void continue_main_thread(Tick& tick, std::size_t index);

  void collect_crossings(unsigned side, Cycle now);

  Fabric& fabric_;
  Rows rows_;
  std::span<Pe> pes_;
  std::size_t width_;
  Memo& memo_;
  JobResults& results_;
  std::mutex& edge_mutex_;
  MappedMemory packed_memory_;
  std::span<PackedPe> packed_;
  std::vector<Signals> inboxes_;
  MappedMemory details_;
  DeferredMoves moves_;
  PePacker packer_;
  PePrefetcher prefetcher_;
  TickWheel wheel_;
  TickFlags flags_;
  DetailsCache details_cache_;
  // By block: no main thread that is too far off for the wheel is due before this cycle.
  std::vector<Cycle> far_timers_;
  Cycle earliest_far_timer_ = never;
  // Lookups are finished, and effects done, once there are at least this many. Their PackedPes are then still
  // in the host's cache.
  static constexpr std::size_t most_lookups = 128, most_pending = 128;
  std::vector<Lookup> lookups_;
  std::vector<PendingEffects> pending_;
  PendingEffects* pending_end_ = pending_.data();
  // By the cycle's parity, and then by the side's.
  std::array<std::array<CrossingList, 2>, 2> crossings_;
  Cycle horizon_ = 0;
  const EngineOptions* options_ = nullptr;
};

}  // namespace tilevm::wse
