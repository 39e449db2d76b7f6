#pragma once

// What a vertex's [[poplar::constraint]] asks of the buffers that a call gives it: that some share no bank of
// a tile's memory with others, or no region.

#include "tilevm/isa/ipu/vertex.hpp"
#include "tilevm/runtime/plan/run_plan.hpp"

namespace tilevm {

struct AddressRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  bool overlaps(AddressRange other) const { return begin < other.end && other.begin < end; }
};

struct Separation {
  ipu::MemoryConstraint::Unit unit;
  // The two edges, with their buffers' names.
  VertexCall::Field first, second;
  // The buffers of those edges that must lie in interleaved memory.
  std::vector<std::string> interleaved;

  // The whole banks or regions in which a range lies. A pair of interleaved banks counts as one.
  AddressRange units_of(const Chip& chip, AddressRange range) const;
  // The buffers from which this one must lie apart.
  std::vector<std::string> rivals_of(const std::string& buffer) const;
};

// These pass over a vertex or a field that does not exist, since preparing the launch reports it.
std::vector<Separation> separations_of(const ipu::Vertex& vertex, const VertexCall& call);
std::vector<Separation> separations_of(const Program& program, const RunPlan& plan);

}  // namespace tilevm
