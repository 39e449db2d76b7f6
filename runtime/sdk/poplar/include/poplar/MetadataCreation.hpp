#pragma once

// The tensors that hold the format and scale of 8-bit floats. They lie on the graph's first tile.

#include <poplar/Graph.hpp>
#include <poplar/Quarter.hpp>

namespace poplar {

Tensor createConstantMetadataTensor(Graph& graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext& context = {});
Tensor createVariableMetadataTensor(Graph& graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext& context = {});

// These take the scale from one SIGNED_CHAR, when the program runs.

void setMetadataTensor(Graph& graph, QuarterMetadata::Format format, const Tensor& scale,
                       const Tensor& metadata, program::Sequence& program, const DebugContext& context = {});
inline Tensor createVariableMetadataTensor(Graph& graph, QuarterMetadata::Format format, const Tensor& scale,
                                           program::Sequence& program, const DebugContext& context = {}) {
  const Tensor metadata = createVariableMetadataTensor(graph, format, 0, context);
  setMetadataTensor(graph, format, scale, metadata, program, context);
  return metadata;
}

}  // namespace poplar
