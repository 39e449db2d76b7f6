#pragma once

// Transition::flags for each packed PE of a band, by which a cycle finds the PEs that the one before has left
// due: those that a neighbour has signalled, and those whose sleep is over. It looks at a block of PEs at a
// time.

#include "tilevm/emulator/wse/memo/tick_wheel.hpp"
#include "tilevm/emulator/wse/memo/transition.hpp"

namespace tilevm::wse {

class TickFlags {
 public:
  using Block [[gnu::vector_size(block_size)]] = std::uint8_t;

  // One cycle's flags, and those of the cycle before.
  struct View {
    // Returns the PEs that are due in the block which begins at this index, and perhaps some beyond the
    // band's last. It gives the block this cycle's flags as they are without a tick.
    [[gnu::always_inline]] BlockPes open_block(std::size_t first) const {
      Block signalled{};
      const auto add_signals = [&](std::ptrdiff_t distance, Side towards) __attribute__((always_inline)) {
        Block flags;
        std::memcpy(&flags, earlier + first + distance, sizeof flags);
        signalled |= flags & bit_of(towards);
      };
      add_signals(1, Side::west);
      add_signals(-1, Side::east);
      add_signals(-width, Side::south);
      add_signals(width, Side::north);
      Block sleeps;
      std::memcpy(&sleeps, earlier + first, sizeof sleeps);
      sleeps &= Transition::sleep_mask;
      const Block left = __builtin_elementwise_sub_sat(sleeps, Block{} + Transition::one_cycle_sleep);
      std::memcpy(own + first, &left, sizeof left);
      return bits_where((signalled != 0) | (sleeps == Transition::one_cycle_sleep));
    }

    // The flags that any PE has in this cycle.
    [[gnu::always_inline]] std::uint8_t all_flags(std::size_t blocks) const {
      Block all{};
      for (std::size_t block = 0; block < blocks; ++block) {
        Block flags;
        std::memcpy(&flags, own + block * block_size, sizeof flags);
        all |= flags;
      }
      return __builtin_reduce_or(all);
    }

    // By index.
    std::uint8_t* own;
    const std::uint8_t* earlier;
    std::ptrdiff_t width;
  };

  // More than a row of zeros lies before each cycle's flags, and after them.
  TickFlags(std::size_t pes, std::size_t width)
      : width_(static_cast<std::ptrdiff_t>(width)),
        margin_(round_up(width + 1, block_size)),
        spacing_(margin_ + round_up(pes, block_size)),
        flags_(2 * spacing_ + margin_) {}

  // A cycle may be left out only if no flags of the last one had a signal or a sleep.
  View next_cycle() {
    turn_ ^= 1;
    return {&flags_[margin_ + turn_ * spacing_], &flags_[margin_ + (turn_ ^ 1) * spacing_], width_};
  }

 private:
  std::ptrdiff_t width_;
  std::size_t margin_;
  std::size_t spacing_;
  std::vector<std::uint8_t> flags_;
  std::size_t turn_ = 0;
};

}  // namespace tilevm::wse
