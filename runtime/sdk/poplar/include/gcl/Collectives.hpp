#pragma once

// gcl, the library that communicates between replicas, is not implemented. Many hosts call it only when they
// are asked for several replicas, so this declares enough for them to compile. Every function throws.

#include <poplar/Graph.hpp>

namespace gcl {

enum class CommGroupType { ALL, CONSECUTIVE, ORTHOGONAL };
enum class CollectiveOperator { ADD, MEAN, MUL, MIN, MAX, LOGICAL_AND, LOGICAL_OR, SQUARE_ADD, LOCAL };

struct CommGroup {
  CommGroup() = default;
  CommGroup(CommGroupType, unsigned /*size*/, unsigned /*stride*/ = 1) {}
};

// Each collective has a form with a group and one without. The second is a template, so that `{}` is a group.
#define GCL_COLLECTIVE(Result, name, ...)                                                           \
  inline Result name(poplar::Graph&, const poplar::Tensor&, __VA_ARGS__, const CommGroup&,          \
                     const poplar::DebugContext& = {}, const poplar::OptionFlags& = {}) {           \
    poplar::throwNotImplemented("gcl");                                                             \
  }                                                                                                 \
  template <class = void>                                                                           \
  Result name(poplar::Graph&, const poplar::Tensor&, __VA_ARGS__, const poplar::DebugContext& = {}, \
              const poplar::OptionFlags& = {}) {                                                    \
    poplar::throwNotImplemented("gcl");                                                             \
  }

GCL_COLLECTIVE(poplar::Tensor, allGatherCrossReplica, poplar::program::Sequence&)
GCL_COLLECTIVE(poplar::Tensor, allToAllCrossReplica, poplar::program::Sequence&)
GCL_COLLECTIVE(poplar::Tensor, allReduceCrossReplica, CollectiveOperator, poplar::program::Sequence&)
GCL_COLLECTIVE(void, allReduceInPlaceCrossReplica, CollectiveOperator, poplar::program::Sequence&)
GCL_COLLECTIVE(poplar::Tensor, reduceScatterCrossReplica, CollectiveOperator, poplar::program::Sequence&)

#undef GCL_COLLECTIVE

}  // namespace gcl
