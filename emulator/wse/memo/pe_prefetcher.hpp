#pragma once

// Asks the host early for what a transition's effects will touch of a packed PE. It takes two steps, some
// ticks apart, since the second follows pointers in what the first has fetched.

#include "tilevm/emulator/wse/memo/deferred_moves.hpp"
#include "tilevm/emulator/wse/state/prefetch_lines.hpp"

namespace tilevm::wse {

class PePrefetcher {
 public:
  PePrefetcher(const Fabric& fabric, std::span<const Pe> pes, std::span<const PackedPe> packed,
               const DeferredMoves& moves)
      : pes_(pes), packed_(packed), moves_(moves), variable_lines_(fabric.codes.size()) {}

  // What the main thread needs lies in the Pe from `code` up to `settings`.
  [[gnu::always_inline]] void first_step(std::size_t index, const Effects& effects) const {
    const Pe& pe = pes_[index];
    prefetch_lines(&pe, 2);
    if (effects.runs_main_thread)
      prefetch_lines(&pe.code, (bytes_in(pe.settings).data() - bytes_in(pe.code).data()) / 64 + 2);
    each_bit(effects.changed_seats, [&](unsigned seat) { prefetch_lines(&moves_.progress(index, seat)); });
  }

  [[gnu::always_inline]] void second_step(std::size_t index, const Effects& effects) {
    const Pe& pe = pes_[index];
    each_bit(effects.finished_seats, [&](unsigned seat) {
      const CursorPositions& positions = moves_.progress(index, seat).positions;
      const StreamPlan::Operand dest = packed_[index].wiring->seated[seat]->operands[0];
      if (dest.place == StreamPlan::Place::fabric) {
        prefetch_lines(&moves_.sent(index, dest.colour));
      } else {
        prefetch_lines(packed_[index].buffers, 3);
        prefetch_lines(pe.memory + positions[0].address, 3);
      }
      prefetch_lines(pe.memory + positions[1].address, 3);
    });
    if (!effects.runs_main_thread) return;
    prefetch_lines(pe.constants.data());
    Lines& lines = variable_lines_[pe.code->number];
    if (lines[0] == 0) [[unlikely]]
      lines = variable_lines_of(*pe.code);
#pragma unroll
    for (const std::uint16_t address : lines) prefetch_lines(pe.memory + address);
  }

 private:
  using Lines = std::array<std::uint16_t, 6>;

  // The stack's first cache line, and those of the variables and descriptors that the program names most.
  static Lines variable_lines_of(const Code& code);

  std::span<const Pe> pes_;
  std::span<const PackedPe> packed_;
  const DeferredMoves& moves_;
  // By program. Each is found on first use.
  std::vector<Lines> variable_lines_;
};

}  // namespace tilevm::wse
