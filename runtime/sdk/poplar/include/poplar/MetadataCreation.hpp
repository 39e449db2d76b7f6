#pragma once

// The tensors that hold the format and scale of 8-bit floats. They lie on the graph's first tile.

#include <poplar/Graph.hpp>
#include <poplar/Quarter.hpp>

namespace poplar {

Tensor createConstantMetadataTensor(Graph& graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext& context = {});
Tensor createVariableMetadataTensor(Graph& graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext& context = {});

}  // namespace poplar
