// Graph's methods for virtual graphs, variables, tile mappings and the host.

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

// VariableMappingMethod::LINEAR gives each tile at least this much, in whole vectors of the data path.
constexpr std::size_t least_linear_bytes = 128;

std::shared_ptr<GraphScope> make_scope(std::shared_ptr<GraphState> state, const poplar::Target& target,
                                       std::vector<std::uint32_t> tiles) {
  if (tiles.empty()) refuse<poplar::invalid_machine_model>("a graph needs at least one tile");
  std::vector<std::uint32_t> own_tiles(state->target.getNumTiles(), no_tile);
  for (std::uint32_t tile = 0; tile < tiles.size(); ++tile) {
    if (own_tiles[tiles[tile]] != no_tile)
      refuse<poplar::invalid_tile_mapping>("a virtual graph cannot have tile {} twice", tiles[tile]);
    own_tiles[tiles[tile]] = tile;
  }
  return std::make_shared<GraphScope>(std::move(state), target, std::move(tiles), std::move(own_tiles));
}

std::shared_ptr<GraphScope> top_level_scope(const std::shared_ptr<GraphState>& state) {
  std::vector<std::uint32_t> tiles(state->target.getNumTiles());
  std::iota(tiles.begin(), tiles.end(), 0);
  return make_scope(state, state->target, std::move(tiles));
}

Bytes initial_values(const poplar::Type& type, const poplar::Tensor& metadata, const void* values,
                     const poplar::TypeTraits& traits, std::size_t count) {
  return type.requiresMetadata() ? to_quarters(metadata, values, traits, count)
                                 : to_device(type, values, traits, count);
}

void refuse_quarters(const poplar::Type& type) {
  if (type.requiresMetadata()) poplar::throwNotImplemented("a stream or remote buffer of quarters");
}

template <class Value>
const Value& add_handle(std::map<std::string, Value>& known, std::string_view kind, const std::string& handle,
                        const Value& value) {
  const auto [place, is_new] = known.emplace(handle, value);
  if (!is_new)
    refuse<poplar::graph_object_creation_error>("the graph already has a {} with the handle '{}'", kind,
                                                handle);
  return place->second;
}

}  // namespace

Variable& GraphState::add_variable(const poplar::Type& type, Shape shape, std::string name) {
  element_of(type);
  const auto id = static_cast<std::uint32_t>(variables->size());
  if (name.empty()) name = fmt::format("variable {}", id);
  return variables->emplace_back(
      Variable{id, std::move(name), type, {shape.begin(), shape.end()}, size_of(shape)});
}

const View& GraphState::own_view(const poplar::Tensor& tensor) const {
  if (tensor.view().elements->owner != variables)
    refuse("the tensor '{}' belongs to another graph", tensor.getDebugStr());
  return tensor.view();
}

