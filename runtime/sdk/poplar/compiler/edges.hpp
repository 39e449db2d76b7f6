#pragma once

// Decides for each edge whether its vertex uses the tensor's elements in place. It can if they lie on its
// tile in one piece, are aligned, can have the banks that the vertex asks for, and share no word with what
// another vertex of the compute set writes. Any other edge gets a temporary, which is filled before the
// compute set and copied back after it. That one rule gives halos, gathers and broadcasts.

#include "tilevm/runtime/sdk/poplar/compiler/tile_plan.hpp"

namespace tilevm::ipu::sdk {

// Needs the plan's vertices. Fills in their edges, the clusters, the separations and all blocks but the
// variables'. Throws graph_connection_error for a field that the host has left out.
void plan_edges(TilePlan& plan, const TileLayouts& layouts, const Chip& chip);

inline constexpr std::uint64_t whole_segments = UINT64_MAX;

// Replaces the variables' blocks, which stay below `most_bytes` where they can. Vertices often reach past an
// edge into the rest of its variable, so with `whole_segments` a segment is cut only where it must be.
void form_blocks(TilePlan& plan, const TileLayouts& layouts, std::uint64_t most_bytes);

}  // namespace tilevm::ipu::sdk
