#pragma once

// The library's way to the buffers and structures of a run.toml. Everything here throws Error.

#include "tilevm/runtime/plan/buffers.hpp"
#include "tilevm/tilevm.hpp"

namespace tilevm {

// A buffer in the device's free memory, whose name is not yet in use.
BufferSpec new_buffer(const Machine& machine, const std::string& name, const Placing& placing);

// Allocates and fills a structure, and the tables and structures within it. An error changes nothing.
void place_structure(Buffers& buffers, BufferSpec structure, const std::vector<StructureField>& fields);

// The same for the state of a vertex in C++. Returns the launch that runs it.
Launch place_vertex(Buffers& buffers, const std::string& name, const std::string& vertex,
                    const VertexFields& fields);

}  // namespace tilevm
