#include "tilevm/emulator/ipu/exchange.hpp"

#include <algorithm>
#include <cstring>

#include "tilevm/isa/ipu/registers.hpp"

namespace tilevm::ipu {
namespace {

// Less work than this is not worth handing to another thread. A chunk takes as long as some bytes do.
constexpr std::uint64_t least_share_bytes = 128 << 10;
constexpr std::uint64_t bytes_per_chunk = 32;

}  // namespace

void Move::copy_chunks(const std::uint8_t* source, std::uint8_t* destination) const {
  // A copy of the move stays in registers, since no store can reach it.
  const auto copy_each = [move = *this, source, destination](auto size) {
    for (std::ptrdiff_t chunk = 0; chunk < move.count; ++chunk)
      std::memcpy(destination + chunk * move.to_stride, source + chunk * move.from_stride, size);
  };
  // Columns and transposes are mostly of single words, which need no call.
  bytes == sizeof(Word) ? copy_each(std::integral_constant<std::size_t, sizeof(Word)>()) : copy_each(bytes);
}

Exchange::Exchange(std::vector<Move> all_moves) : moves(std::move(all_moves)) {
  const auto tiles = [](const Move& move) { return std::pair(tile_of(move.to), tile_of(move.from)); };
  if (!std::ranges::is_sorted(moves, {}, tiles)) std::ranges::stable_sort(moves, {}, tiles);
  std::uint64_t work = 0;
  for (std::size_t end = 1; end <= moves.size(); ++end) {
    const Move& move = moves[end - 1];
    bytes += move.total_bytes();
    work += move.count * (move.bytes + bytes_per_chunk);
    if (end == moves.size() || (work >= least_share_bytes && tile_of(moves[end].to) != tile_of(move.to))) {
      share_ends.push_back(end);
      work = 0;
    }
  }
}

}  // namespace tilevm::ipu
