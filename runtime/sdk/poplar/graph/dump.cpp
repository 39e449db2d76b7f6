// Graphs and programs described for people and their tools. The formats are our own.

#include <fmt/format.h>

#include <set>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/program_node.hpp"

namespace tilevm::ipu::sdk {
namespace {

// Poplar's name for the program.
const char* class_of(ProgramNode::Kind kind) {
  using Kind = ProgramNode::Kind;
  switch (kind) {
    case Kind::sequence: return "Sequence";
    case Kind::repeat: return "Repeat";
    case Kind::loop: return "RepeatWhile";
    case Kind::choice: return "Switch";
    case Kind::call:
    case Kind::host_function: return "Call";
    case Kind::copy:
    case Kind::stream:
    case Kind::remote_buffer: return "Copy";
    case Kind::write_undefined: return "WriteUndef";
    case Kind::sync: return "Sync";
    case Kind::print: return "PrintTensor";
    case Kind::abort: return "Abort";
    case Kind::execute:
    case Kind::count_cycles:
    case Kind::seeds:
    case Kind::float_modes: break;
  }
  return "Execute";
}

poplar::ProfileValue outline_of(const ProgramNode& node, const GraphState& graph) {
  poplar::ProfileValue::Vector children;
  for (const auto& child : node.children) children.push_back(outline_of(*child, graph));
  const bool has_set = node.kind == ProgramNode::Kind::execute && node.number < graph.compute_sets.size();
  return poplar::ProfileValue::Map{{"type", class_of(node.kind)},
                                   {"name", has_set ? graph.compute_sets[node.number].name : node.name},
                                   {"children", children}};
}

// The arrows between a compute set and the variables that its vertices use.
std::set<std::string> arrows_of(const ComputeSetMembers& set, std::size_t id) {
  std::set<std::string> arrows;
  const auto add = [&](const Binding& edge, const VertexField& field) {
    if (!edge.tensor.valid()) return;
    for (const Run& run : runs_of(edge.tensor.view())) {
      if (field.direction != FieldDirection::output)
        arrows.insert(fmt::format("  v{} -> s{};\n", run.variable->id, id));
      if (is_written(field)) arrows.insert(fmt::format("  s{} -> v{};\n", id, run.variable->id));
    }
  };
  for (const VertexInstance* vertex : set.vertices)
    for (std::size_t index = 0; index < vertex->fields.size(); ++index) {
      add(vertex->fields[index], vertex->type->fields[index]);
      for (const Binding& row : vertex->fields[index].rows) add(row, vertex->type->fields[index]);
    }
  return arrows;
}

poplar::ProfileValue outline_of(const Variable& variable) {
  using Value = poplar::ProfileValue;
  Value::Vector mapping;
  variable.for_each_tile({.count = variable.size}, [&](const Run& part, std::uint32_t tile) {
    if (tile != no_tile)
      mapping.emplace_back(
          Value::Map{{"tile", tile}, {"begin", part.begin}, {"end", part.begin + part.count}});
  });
  return Value::Map{{"name", variable.name},
                    {"type", variable.type.toString()},
                    {"shape", Value::Vector(variable.shape.begin(), variable.shape.end())},
                    {"isConstant", variable.is_constant},
                    {"mapping", mapping}};
}

poplar::ProfileValue outline_of(const ComputeSetMembers& set) {
  std::map<std::string, std::size_t> counts;
  for (const VertexInstance* vertex : set.vertices) ++counts[vertex->type->name];
  using Map = poplar::ProfileValue::Map;
  return Map{{"name", set.name}, {"vertices", Map(counts.begin(), counts.end())}};
}

}  // namespace
}  // namespace tilevm::ipu::sdk

namespace poplar {

ProfileValue program::outlineOf(const Graph& graph, const Program& program) {
  return core::outline_of(*program.node(), *graph.scope().state);
}

std::string Graph::getSerialized(ArrayRef<program::Program> programs, SerializationFormat format) const {
  const core::GraphState& graph = *scope().state;
  ProfileValue::Vector variables;
  ProfileValue::Vector sets;
  ProfileValue::Vector outlines;
  for (const core::Variable& variable : *graph.variables) variables.push_back(core::outline_of(variable));
  for (const core::ComputeSetMembers& set : graph.compute_sets) sets.push_back(core::outline_of(set));
  for (const program::Program& each : programs) outlines.push_back(outlineOf(*this, each));
  const ProfileValue all =
      ProfileValue::Map{{"variables", variables}, {"computeSets", sets}, {"programs", outlines}};
  if (format == SerializationFormat::JSON) return all.toJSON();
  core::warn(tilevm::Diagnostic::warning(
      {}, "Graph::serialize writes a format of tilevm's own, which PopVision cannot read"));
  return all.toCBOR();
}

std::string Graph::getComputeGraph() const {
  const core::GraphState& graph = *scope().state;
  std::string text = "digraph {\n";
  for (std::size_t id = 0; id < graph.compute_sets.size(); ++id) {
    text += fmt::format("  s{} [shape=box, label={:?}];\n", id, graph.compute_sets[id].name);
    for (const std::string& arrow : core::arrows_of(graph.compute_sets[id], id)) text += arrow;
  }
  for (const core::Variable& variable : *graph.variables)
    text += fmt::format("  v{} [label={:?}];\n", variable.id, variable.name);
  return text + "}\n";
}

}  // namespace poplar
