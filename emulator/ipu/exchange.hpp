#pragma once

// The exchange as lists of moves. No exchange instructions run: a Device makes the moves itself.

#include <cstdint>
#include <vector>

namespace tilevm::ipu {

// A tile and a byte on it. In the host's memory or a message, a position is just an offset.
using Position = std::uint64_t;
inline constexpr unsigned position_bits = 44;

constexpr Position position_on(std::uint32_t tile, std::uint64_t byte) {
  return (Position{tile} << position_bits) + byte;
}
constexpr std::uint32_t tile_of(Position position) { return position >> position_bits; }
constexpr std::uint64_t byte_of(Position position) { return position - position_on(tile_of(position), 0); }

// Copies `count` chunks of `bytes` each.
struct Move {
  std::uint64_t total_bytes() const { return std::uint64_t{count} * bytes; }

  // The two halves of a move that goes through a message, where its chunks lie together from `offset` on. A
  // chunk that is repeated travels once.
  Move into_message(std::uint64_t offset) const {
    return {from, offset, bytes, from_stride == 0 ? 1 : count, from_stride, static_cast<std::int32_t>(bytes)};
  }
  Move out_of_message(std::uint64_t offset) const {
    return {offset, to, bytes, count, from_stride == 0 ? 0 : static_cast<std::int32_t>(bytes), to_stride};
  }
  std::uint64_t bytes_in_message() const { return into_message(0).total_bytes(); }

  // The pointers are to the first chunks.
  void copy_chunks(const std::uint8_t* source, std::uint8_t* destination) const;

  Position from = 0;
  Position to = 0;
  std::uint32_t bytes = 0;
  std::uint32_t count = 1;
  std::int32_t from_stride = 0;
  std::int32_t to_stride = 0;
};

// Moves that happen in one step, and so do not read what another writes. Where they write the same bytes,
// the last source tile wins, and then the last move.
struct Exchange {
  Exchange() = default;
  explicit Exchange(std::vector<Move> all_moves);

  // By the tile that they write, and then by the one that they read.
  std::vector<Move> moves;
  // The moves are cut into shares for host threads, which write different tiles. Each share ends at one of
  // these.
  std::vector<std::size_t> share_ends;
  std::uint64_t bytes = 0;
};

}  // namespace tilevm::ipu
