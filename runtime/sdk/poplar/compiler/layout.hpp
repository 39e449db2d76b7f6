#pragma once

// Gives every element of a graph's variables a position, before any memory is allocated. A tile's *layout* is
// an address space without limit, in which each variable has one *segment*: its elements on that tile, in
// order. Temporaries and vertex state are added after the segments.

#include <unordered_set>

#include "tilevm/runtime/sdk/poplar/compiler/moves.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"

namespace tilevm::ipu::sdk {

// Whatever is added to a layout begins at a multiple of this, so an element's position is as well aligned as
// its place in its segment is. There is always a gap before it, so nothing seems to continue what it follows.
inline constexpr std::uint64_t layout_alignment = 1 << 16;

constexpr Position next_in_layout(Position end) { return round_up(end + 1, layout_alignment); }

struct Segment {
  const Variable* variable = nullptr;
  Position begin = 0;
  Position end = 0;
};

// Some elements of a flattened view.
struct ViewRange {
  ViewRange() = default;
  ViewRange(const View& whole) : view(&whole), count(whole.size()) {}
  ViewRange(const View& whole, std::size_t from, std::size_t size) : view(&whole), first(from), count(size) {}

  const View* view = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;
};

class TileLayouts {
 public:
  explicit TileLayouts(const GraphState& graph);

  // Lays out the variables that a tensor refers to. Others take no memory.
  void add(const poplar::Tensor& tensor);

  const std::vector<Segment>& segments_on(std::uint32_t tile) const { return segments_[tile]; }
  const std::vector<const Variable*>& variables() const { return variables_; }

  // These append the elements' positions, and throw invalid_tile_mapping for an element that has none.
  void locate(std::vector<Piece>& pieces, const ViewRange& range) const;
  void locate(std::vector<Piece>& pieces, Run run) const;

 private:
  // A variable's elements from `begin` up to `end`, which lie on one tile.
  struct Extent {
    std::size_t begin = 0;
    std::size_t end = 0;
    Position position = 0;
  };

  void add(const ElementSequence& sequence);
  void add(const Variable& variable);

  const GraphState& graph_;
  std::unordered_set<const void*> seen_;
  std::vector<const Variable*> variables_;
  // By variable, and by tile.
  std::vector<std::vector<Extent>> extents_;
  std::vector<std::vector<Segment>> segments_;
};

}  // namespace tilevm::ipu::sdk
