#pragma once

// The optional model of the DRAM behind a DPU's DMA engine (docs/machines.md). It is one bank, which serves
// transfers in the order in which they come, a row at a time.

#include "tilevm/emulator/launch.hpp"
#include "tilevm/isa/dpu/chip.hpp"

namespace tilevm::dpu {

// A launch finds the bank idle and just refreshed. This is plain data, for checkpoints.
class DramBank {
 public:
  // Serves a transfer that the engine takes up in the cycle `begin`, and returns the cycle after its last.
  Cycle serve(const Chip& chip, Cycle begin, std::uint32_t address, std::uint32_t bytes, bool reads);

  std::uint64_t activations() const { return activations_; }
  std::uint64_t row_hits() const { return row_hits_; }
  // The refreshes that fall due in a launch of so many cycles.
  static std::uint64_t refreshes_in(const Chip& chip, Cycle cycles);

 private:
  // The DRAM has a clock of its own, so its times are fractions of the DPU's cycles.
  using Tick = std::uint64_t;
  static constexpr Tick ticks_per_cycle = 1 << 16;
  static constexpr std::uint32_t no_row = UINT32_MAX;

  static Tick ticks_of(const Chip& chip, std::uint32_t dram_cycles);
  static Tick refresh_interval(const Chip& chip);
  void refresh_until(const Chip& chip, Tick now);
  // Returns when the row can be read or written.
  Tick open(const Chip& chip, std::uint32_t row, Tick now);
  void close(const Chip& chip, Tick now);

  std::uint32_t open_row_ = no_row;
  // When the open row may close or, if none is open, when the next may open.
  Tick ready_at_ = 0;
  std::uint64_t refreshes_ = 0;
  std::uint64_t activations_ = 0;
  std::uint64_t row_hits_ = 0;
};

}  // namespace tilevm::dpu
