#pragma once

// What it costs to move data within a tile, between tiles, between IPUs and to the host. These are estimates.
// The tables `exchange`, `link` and `host` in chip.cpp say what they mean and where they come from.

#include <cstdint>

namespace tilevm::ipu {

struct ExchangeTiming {
  // Tiles stand in columns, which leave the exchange and fold back towards it, two tiles side by side. The
  // columns themselves run across the chip and back (Jia et al., arXiv 1912.03413, section 4.1.2).
  static constexpr std::uint32_t columns = 16;

  std::uint32_t wire_cycles = 0;
  std::uint32_t sync_cycles = 0;
  std::uint32_t cycles_per_row = 0;
  std::uint32_t cycles_per_column = 0;
  std::uint32_t least_cycles = 0;
  std::uint32_t scatter_cycles = 0;
  std::uint32_t bytes_per_cycle = 0;
  std::uint32_t wide_multicast_tiles = 0;

  std::uint32_t copy_cycles_per_word = 0;
  std::uint32_t worker_copy_cycles = 0;
  std::uint32_t worker_copy_bytes_per_cycle = 0;

  double link_seconds = 0;
  double link_seconds_per_message = 0;
  double link_bytes_per_second = 0;

  double host_seconds = 0;
  double host_bytes_per_second = 0;
};

}  // namespace tilevm::ipu
