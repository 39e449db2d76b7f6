#include "tilevm/runtime/sdk/poplar/compiler/layout.hpp"

#include <algorithm>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {

TileLayouts::TileLayouts(const GraphState& graph)
    : graph_(graph), extents_(graph.variables->size()), segments_(graph.target.getNumTiles()) {}

void TileLayouts::add(const poplar::Tensor& tensor) {
  add(*graph_.own_view(tensor).elements);
  if (tensor.hasMetadata()) add(tensor.getMetadata());
}

void TileLayouts::add(const ElementSequence& sequence) {
  if (!seen_.insert(&sequence).second) return;
  for (const View& part : sequence.parts) add(*part.elements);
  for (const Run& run : sequence.runs)
    if (seen_.insert(run.variable).second) add(*run.variable);
}

void TileLayouts::add(const Variable& variable) {
  // No tile could hold more, and positions must not run into the next tile's.
  constexpr std::uint64_t most_segment_bytes = 1 << 30;
  variables_.push_back(&variable);
  variable.for_each_tile({nullptr, 0, variable.size}, [&](const Run& part, std::uint32_t tile) {
    if (tile == no_tile) return;
    std::vector<Segment>& segments = segments_[tile];
    if (segments.empty() || segments.back().variable != &variable) {
      const Position begin = next_in_layout(segments.empty() ? position_on(tile, 0) : segments.back().end);
      segments.push_back({&variable, begin, begin});
    }
    Segment& segment = segments.back();
    extents_[variable.id].push_back({part.begin, part.begin + part.count, segment.end});
    segment.end += part.count * size_of(variable.type);
    if (segment.end - segment.begin > most_segment_bytes || byte_of(segment.end) >> (position_bits - 1) != 0)
      refuse<poplar::graph_memory_allocation_error>(
          "tile {} is out of memory: it has {} bytes, and '{}' needs {}", tile,
          graph_.target.getBytesPerTile(), variable.name, segment.end - segment.begin);
  });
}

void TileLayouts::locate(std::vector<Piece>& pieces, const ViewRange& range) const {
  std::vector<Run> runs;
  append_runs(runs, *range.view, range.first, range.count);
  for (const Run& run : runs) locate(pieces, run);
}

void TileLayouts::locate(std::vector<Piece>& pieces, Run run) const {
  const std::vector<Extent>& extents = extents_[run.variable->id];
  const std::int64_t element_bytes = size_of(run.variable->type);
  while (run.count != 0) {
    const auto extent = std::ranges::upper_bound(extents, run.begin, {}, &Extent::end);
    if (extent == extents.end() || extent->begin > run.begin)
      refuse<poplar::invalid_tile_mapping>(
          "element {} of '{}' is used, but has no tile: map it with setTileMapping", run.begin,
          run.variable->name);
    const std::size_t count = steps_within(run.begin, run.stride, extent->begin, extent->end, run.count);
    const Piece piece{extent->position + (run.begin - extent->begin) * element_bytes, count,
                      (count == 1 ? 1 : run.stride) * element_bytes};
    if (!pieces.empty() && pieces.back().stride == piece.stride &&
        pieces.back().at(pieces.back().count) == piece.first)
      pieces.back().count += count;
    else
      pieces.push_back(piece);
    run.begin = run.at(count);
    run.count -= count;
  }
}

}  // namespace tilevm::ipu::sdk
