#include "tilevm/runtime/sdk/poplar/compiler/moves.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tilevm::ipu::sdk {
namespace {

// Makes `next` one more chunk of `move`, if it is where that would be.
bool extend(Move& move, const Move& next) {
  if (next.count != 1 || next.bytes != move.bytes || tile_of(next.from) != tile_of(move.from) ||
      tile_of(next.to) != tile_of(move.to))
    return false;
  const auto from_distance = static_cast<std::int64_t>(next.from - move.from);
  const auto to_distance = static_cast<std::int64_t>(next.to - move.to);
  if (move.count == 1 && std::in_range<std::int32_t>(from_distance) &&
      std::in_range<std::int32_t>(to_distance)) {
    move.from_stride = static_cast<std::int32_t>(from_distance);
    move.to_stride = static_cast<std::int32_t>(to_distance);
  }
  if (from_distance != std::int64_t{move.count} * move.from_stride ||
      to_distance != std::int64_t{move.count} * move.to_stride)
    return false;
  ++move.count;
  return true;
}

}  // namespace

void append_moves(std::vector<Move>& moves, std::span<const Piece> from, std::span<const Piece> to,
                  std::uint32_t element_bytes) {
  auto source = from.begin();
  std::size_t taken = 0;
  for (const Piece& destination : to) {
    for (std::size_t done = 0; done < destination.count;) {
      // A piece may repeat one element any number of times, and a move's counts have 32 bits.
      const auto count = static_cast<std::uint32_t>(
          std::min<std::size_t>({source->count - taken, destination.count - done, 1 << 24}));
      const Position first = source->at(taken);
      const Position place = destination.at(done);
      Move* last = moves.empty() ? nullptr : &moves.back();
      if (count != 1 && (source->stride != element_bytes || destination.stride != element_bytes))
        moves.push_back({first, place, element_bytes, count, static_cast<std::int32_t>(source->stride),
                         static_cast<std::int32_t>(destination.stride)});
      else if (last != nullptr && last->count == 1 && last->from + last->bytes == first &&
               last->to + last->bytes == place)
        last->bytes += count * element_bytes;
      else
        moves.push_back({first, place, count * element_bytes});
      done += count;
      if ((taken += count) == source->count) {
        ++source;
        taken = 0;
      }
    }
  }
}

void fold(std::vector<Move>& moves) {
  std::ranges::stable_sort(moves, {}, [](const Move& move) {
    return std::tuple(tile_of(move.to), tile_of(move.from), move.bytes);
  });
  std::vector<Move> folded;
  for (const Move& move : moves)
    if (folded.empty() || !extend(folded.back(), move)) folded.push_back(move);
  moves = std::move(folded);
}

Exchange folded_exchange(std::vector<Move> moves) {
  fold(moves);
  return Exchange(std::move(moves));
}

}  // namespace tilevm::ipu::sdk
