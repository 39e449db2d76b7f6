// The bases of a vertex's class. The base says how the class's `compute` is called.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "FieldTypes.hpp"
#include "HalfFloat.hpp"

// Graphcore's library writes this before some classes. The host aligns every state enough for a worker.
#define WORKER_ALIGN

namespace poplar {

// Its library also uses this name without `std::`.
using std::is_integral_v;

class VertexBase {};

// `compute()` runs on one worker.
class Vertex : public VertexBase {};

// `compute(unsigned workerId)` runs on every worker at once.
class MultiVertex : public VertexBase {
 public:
  static constexpr unsigned numWorkers() { return CTXT_WORKERS; }
};

// `compute()` runs on the supervisor.
class SupervisorVertex : public VertexBase {};

template <bool on_supervisor>
using SupervisorVertexIf = std::conditional_t<on_supervisor, SupervisorVertex, Vertex>;

}  // namespace poplar
