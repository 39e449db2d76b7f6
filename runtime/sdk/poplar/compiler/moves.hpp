#pragma once

// Copies as lists of moves. No exchange instructions are generated: the host makes the moves itself, and
// exchange_cost.hpp says how long the chip would take.

#include <cstdint>
#include <span>
#include <vector>

#include "tilevm/isa/ipu/registers.hpp"

namespace tilevm::ipu::sdk {

// A tile and a byte on it. The byte is an address once memory has been allocated, and before that an offset
// into the tile's layout (layout.hpp). In the host's memory, a position is just an offset.
using Position = std::uint64_t;
inline constexpr unsigned position_bits = 44;

constexpr Position position_on(std::uint32_t tile, std::uint64_t byte) {
  return (Position{tile} << position_bits) + byte;
}
constexpr std::uint32_t tile_of(Position position) { return position >> position_bits; }
constexpr std::uint64_t byte_of(Position position) { return position - position_on(tile_of(position), 0); }

// Elements on one tile that are `stride` bytes apart.
struct Piece {
  Position at(std::size_t index) const { return first + index * stride; }
  auto operator<=>(const Piece&) const = default;

  Position first = 0;
  std::size_t count = 0;
  std::int64_t stride = 0;
};

// Copies `count` chunks of `bytes` each.
struct Move {
  Position from = 0;
  Position to = 0;
  std::uint32_t bytes = 0;
  std::uint32_t count = 1;
  std::int32_t from_stride = 0;
  std::int32_t to_stride = 0;
};

// Appends the moves that copy one list of elements to another of the same length.
void append_moves(std::vector<Move>& moves, std::span<const Piece> from, std::span<const Piece> to,
                  std::uint32_t element_bytes);

// Sorts moves by the tile that they write, and joins those that are evenly spaced, such as a halo's rows.
void fold(std::vector<Move>& moves);

// Moves that happen in one step, and so do not read what another writes.
struct Exchange {
  Exchange() = default;
  explicit Exchange(std::vector<Move> unfolded);

  std::vector<Move> moves;
  // The moves are cut into shares for host threads, which write different tiles. Each share ends at one of
  // these.
  std::vector<std::size_t> share_ends;
  std::uint64_t bytes = 0;
};

}  // namespace tilevm::ipu::sdk
