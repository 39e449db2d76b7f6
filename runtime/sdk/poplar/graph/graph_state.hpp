#pragma once

// What a Graph holds. All of a graph's virtual graphs share one GraphState.

#include <deque>
#include <optional>
#include <poplar/Graph.hpp>
#include <unordered_map>

#include "tilevm/isa/ipu/vertex.hpp"
#include "tilevm/runtime/sdk/poplar/graph/view.hpp"

namespace tilevm::ipu::sdk {

struct CodeletFile {
  std::string name;
  // In the format of a .gp file.
  Bytes contents;
};

// What the host has given to a field, or to one vector of a field that has several: a tensor for an edge, or
// values for state.
struct Binding {
  poplar::Tensor tensor;
  Bytes values;
};

struct FieldValue : Binding {
  // For a field of several vectors, unless one tensor holds them all.
  std::vector<Binding> rows;
  // Whether the field has been given a size, if it is a vector.
  bool is_sized = false;
};

// Whether a field has several vectors or edges, each of which may lie anywhere.
inline bool has_rows(const VertexField& field) {
  return field.table_layout || field.layout == Layout::delta_list;
}
// Whether each of a field's references is followed by the address of its tensor's metadata.
inline bool has_metadata(const VertexField& field) {
  return field.direction != FieldDirection::state && field.type == "quarter";
}
inline bool is_written(const VertexField& field) {
  return field.direction == FieldDirection::output || field.direction == FieldDirection::in_out;
}

struct VertexInstance {
  // "field 'x' of vertex 3 (Add) in compute set 'sum'".
  std::string describe(std::size_t field) const;
  std::string describe() const;
  std::size_t row_count(std::size_t field) const;

  const Vertex* type = nullptr;
  const struct GraphState* graph = nullptr;
  std::uint32_t id = 0;
  std::uint32_t compute_set = 0;
  std::uint32_t tile = no_tile;
  std::vector<FieldValue> fields;
  // The constants that `connect` has made from numbers, which follow the vertex to its tile.
  std::vector<Variable*> constants;
  std::optional<poplar::VertexPerfEstimate> estimate;
};

struct ComputeSetMembers {
  std::string name;
  std::vector<const VertexInstance*> vertices;
};

struct HostFunctionSignature {
  std::string handle;
  std::vector<poplar::Graph::HostFunctionArgument> inputs;
  std::vector<poplar::Graph::HostFunctionArgument> outputs;
};

// What an Engine's host can connect to, by handle.
struct HostInterface {
  std::map<std::string, poplar::DataStream> streams;
  std::map<std::string, poplar::RemoteBuffer> remote_buffers;
  std::vector<HostFunctionSignature> functions;
};

struct GraphState {
  Variable& add_variable(const poplar::Type& type, Shape shape, std::string name);
  // Throws unknown_vertex_type.
  const Vertex& vertex_type(const std::string& name);
  // The tensor's view, once it is known to be of this graph.
  const View& own_view(const poplar::Tensor& tensor) const;

  poplar::Target target;
  std::shared_ptr<Variables> variables = std::make_shared<Variables>();
  // By the id of a variable of quarters.
  std::unordered_map<std::uint32_t, poplar::Tensor> metadata;
  std::vector<CodeletFile> codelet_files;
  // By canonical name, and by each spelling that the host has used.
  std::unordered_map<std::string, Vertex> vertex_types;
  std::unordered_map<std::string, const Vertex*> spellings;
  std::unordered_map<std::string, poplar::PerfEstimateFunc> estimators;
  std::deque<VertexInstance> vertices;
  std::vector<ComputeSetMembers> compute_sets;
  std::vector<poplar::program::Program> functions;
  std::map<std::string, poplar::Tensor> host_reads;
  std::map<std::string, poplar::Tensor> host_writes;
  HostInterface host;
};

// A graph as one Graph object sees it.
struct GraphScope {
  // Throws invalid_tile_mapping.
  std::uint32_t top_level_tile(unsigned tile) const;

  std::shared_ptr<GraphState> state;
  poplar::Target target;
  // The top-level graph's number for each of this one's tiles, and the reverse, which has no_tile for others.
  std::vector<std::uint32_t> tiles;
  std::vector<std::uint32_t> own_tiles;
};

}  // namespace tilevm::ipu::sdk
