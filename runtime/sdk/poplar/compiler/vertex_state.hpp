#pragma once

// The bytes that a tile needs to run its part of a compute set: the lists that the supervisor's
// runtime/device/ipu/lib/compute_set.s works through, and then each vertex's state with its tables.

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/tile_plan.hpp"

namespace tilevm::ipu::sdk {

using EntryAddresses = std::unordered_map<const Vertex*, std::uint32_t>;

struct SizeAndAlignment {
  std::uint64_t bytes = 0;
  std::uint32_t alignment = 1;
};

// These need the set's edges. They throw graph_connection_error for a vector that its layout cannot hold.
SizeAndAlignment measure_vertex_states(const SetOnTile& set, const Chip& chip);
Bytes encode_vertex_states(const SetOnTile& set, const Chip& chip, const TilePlan& allocated,
                           const EntryAddresses& entries);

// What the host has given to an edge that is a Vector of state.
const Bytes& values_of(const SetOnTile& set, const Edge& edge);

}  // namespace tilevm::ipu::sdk
