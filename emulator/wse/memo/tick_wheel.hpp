#pragma once

// Timers for the packed PEs of a band in the near future, as a bit for each PE and cycle.

#include <vector>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/support/bits.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm::wse {

// A band's PEs are cut into *blocks*, by their index. This has a bit for each PE of one.
using BlockPes = std::uint32_t;
inline constexpr unsigned block_size = 32;

class TickWheel {
 public:
  // No two ticks on the wheel may lie this many cycles apart.
  static constexpr unsigned cycles = 128;

  explicit TickWheel(std::size_t pes)
      : blocks_(round_up(pes, block_size) / block_size), due_(cycles * blocks_) {}

  std::size_t blocks() const { return blocks_; }

  // By block.
  BlockPes* due_in(Cycle cycle) { return &due_[cycle % cycles * blocks_]; }
  // The cycle must be run, even if no timer ends in it.
  void note_ticks_in(Cycle cycle) { is_busy_[cycle % cycles] = true; }

  void add(std::size_t index, Cycle cycle) {
    due_in(cycle)[index / block_size] |= BlockPes{1} << index % block_size;
    note_ticks_in(cycle);
  }

  bool has_ticks_in(Cycle cycle) const { return is_busy_[cycle % cycles]; }
  // The first tick from `now` on, or `never`.
  Cycle next_tick(Cycle now) const {
    for (Cycle cycle = now; cycle < now + cycles; ++cycle)
      if (has_ticks_in(cycle)) return cycle;
    return never;
  }

  void remove(Cycle now) {
    std::fill_n(due_in(now), blocks_, 0);
    is_busy_[now % cycles] = false;
  }

 private:
  std::size_t blocks_;
  std::vector<BlockPes> due_;
  std::array<bool, cycles> is_busy_{};
};

}  // namespace tilevm::wse
