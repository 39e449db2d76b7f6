#pragma once

// The tensors that hold the format and scale of 8-bit floats, which are not implemented.

#include <poplar/Graph.hpp>
#include <poplar/Quarter.hpp>

namespace poplar {

inline Tensor createConstantMetadataTensor(Graph&, QuarterMetadata::Format, int, const DebugContext& = {}) {
  throwNotImplemented("the type quarter");
}

inline Tensor createVariableMetadataTensor(Graph&, QuarterMetadata::Format, int, const DebugContext& = {}) {
  throwNotImplemented("the type quarter");
}

}  // namespace poplar
