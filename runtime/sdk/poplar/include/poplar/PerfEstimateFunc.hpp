#pragma once

// Estimates of a vertex's cost. A graph keeps them for its host, but runs are timed by the vertices' code.

#include <functional>
#include <poplar/VertexIntrospector.hpp>

namespace poplar {

struct VertexPerfEstimate {
  VertexPerfEstimate(std::uint64_t numCycles = 0, std::uint64_t numFlops = 0)
      : cycles(numCycles), flops(numFlops) {}

  std::uint64_t cycles;
  std::uint64_t flops;
};

using PerfEstimateFunc = std::function<VertexPerfEstimate(const VertexIntrospector&, const Target&)>;

}  // namespace poplar
