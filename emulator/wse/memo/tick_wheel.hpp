#pragma once

// Which packed PEs of a band are due in the next few dozen cycles, as a bit for each PE and cycle.

#include <vector>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm::wse {

// The PEs of a row are cut into *blocks*. This has a bit for each PE of one.
using BlockPes = std::uint32_t;
inline constexpr unsigned block_size = 32;

class TickWheel {
 public:
  // No two ticks on the wheel may lie this many cycles apart.
  static constexpr unsigned cycles = 64;

  // A row of blocks lies before the first and after the last, for bits that nobody reads.
  TickWheel(std::size_t blocks_per_row, std::size_t rows)
      : margin_(blocks_per_row), blocks_(blocks_per_row * rows), due_(cycles * (blocks_ + 2 * margin_)) {}

  // By block. Whoever adds a PE here must also call `note_ticks_in`.
  BlockPes* due_in(Cycle cycle) { return &due_[cycle % cycles * (blocks_ + 2 * margin_) + margin_]; }
  void note_ticks_in(Cycle cycle) { busy_cycles_ |= bit_at(cycle % cycles); }

  void add(std::size_t block, BlockPes pes, Cycle cycle) {
    due_in(cycle)[block] |= pes;
    note_ticks_in(cycle);
  }

  // The first tick from `now` on, or `never`.
  Cycle next_tick(Cycle now) const {
    return busy_cycles_ == 0 ? never : now + std::countr_zero(std::rotr(busy_cycles_, now % cycles));
  }

  void remove(Cycle now) {
    std::fill_n(due_in(now), blocks_, 0);
    busy_cycles_ &= ~bit_at(now % cycles);
  }

 private:
  std::size_t margin_;
  std::size_t blocks_;
  std::vector<BlockPes> due_;
  std::uint64_t busy_cycles_ = 0;
};

}  // namespace tilevm::wse
