#pragma once

// The ticks that are due in some rows of a wafer during one window of the schedule.
//
// Ticks are kept in *tiles*, as in loop tiling. A tile covers 8 by 8 PEs, which stay in the host's fastest
// caches while it runs, and it moves north-west by one PE in each cycle. A tick then never depends on one in
// a tile further east or south, so a tile can run through the whole window before the next begins.

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace tilevm::wse {

// A bit for each PE of a tile, row by row.
using TilePes = std::uint64_t;

class TickBoard {
 public:
  static constexpr std::uint32_t tile_side = 8;
  // A window's length in cycles, which must fit the bits of `due`. An *offset* is a cycle within a window.
  static constexpr std::uint32_t longest_window = 31;

  // A tile's place. At offset 0, its first PE is (8 * column, 8 * band).
  struct Tile {
    std::uint32_t column = 0;
    std::uint32_t band = 0;
  };

  TickBoard() = default;
  TickBoard(std::uint32_t width, std::uint32_t first_row, std::uint32_t end_row, std::uint32_t window_length)
      : columns_(tiles_for(width, window_length)),
        first_band_(first_row / tile_side),
        bands_(tiles_for(end_row, window_length) - first_band_),
        due_(std::size_t{columns_} * bands_),
        pes_(due_.size()) {}

  // How many tiles it takes to cover so many PEs in a line throughout a window.
  static std::uint32_t tiles_for(std::uint32_t pes, std::uint32_t window_length) {
    return (pes + window_length - 2) / tile_side + 1;
  }

  // Visits the tiles of some columns in an order in which they can run.
  void for_each_tile(std::uint32_t first_column, std::uint32_t end_column, auto visit) const {
    for (std::uint32_t column = first_column; column < end_column; ++column)
      for (std::uint32_t band = first_band_; band < first_band_ + bands_; ++band) visit(Tile{column, band});
  }
  std::uint32_t columns() const { return columns_; }

  // A bit for each offset at which the tile has a tick.
  std::uint32_t due(Tile tile) const { return due_[index_of(tile)]; }

  TilePes take(Tile tile, unsigned offset) {
    due_[index_of(tile)] &= ~(1U << offset);
    return std::exchange(pes_[index_of(tile)][offset], 0);
  }

  void add(std::uint32_t x, std::uint32_t y, unsigned offset) {
    add(index_of({(x + offset) / tile_side, (y + offset) / tile_side}), offset,
        TilePes{1} << ((y + offset) % tile_side * tile_side + (x + offset) % tile_side));
  }

  // Makes these PEs of a tile due again one cycle after `offset`. Returns the bits of those that the tile
  // still covers then.
  TilePes add_again(Tile tile, unsigned offset, TilePes pes) {
    constexpr TilePes east = 0x8080'8080'8080'8080;
    constexpr TilePes south = 0xff00'0000'0000'0000;
    const std::size_t index = index_of(tile);
    const TilePes staying = (pes & ~east & ~south) << (tile_side + 1);
    add(index, offset + 1, staying);
    add(index + 1, offset + 1, (pes & ~east & south) >> (7 * tile_side - 1));
    add(index + bands_, offset + 1, (pes & east & ~south) << 1);
    add(index + bands_ + 1, offset + 1, (pes & east & south) >> 63);
    return staying;
  }

  // Some tick has been added since this was last cleared.
  bool has_ticks = false;

 private:
  std::size_t index_of(Tile tile) const { return tile.column * bands_ + tile.band - first_band_; }

  void add(std::size_t index, unsigned offset, TilePes pes) {
    if (pes == 0) return;
    pes_[index][offset] |= pes;
    due_[index] |= 1U << offset;
    has_ticks = true;
  }

  std::uint32_t columns_ = 0;
  std::uint32_t first_band_ = 0;
  std::uint32_t bands_ = 0;
  // Both are by tile.
  std::vector<std::uint32_t> due_;
  std::vector<std::array<TilePes, longest_window>> pes_;
};

}  // namespace tilevm::wse
