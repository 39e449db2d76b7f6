#pragma once

// Links the code for some types of vertex, from a graph's codelets.

#include <set>

#include "tilevm/runtime/sdk/poplar/compiler/allocator.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/vertex_state.hpp"

namespace tilevm::ipu::sdk {

struct TileCode {
  // Its entry runs a compute set.
  std::shared_ptr<const Image> image;
  EntryAddresses entries;
  // What the code, its data and its stacks leave.
  FreeMemory free_memory;
};

// Throws link_error.
TileCode link_vertices(const std::set<const Vertex*>& types, const GraphState& graph);

}  // namespace tilevm::ipu::sdk
