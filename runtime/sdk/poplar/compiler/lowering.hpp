#pragma once

// Turns tensors into moves, once every tile's memory has been allocated.

#include "tilevm/runtime/sdk/poplar/compiler/compiled_graph.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/link.hpp"

namespace tilevm::ipu::sdk {

// Fills in the compiled graph's steps, sets, handles and initial data. Needs its tiles, and their code by
// image.
void lower(CompiledGraph& compiled, const GraphState& graph, const TileLayouts& layouts,
           const std::vector<TilePlan>& plans, const std::vector<TileCode>& codes, unsigned jobs);

}  // namespace tilevm::ipu::sdk
