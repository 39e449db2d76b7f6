#pragma once

// Asks the host early for what a packed PE's tick will touch, if that is more than its PackedPe. It takes two
// steps, some ticks apart, since the second follows pointers in what the first has fetched.

#include "tilevm/emulator/wse/memo/deferred_moves.hpp"
#include "tilevm/emulator/wse/state/prefetch_lines.hpp"

namespace tilevm::wse {

class PePrefetcher {
 public:
  // What a tick is likely to do.
  struct Forecast {
    // The seats whose streams must pay.
    std::uint8_t paying_seats = 0;
    bool runs_main_thread = false;
  };

  PePrefetcher(const Fabric& fabric, std::span<const Pe> pes, const DeferredMoves& moves)
      : pes_(pes), moves_(moves), variable_lines_(fabric.codes.size()) {}

  // What the main thread needs lies in the Pe from `code` up to `settings`.
  [[gnu::always_inline]] void first_step(std::size_t index, Forecast forecast) const {
    const Pe& pe = pes_[index];
    if (forecast.runs_main_thread) {
      prefetch_lines(&pe, 2);
      prefetch_lines(&pe.code, (bytes_in(pe.settings).data() - bytes_in(pe.code).data()) / 64 + 2);
    } else if (forecast.paying_seats != 0) {
      prefetch_lines(&pe, 3);
      prefetch_lines(&pe.settings);
    }
    if (forecast.paying_seats != 0) prefetch_lines(moves_.first_buffer(index), 3);
    each_bit(forecast.paying_seats, [&](unsigned seat) { prefetch_lines(&moves_.progress(index, seat)); });
  }

  [[gnu::always_inline]] void second_step(std::size_t index, Forecast forecast) {
    const Pe& pe = pes_[index];
    each_bit(forecast.paying_seats, [&](unsigned seat) {
      const CursorPositions& positions = moves_.progress(index, seat).positions;
      prefetch_lines(pe.memory + positions[0].address, 3);
      prefetch_lines(pe.memory + positions[1].address, 3);
    });
    if (!forecast.runs_main_thread) return;
    prefetch_lines(pe.constants.data());
    std::vector<std::uint16_t>& lines = variable_lines_[pe.code->number];
    if (lines.empty()) [[unlikely]]
      lines = variable_lines_of(*pe.code);
    for (const std::uint16_t address : lines) prefetch_lines(pe.memory + address);
  }

 private:
  // The stack's first cache line, and those of the variables and descriptors that the program names most.
  static std::vector<std::uint16_t> variable_lines_of(const Code& code);

  std::span<const Pe> pes_;
  const DeferredMoves& moves_;
  // By program. Each is found on first use.
  std::vector<std::vector<std::uint16_t>> variable_lines_;
};

}  // namespace tilevm::wse
