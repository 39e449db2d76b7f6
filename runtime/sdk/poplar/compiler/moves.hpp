#pragma once

// Turns copies into moves. exchange_cost.hpp says how long the chip would take for them.
//
// Until memory has been allocated, the byte of a Position is an offset into its tile's layout (layout.hpp).

#include <span>

#include "tilevm/emulator/ipu/exchange.hpp"
#include "tilevm/isa/ipu/registers.hpp"

namespace tilevm::ipu::sdk {

// Elements on one tile that are `stride` bytes apart.
struct Piece {
  Position at(std::size_t index) const { return first + index * stride; }
  auto operator<=>(const Piece&) const = default;

  Position first = 0;
  std::size_t count = 0;
  std::int64_t stride = 0;
};

// Appends the moves that copy one list of elements to another of the same length.
void append_moves(std::vector<Move>& moves, std::span<const Piece> from, std::span<const Piece> to,
                  std::uint32_t element_bytes);

// Sorts moves by the tile that they write, and joins those that are evenly
// spaced, such as a halo's rows.
void fold(std::vector<Move>& moves);
Exchange folded_exchange(std::vector<Move> moves);

}  // namespace tilevm::ipu::sdk
