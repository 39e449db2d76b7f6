#include "tilevm/runtime/sdk/poplar/graph/variable.hpp"

namespace tilevm::ipu::sdk {

void Variable::map_to_tile(std::size_t begin, std::size_t end, std::uint32_t tile) {
  auto next = tiles.upper_bound(end);
  const std::uint32_t tile_after = std::prev(next)->second;
  next = tiles.erase(tiles.lower_bound(begin), next);
  if (begin == 0 || std::prev(next)->second != tile) tiles.emplace_hint(next, begin, tile);
  if (end != size && tile_after != tile) tiles.emplace_hint(next, end, tile_after);
}

}  // namespace tilevm::ipu::sdk