std::uint32_t GraphScope::top_level_tile(unsigned tile) const {
  if (tile >= tiles.size())
    refuse<poplar::invalid_tile_mapping>("there is no tile {}: the graph has {}", tile, tiles.size());
  return tiles[tile];
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

Graph::Graph(const Target& target, replication_factor replicas) {
  if (replicas.value != 1) throwNotImplemented("replication");
  target.chip();
  scope_ = core::top_level_scope(std::make_shared<core::GraphState>(target));
}

const core::GraphScope& Graph::scope() const {
  if (scope_ == nullptr)
    core::refuse("this Graph has no target: it was made by the default constructor, or moved from");
  return *scope_;
}

const Target& Graph::getTarget() const { return scope().target; }

Graph Graph::withTiles(std::vector<unsigned> tiles, unsigned numIPUs) const {
  for (unsigned& tile : tiles) tile = scope().top_level_tile(tile);
  const Target target = getTarget().createVirtualTarget(numIPUs, tiles.size() / numIPUs);
  Graph graph;
  graph.scope_ = core::make_scope(scope().state, target, std::move(tiles));
  return graph;
}

Graph Graph::createVirtualGraph(unsigned tilesPerIPU) {
  std::vector<unsigned> tiles(getTarget().createVirtualTarget(1, tilesPerIPU).getNumTiles());
  std::iota(tiles.begin(), tiles.end(), 0);
  return createVirtualGraph(tiles);
}

Graph Graph::createVirtualGraph(unsigned lowerTile, unsigned upperTile) {
  const unsigned per_ipu = getTarget().getTilesPerIPU();
  const bool is_range = lowerTile < upperTile && upperTile <= getTarget().getNumTiles();
  const unsigned ipus = (upperTile - 1) / per_ipu - lowerTile / per_ipu + 1;
  if (!is_range || (ipus > 1 && (lowerTile % per_ipu != 0 || upperTile % per_ipu != 0)))
    core::refuse<invalid_tile_mapping>(
        "a virtual graph needs some tiles of one IPU, or whole IPUs, and [{}, {}) of {} IPUs of {} tiles is "
        "neither",
        lowerTile, upperTile, getTarget().getNumIPUs(), per_ipu);
  std::vector<unsigned> tiles(upperTile - lowerTile);
  std::iota(tiles.begin(), tiles.end(), lowerTile);
  return withTiles(std::move(tiles), ipus);
}

Graph Graph::createVirtualGraph(const std::vector<unsigned>& tilesOfEachIPU) {
  const unsigned per_ipu = getTarget().getTilesPerIPU();
  std::vector<unsigned> tiles;
  for (unsigned ipu = 0; ipu < getTarget().getNumIPUs(); ++ipu)
    for (const unsigned tile : tilesOfEachIPU) {
      if (tile >= per_ipu)
        core::refuse<invalid_tile_mapping>("there is no tile {}: an IPU of the graph has {}", tile, per_ipu);
      tiles.push_back(ipu * per_ipu + tile);
    }
  return withTiles(std::move(tiles), getTarget().getNumIPUs());
}

Graph Graph::getTopLevelGraph() {
  Graph graph;
  graph.scope_ = core::top_level_scope(scope().state);
  return graph;
}

unsigned Graph::convertTileToTopLevelGraphTile(unsigned tile) const { return scope().top_level_tile(tile); }

unsigned Graph::convertTopLevelGraphTileToTile(unsigned tile) const {
  if (tile >= scope().own_tiles.size() || scope().own_tiles[tile] == core::no_tile)
    core::refuse<invalid_tile_mapping>("tile {} of the top-level graph is not in this graph", tile);
  return scope().own_tiles[tile];
}

unsigned Graph::convertVirtualTileToPhysicalTile(unsigned tile) const {
  return scope().top_level_tile(tile) % scope().state->target.getTilesPerIPU();
}

unsigned Graph::convertPhysicalTileToVirtualTile(unsigned ipu, unsigned tile) const {
  const unsigned first = ipu * getTarget().getTilesPerIPU();
  return convertTopLevelGraphTileToTile(scope().top_level_tile(first) -
                                        convertVirtualTileToPhysicalTile(first) + tile);
}

Tensor Graph::getVariable(VariableRef variable) const {
  const std::shared_ptr<core::Variables>& variables = scope().state->variables;
  if (variable.id >= variables->size())
    core::refuse<index_error>("the graph has no variable {}", variable.id);
  core::Variable& found = (*variables)[variable.id];
  core::View view = view_of(variables, {{&found, 0, found.size}}, found.type, found.shape);
  if (found.type.requiresMetadata()) view.metadata = scope().state->metadata[variable.id];
  return Tensor::of(std::move(view));
}

bool Graph::isConstant(VariableRef variable) const { return getVariable(variable).containsConstant(); }

Tensor Graph::addVariable(const Type& type, const Tensor& metadata, Shape shape, VariableMappingMethod method,
                          const DebugContext& context) {
  core::Variable& variable = scope().state->add_variable(type, shape, context.getPathName());
  const std::size_t tiles = getTarget().getNumTiles();
  const std::size_t share = tilevm::round_up(
      std::max((variable.size + tiles - 1) / tiles, core::least_linear_bytes / core::size_of(type)),
      getTarget().getVectorWidth(type));
  for (std::size_t first = 0; method == VariableMappingMethod::LINEAR && first < variable.size;
       first += share)
    variable.map_to_tile(first, std::min(first + share, variable.size),
                         scope().top_level_tile(first / share));
  return core::with_metadata(*this, getVariable(VariableRef(variable.id)), metadata);
}

Tensor Graph::addConstant(const Type& type, const Tensor& metadata, Shape shape, const void* values,
                          const TypeTraits& traits, bool broadcast, const DebugContext& context) {
  const std::size_t size = core::size_of(shape);
  core::Variable& variable =
      scope().state->add_variable(type, broadcast ? Shape() : shape, context.getPathName());
  variable.initial.push_back(
      {{&variable, 0, variable.size}, core::initial_values(type, metadata, values, traits, variable.size)});
  variable.is_constant = true;
  const core::Run elements{&variable, 0, size, broadcast ? 0 : 1};
  return core::with_metadata(*this, Tensor::of(view_of(scope().state->variables, {elements}, type, shape)),
                             metadata);
}

void Graph::requireValues(Shape shape, std::size_t count, const DebugContext& context) const {
  if (count < core::size_of(shape))
    core::refuse<tensor_creation_error>("the constant '{}' of shape {{{}}} was given only {} values",
                                        context.getPathName(), fmt::join(shape, ","), count);
}

void Graph::setValues(const Tensor& tensor, const void* values, std::size_t count, const TypeTraits& traits) {
  const core::View& view = scope().state->own_view(tensor);
  if (count != view.size() && count != 1)
    core::refuse<tensor_creation_error>("the tensor '{}' of shape {} cannot have {} initial values",
                                        tensor.getDebugStr(), tensor.shapeToString(), count);
  if (tensor.containsConstant())
    core::refuse<tensor_creation_error>("the tensor '{}' holds a constant, whose values cannot be set",
                                        tensor.getDebugStr());
  const tilevm::Bytes converted = core::initial_values(view.type, view.metadata, values, traits, count);
  const std::size_t element_bytes = core::size_of(view.type);
  for (std::size_t next = 0; const core::Run& run : runs_of(view)) {
    tilevm::Bytes own(run.count * element_bytes);
    for (std::uint8_t& byte : own) byte = converted[next++ % converted.size()];
    run.variable->initial.push_back({run, std::move(own)});
  }
}

void Graph::setTileMapping(const Tensor& tensor, unsigned tile) {
  const std::uint32_t top_level = scope().top_level_tile(tile);
  for (const core::Run& run : footprint_of(scope().state->own_view(tensor)))
    run.variable->map_to_tile(run.begin, run.begin + run.count, top_level);
}

void Graph::setTileMapping(const Tensor& tensor, const TileToTensorMapping& mapping) {
  const Tensor flat = tensor.flatten();
  for (unsigned tile = 0; tile < mapping.size(); ++tile)
    for (const Interval& interval : mapping[tile]) setTileMapping(flat.slice(interval), tile);
}

Graph::TileToTensorMapping Graph::getTileMapping(const Tensor& tensor, bool* isComplete, bool) const {
  TileToTensorMapping mapping(getTarget().getNumTiles());
  std::size_t next = 0;
  bool is_complete = true;
  for (const core::Run& run : runs_of(scope().state->own_view(tensor)))
    run.variable->for_each_tile(run, [&](const core::Run& part, std::uint32_t top_level) {
      const std::uint32_t tile = top_level == core::no_tile ? top_level : scope().own_tiles[top_level];
      const std::size_t first = std::exchange(next, next + part.count);
      if (tile == core::no_tile)
        is_complete = false;
      else if (!mapping[tile].empty() && mapping[tile].back().end() == first)
        mapping[tile].back() = {mapping[tile].back().begin(), next};
      else
        mapping[tile].emplace_back(first, next);
    });
  if (isComplete != nullptr) *isComplete = is_complete;
  return mapping;
}

Graph::TileToTensorMapping Graph::getTileMapping(const Tensor& tensor, bool requireComplete, bool) const {
  bool is_complete = false;
  TileToTensorMapping mapping = getTileMapping(tensor, &is_complete);
  if (requireComplete && !is_complete)
    core::refuse<invalid_tile_mapping>(
        "some elements of the tensor '{}' are not mapped to a tile of this graph", tensor.getDebugStr());
  return mapping;
}

Function Graph::addFunction(const program::Program& body) {
  scope().state->functions.push_back(body);
  return Function(scope().state->functions.size() - 1);
}

HostFunction Graph::addHostFunction(StringRef handle, ArrayRef<HostFunctionArgument> inputs,
                                    ArrayRef<HostFunctionArgument> outputs) {
  std::vector<core::HostFunctionSignature>& functions = scope().state->host.functions;
  if (std::ranges::count(functions, handle.cloneAsString(), &core::HostFunctionSignature::handle) != 0)
    core::refuse<graph_object_creation_error>("the graph already has a host function with the handle '{}'",
                                              handle.cloneAsString());
  functions.push_back({handle, inputs.cloneAsVector(), outputs.cloneAsVector()});
  return HostFunction(functions.size() - 1);
}

void Graph::createHostWrite(StringRef handle, const Tensor& tensor, bool) {
  scope().state->own_view(tensor);
  if (tensor.containsConstant())
    core::refuse<tensor_io_state_error>("the host cannot write '{}', which holds a constant",
                                        handle.cloneAsString());
  core::add_handle(scope().state->host_writes, "host write", handle, tensor);
  if (tensor.hasMetadata() && tensor.getMetadata().containsConstant())
    createHostRead(core::constant_metadata_handle(handle), tensor.getMetadata());
  else if (tensor.hasMetadata())
    createHostWrite(core::metadata_handle(handle), tensor.getMetadata());
}

void Graph::createHostRead(StringRef handle, const Tensor& tensor, bool) {
  scope().state->own_view(tensor);
  core::add_handle(scope().state->host_reads, "host read", handle, tensor);
  if (tensor.hasMetadata()) createHostRead(core::metadata_handle(handle), tensor.getMetadata());
}

DataStream Graph::addHostToDeviceFIFO(StringRef handle, const Type& type, std::size_t numElements,
                                      ReplicatedStreamMode mode, const OptionFlags&) {
  core::refuse_quarters(type);
  return core::add_handle(scope().state->host.streams, "stream", handle,
                          DataStream(handle, DataStreamType::HostToDeviceFIFO, type, numElements, mode));
}

DataStream Graph::addDeviceToHostFIFO(StringRef handle, const Type& type, std::size_t numElements,
                                      const OptionFlags&) {
  core::refuse_quarters(type);
  return core::add_handle(scope().state->host.streams, "stream", handle,
                          DataStream(handle, DataStreamType::DeviceToHostFIFO, type, numElements));
}

RemoteBuffer Graph::addRemoteBuffer(StringRef handle, const Type& type, std::size_t numElements,
                                    std::size_t repeats, bool, bool) {
  core::size_of(std::array{numElements, repeats});
  core::refuse_quarters(type);
  return core::add_handle(scope().state->host.remote_buffers, "remote buffer", handle,
                          RemoteBuffer(handle, type, numElements, repeats));
}

}  // namespace poplar
