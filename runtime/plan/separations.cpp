#include "tilevm/runtime/plan/separations.hpp"

#include <algorithm>

#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm {

AddressRange Separation::units_of(const Chip& chip, AddressRange range) const {
  if (range.begin == range.end) return {};
  const ipu::Chip& tile = ipu::as_ipu(chip);
  const auto unit_at = [&](std::uint32_t address) -> AddressRange {
    const bool is_interleaved = address >= tile.region1;
    if (unit == ipu::MemoryConstraint::Unit::region)
      return is_interleaved ? AddressRange{tile.region1, tile.memory_end}
                            : AddressRange{tile.region0, tile.region1};
    const std::uint32_t bytes = (is_interleaved ? 2 : 1) * ipu::bank_bytes;
    return {address / bytes * bytes, address / bytes * bytes + bytes};
  };
  return {unit_at(range.begin).begin, unit_at(range.end - 1).end};
}

std::vector<std::string> Separation::rivals_of(const std::string& buffer) const {
  if (std::ranges::count(first.values, buffer) != 0) return second.values;
  if (std::ranges::count(second.values, buffer) != 0) return first.values;
  return {};
}

std::vector<Separation> separations_of(const ipu::Vertex& vertex, const VertexCall& call) {
  const auto edge_at = [&](std::uint32_t index) {
    const ipu::VertexField& field = vertex.fields.at(index);
    if (field.direction == ipu::FieldDirection::state) return call.fields.end();
    return std::ranges::find(call.fields, field.name, &VertexCall::Field::name);
  };
  std::vector<Separation> separations;
  for (const auto& [unit, first, second] : vertex.constraints) {
    if (first == second || edge_at(first) == call.fields.end() || edge_at(second) == call.fields.end())
      continue;
    Separation& separation = separations.emplace_back(Separation{unit, *edge_at(first), *edge_at(second)});
    for (const std::uint32_t field : {first, second})
      if (vertex.fields[field].interleaved)
        std::ranges::copy(edge_at(field)->values, std::back_inserter(separation.interleaved));
  }
  return separations;
}

std::vector<Separation> separations_of(const Program& program, const RunPlan& plan) {
  std::vector<Separation> separations;
  for (const LaunchSpec& launch : plan.launches) {
    if (!launch.vertex) continue;
    for (const ipu::Vertex& vertex : ipu::vertices_of(program))
      if (ipu::canonical_vertex_name(vertex.name) == ipu::canonical_vertex_name(launch.vertex->name))
        std::ranges::move(separations_of(vertex, *launch.vertex), std::back_inserter(separations));
  }
  return separations;
}

}  // namespace tilevm
