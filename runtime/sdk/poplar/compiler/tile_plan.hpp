#pragma once

// What the compiler works out for one tile. Each stage fills in a part, and tiles are planned side by side.

#include <optional>

#include "tilevm/runtime/sdk/poplar/compiler/layout.hpp"

namespace tilevm::ipu::sdk {

// One vector that a vertex's field refers to: a tensor's elements, or a Vector of the vertex's own state.
struct Edge {
  Position end() const { return position + bytes; }

  // Where the vertex finds the elements, in the tile's layout. An empty edge has no position.
  Position position = 0;
  std::uint32_t bytes = 0;
  // An index into SetOnTile::vertices.
  std::uint32_t vertex = 0;
  std::uint32_t row = 0;
  std::uint16_t field = 0;
  // Whether those are the tensor's own elements, and not a temporary copy of them.
  bool is_in_place = false;
  // Whether this is the metadata of that row's quarters, which is an Input of one byte.
  bool is_metadata = false;
};

struct Temporary {
  ViewRange elements;
  Position position = 0;
  bool is_read = false;
  bool is_written = false;
};

// The part of a compute set that runs on one tile.
struct SetOnTile {
  const VertexField& field_of(const Edge& edge) const {
    static const VertexField metadata{.direction = FieldDirection::input, .element_bytes = 1};
    return edge.is_metadata ? metadata : vertices[edge.vertex]->type->fields[edge.field];
  }

  std::uint32_t set = 0;
  std::vector<const VertexInstance*> vertices;
  // By vertex, then by field and then by row. The metadata of a field's rows follows them all.
  std::vector<Edge> edges;
  std::vector<Temporary> temporaries;
  // Of the supervisor's lists of vertices, which the vertices' states follow.
  Position state = 0;
};

// The steps from `first` to `last` of the programs (liveness.hpp).
struct TimeSpan {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

// A part of the layout that stays in one piece in memory.
struct Block {
  enum class Use : std::uint8_t { variable, vertex_state, temporary };

  std::uint64_t bytes() const { return end - begin; }

  Position begin = 0;
  Position end = 0;
  // The position `shift` must get an address that is a multiple of `alignment`, were the block to reach it.
  std::uint32_t alignment = 1;
  std::uint32_t shift = 0;
  bool is_interleaved = false;
  Use use = Use::variable;
  const Variable* variable = nullptr;
  // For a temporary, its compute set.
  std::uint32_t set = 0;
  // For a variable, when its values are needed. Without this they always are.
  std::optional<std::vector<TimeSpan>> lives;
  std::uint32_t address = 0;
};

// Edges in place that overlap one another, and so must be in one block.
struct Cluster : Block {
  // Whether it cannot stay where it is within its segment.
  bool stands_alone = false;
  // Whether it needs certain banks, which the rest of its segment might not find room in.
  bool needs_banks = false;
};

// Nothing at the positions of one side may share a bank, or a region, with anything on the other.
struct Separation {
  MemoryConstraint::Unit unit = MemoryConstraint::Unit::bank;
  std::array<std::vector<Position>, 2> sides;
};

struct TilePlan {
  // The block that holds a position.
  std::size_t block_at(Position position) const {
    return std::ranges::upper_bound(blocks, position, {}, &Block::begin) - blocks.begin() - 1;
  }
  std::uint32_t address_of(Position position) const {
    const Block& block = blocks[block_at(position)];
    return block.address + (position - block.begin);
  }

  std::uint32_t tile = 0;
  std::vector<SetOnTile> sets;
  std::vector<Cluster> clusters;
  std::vector<Separation> separations;
  // Sorted by position, so the variables' come first.
  std::vector<Block> blocks;
  // Says where a vertex reads what another of its compute set writes, if any does.
  std::string hazard;
};

}  // namespace tilevm::ipu::sdk
