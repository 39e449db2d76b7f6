#pragma once

// Calling a vertex that is written in C++, by the names of its class and its fields. The compiler's
// description of the class gives the state's layout.

#include "tilevm/runtime/plan/buffers.hpp"

namespace tilevm {

// Builds the state as a buffer of this name, and returns the launch that runs the vertex on it. A later round
// of the same call only writes the state again. Throws Error.
Launch prepare_vertex(Buffers& buffers, const VertexCall& call, const std::string& state,
                      bool is_first_round = true);

// A call without fields, if a launch of this entry would start a vertex. An empty entry stands for the only
// one.
std::optional<VertexCall> vertex_at(const Program& program, const std::string& entry);

}  // namespace tilevm
