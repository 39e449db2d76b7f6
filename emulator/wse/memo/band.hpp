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
#include "tilevm/emulator/wse/memo/tick_wheel.hpp"

namespace tilevm::wse {

// What some memoised cycles have done, from which the engine judges whether they pay.
struct MemoWork {
  void add(const MemoWork& other);

  std::uint64_t ticks = 0;
  // The ticks that were not simple, those in which the main thread took part, and those that the memo lacked.
  std::uint64_t other_ticks = 0;
  std::uint64_t main_ticks = 0;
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

// For each bit of TickEnd::flags, the PEs of a block whose ticks have it.
using FlaggedPes [[gnu::vector_size(8 * sizeof(BlockPes))]] = BlockPes;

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
  // A PE's index in the band, and its place on the wheel.
  struct Position {
    std::uint32_t index;
    std::uint32_t block;
    BlockPes bit;
  };
  struct alignas(64) CrossingList {
    std::vector<Crossing> list;
  };
  struct Block {
    // What the block's ticks of this cycle have left to do.
    FlaggedPes flagged{};
    // The index of its first PE.
    std::uint32_t first = 0;
    // No main thread of the block that is too far off for the wheel is due before this cycle.
    Cycle far_timer = never;
  };
  struct Sweep;

  Position position_of(std::size_t index) const;
  // Both are by index, and have a row more at either end for what leaves the band.
  Signals* inboxes(Cycle cycle) { return &inboxes_[cycle % 2 * (pes_.size() + 2 * width_) + width_]; }
  SignalDetails* details(Cycle cycle) {
    return reinterpret_cast<SignalDetails*>(details_.data()) + (inboxes(cycle) - inboxes_.data());
  }
  std::unique_lock<std::mutex> lock_if_near_edge(std::size_t index) const;

  void set_timer(Position position, Cycle ready_at, Cycle now);
  std::uint8_t sweep_blocks(Cycle now);
  void run_block(const Sweep& sweep, std::uint32_t block, BlockPes due);
  std::uint8_t wake_after(std::uint32_t block, Cycle now);
  void follow(const Sweep& sweep, Position position, const Transition& transition);
  void run_postponed_ticks(const Sweep& sweep);
  std::optional<PePrefetcher::Forecast> try_simple_tick(const Sweep& sweep, Position position);
  void complete_input(TickInput& input, std::size_t index, Cycle now);
  void send_details(std::size_t index, Cycle now, Signals signals, const SignalDetails& sent);
  bool record(const Sweep& sweep, Position position, Tick& tick, const TickInput& input);
  void run_other_tick(const Sweep& sweep, Position position);
  void run_ahead(Tick& tick, const ControlState& state);
  MainStep choose_step(Tick& tick, const ControlState& state);
  void collect_crossings(unsigned side, Cycle now);

  Fabric& fabric_;
  Rows rows_;
  std::span<Pe> pes_;
  std::size_t width_;
  std::size_t blocks_per_row_;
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
  std::vector<Block> blocks_;
  Cycle earliest_far_timer_ = never;
  // The ticks of this cycle that were not as predicted, and have yet to run. It has room for a whole block
  // more than it is meant to hold.
  struct PostponedTick {
    Position position;
    PePrefetcher::Forecast forecast;
  };
  static constexpr std::size_t most_postponed = 256;
  std::vector<PostponedTick> postponed_;
  std::size_t postponed_count_ = 0;
  // By the cycle's parity, and then by the side's.
  std::array<std::array<CrossingList, 2>, 2> crossings_;
  Cycle horizon_ = 0;
  const EngineOptions* options_ = nullptr;
};

}  // namespace tilevm::wse
