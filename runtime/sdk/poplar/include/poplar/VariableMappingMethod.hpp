#pragma once

namespace poplar {

// LINEAR spreads a new variable evenly over the graph's tiles.
enum class VariableMappingMethod { NONE, LINEAR };

}  // namespace poplar
