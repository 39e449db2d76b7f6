#pragma once

// Turns a graph's control programs into steps, and checks what they refer to.

#include "tilevm/runtime/sdk/poplar/compiler/compiled_graph.hpp"

namespace tilevm::ipu::sdk {

// Adds the steps, without moves or cycles, their names, and an empty entry for each compute set that they
// run.
void add_steps(CompiledGraph& compiled, const GraphState& graph,
               std::span<const poplar::program::Program> programs);

}  // namespace tilevm::ipu::sdk
