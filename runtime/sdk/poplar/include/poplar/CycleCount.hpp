#pragma once

// Reading a tile's cycle counter. Each result is two UNSIGNED_INTs on `tile`, with the low word first.
// Measuring takes no cycles of its own.

#include <poplar/Graph.hpp>

namespace poplar {

// Adds a step to the end of `program` that reads the counter.
Tensor cycleStamp(Graph& graph, program::Sequence& program, unsigned tile, SyncType syncType,
                  const DebugContext& context = {});

inline std::vector<Tensor> cycleStamp(Graph& graph, program::Sequence& program,
                                      const std::vector<unsigned>& tiles, SyncType syncType,
                                      const DebugContext& context = {}) {
  std::vector<Tensor> stamps;
  for (const unsigned tile : tiles) stamps.push_back(cycleStamp(graph, program, tile, syncType, context));
  return stamps;
}

// Measures the steps that `program` has so far.
Tensor cycleCount(Graph& graph, program::Sequence& program, unsigned tile, SyncType syncType,
                  const DebugContext& context = {});

// Releases before 2.3 have no SyncType.
inline Tensor cycleStamp(Graph& graph, program::Sequence& program, unsigned tile,
                         const DebugContext& context = {}) {
  return cycleStamp(graph, program, tile, SyncType::INTERNAL, context);
}
inline Tensor cycleCount(Graph& graph, program::Sequence& program, unsigned tile,
                         const DebugContext& context = {}) {
  return cycleCount(graph, program, tile, SyncType::INTERNAL, context);
}

}  // namespace poplar
