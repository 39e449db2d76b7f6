#pragma once

// A DPU is one in-order core whose tasklets take turns. Its code is in IRAM and its working data in WRAM, and
// it reaches its large memory, MRAM, only by DMA.

#include <array>
#include <cstdint>

#include "tilevm/isa/chip.hpp"

namespace tilevm::dpu {

// Every space starts at 0 at run time. IRAM is addressed by instruction and atomic memory by bit.
inline constexpr Space wram_space = 0;
inline constexpr Space mram_space = 1;
inline constexpr Space iram_space = 2;
inline constexpr Space atomic_space = 3;

inline constexpr std::uint32_t max_tasklets = 24;
inline constexpr std::uint32_t max_atomic_bits = 256;
// A DMA moves whole granules, and ignores the address bits below one.
inline constexpr std::uint32_t dma_granule = 8;

// The most bytes that one DMA moves.
inline constexpr std::uint32_t largest_transfer = 2048;

// chip.cpp says what each member of the next four records means, and where its value comes from.

// One engine serves the transfers of all tasklets in turn.
struct DmaCosts {
  std::uint32_t setup_cycles = 0;
  std::uint32_t burst_bytes = 0;
  double cycles_per_64_bytes = 0;
  std::uint32_t read_return = 0;
  std::uint32_t write_return = 0;
  std::uint32_t overlap_bytes = 0;
};

// The bank of DRAM behind the DMA engine. The timings are in cycles of its own clock.
struct DramTimings {
  bool is_enabled = false;
  bool keeps_row_open = false;
  double clock_mhz = 0;
  std::uint32_t row_bytes = 0;
  double megabytes_per_second = 0;
  std::uint32_t setup_cycles = 0;
  std::uint32_t t_rcd = 0, t_cl = 0, t_cwl = 0, t_wr = 0, t_ras = 0, t_rp = 0, t_rfc = 0, t_refi = 0;
};

struct HostLinkCosts {
  double launch_us = 0, switch_us = 0, mram_call_us = 0, wram_word_us = 0;
  double to_mram_gbps = 0, broadcast_gbps = 0, from_mram_gbps = 0;
};

struct Chip : tilevm::Chip {
  // What DmaCosts come to for a transfer of one size.
  struct TransferCycles {
    // How long the engine is busy, unless the DRAM model decides that.
    std::uint32_t busy = 0;
    // How much sooner its tasklet wakes.
    std::uint32_t overlap = 0;
  };

  std::uint32_t size_of(Space space) const { return spaces[space].size; }
  TransferCycles cycles_of_transfer(std::uint32_t bytes) const { return transfers[bytes / dma_granule]; }

  std::uint32_t tasklets = 0;
  std::uint32_t revolver_cycles = 0;
  // The linker hands out atomic bits from this one up.
  std::uint32_t first_linked_atomic_bit = 0;
  // Whether there is a second performance counter.
  bool has_second_counter = false;
  DmaCosts dma;
  DramTimings dram;
  HostLinkCosts host;
  std::array<TransferCycles, largest_transfer / dma_granule + 1> transfers{};
};

// `chip` must be a DPU.
inline const Chip& as_dpu(const tilevm::Chip& chip) { return static_cast<const Chip&>(chip); }

const MachineModel& machine_model();
const InstructionTable& instruction_table();

}  // namespace tilevm::dpu
