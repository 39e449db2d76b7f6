#pragma once

// Steps that change the floating-point modes of a graph's tiles. All modes are off at load, unless the
// Engine's options say otherwise.

#include <poplar/Graph.hpp>

namespace poplar {

struct FloatingPointBehaviour {
  FloatingPointBehaviour() = default;
  FloatingPointBehaviour(bool invalid, bool divide, bool overflow, bool stochastic, bool nanOnOverflow)
      : inv(invalid), div0(divide), oflo(overflow), esr(stochastic), nanoo(nanOnOverflow) {}

  // Whether an invalid operation, a division by zero and an overflow are faults.
  bool inv = true;
  bool div0 = true;
  bool oflo = true;
  // Whether halves are rounded stochastically.
  bool esr = true;
  // Whether a half that overflows becomes NaN, and does not saturate.
  bool nanoo = true;
};

void setFloatingPointBehaviour(Graph& graph, program::Sequence& program,
                               const FloatingPointBehaviour& behaviour, const DebugContext& context = {});
void setStochasticRounding(Graph& graph, program::Sequence& program, bool isOn,
                           const DebugContext& context = {});

// Turns off the modes of `clear` and then turns on those of `set`. The result holds the modes from before.
Tensor getAndModifyFloatingPointBehaviour(Graph& graph, program::Sequence& program,
                                          const FloatingPointBehaviour& clear,
                                          const FloatingPointBehaviour& set,
                                          const DebugContext& context = {});
// Restores such a result.
void setFloatingPointBehaviour(Graph& graph, program::Sequence& program, const Tensor& behaviour,
                               const DebugContext& context = {});

}  // namespace poplar
