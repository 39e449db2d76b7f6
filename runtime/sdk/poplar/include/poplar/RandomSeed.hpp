#pragma once

// Steps that save and restore the workers' random generators, as a tensor of shape {tiles, workers, 4}.

#include <poplar/Graph.hpp>

namespace poplar {

Tensor getHwSeeds(Graph& graph, program::Sequence& program, const DebugContext& context = {});
void setHwSeeds(Graph& graph, const Tensor& seeds, program::Sequence& program,
                const DebugContext& context = {});

}  // namespace poplar
