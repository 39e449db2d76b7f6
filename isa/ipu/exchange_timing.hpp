#pragma once

// What it costs to move data within a tile, between tiles, between IPUs and to the host. These are estimates.
// Tables and sections are those of Jia et al., "Dissecting the Graphcore IPU Architecture via
// Microbenchmarking" (arXiv 1912.03413), who measured Mk1. Nothing like them is published for later chips, so
// those have the same figures.

#include <cstdint>

namespace tilevm::ipu {

struct ExchangeTiming {
  // Tiles stand in columns, which leave the exchange and fold back towards it, two tiles side by side. The
  // columns themselves run across the chip and back (section 4.1.2).
  std::uint32_t columns = 16;

  // The wire to the nearest tile (section 4.1.2).
  std::uint32_t wire_cycles = 59;
  // What else an exchange takes, from the gathers of table 4.11.
  std::uint32_t sync_cycles = 46;
  // More for each row of a receiver, and for each column between it and the sender, from the broadcasts of
  // table 4.8. The wire takes 2 cycles a row, and a sync goes along it twice before the data does.
  std::uint32_t cycles_per_row = 6;
  std::uint32_t cycles_per_column = 9;
  // No exchange was measured to take less (tables 4.8 and 4.11).
  std::uint32_t least_cycles = 150;
  // The least that a tile's data takes on its way if it sends different data to different tiles, from the
  // scatters of table 4.13.
  std::uint32_t scatter_cycles = 225;

  // What a tile can send, and receive, in a cycle (table 4.6).
  std::uint32_t bytes_per_cycle = 4;
  // Data that goes to this many tiles or more moves twice as fast, on the buses of a pair of tiles
  // (table 4.9).
  std::uint32_t wide_multicast_tiles = 4;

  // Within a tile, the supervisor copies a few words by itself (table 4.11). For more it starts the workers,
  // whose costs osmarks' ipu-stack gives for Mk21.
  std::uint32_t copy_cycles_per_word = 18;
  std::uint32_t worker_copy_cycles = 288;
  std::uint32_t worker_copy_bytes_per_cycle = 8;

  // The link between two IPUs of a board: its latency, what each further message adds (table 4.2), and its
  // bandwidth in one direction (table 4.6).
  double link_seconds = 633e-9;
  double link_seconds_per_message = 1.55e-9;
  double link_bytes_per_second = 55e9;

  // From the host to one IPU (tables 4.19 and 4.20).
  double host_seconds = 8.81e-6;
  double host_bytes_per_second = 5.86e9;
};

}  // namespace tilevm::ipu
