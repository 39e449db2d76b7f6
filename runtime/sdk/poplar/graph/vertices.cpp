// Graph's methods that add vertices and fill their fields, and those that look at the fields.

#include <algorithm>

#include "tilevm/isa/ipu/vertex_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/graph_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::ipu::sdk {
namespace {

VertexInstance& instance_of(VertexInstance* vertex) {
  if (vertex == nullptr)
    refuse("this reference was made by the default constructor, and refers to no vertex");
  return *vertex;
}

std::size_t field_index(const Vertex& type, std::string_view name) {
  if (const VertexField* field = type.find_field(name)) return field - type.fields.data();
  std::vector<std::string> names;
  for (const VertexField& field : type.fields) names.push_back(field.name);
  const std::string advice = suggest_spelling(name, names);
  refuse<poplar::unknown_field>("the vertex type {} has no field '{}'{}{}", type.name, name,
                                advice.empty() ? "" : ": ", advice);
}

poplar::Type type_of(const VertexField& field) {
  const std::optional<poplar::Type> type = type_named(field.type);
  if (!type)
    refuse<poplar::type_error>("the field '{}' holds {}, which is not a type that a host can give",
                               field.name, field.type);
  return *type;
}

// A field, or the one of its rows or elements that a FieldRef's index names.
class FieldAccess {
 public:
  explicit FieldAccess(const poplar::FieldRef& ref)
      : vertex(instance_of(ref.vertex)),
        field(vertex.type->fields[ref.field]),
        value(vertex.fields[ref.field]),
        ref_(ref) {}

  template <class Exception = poplar::graph_connection_error, class... Args>
  [[noreturn]] void refuse_because(fmt::format_string<Args...> text, Args&&... args) const {
    refuse<Exception>("{}: {}", vertex.describe(ref_.field), fmt::format(text, std::forward<Args>(args)...));
  }

  bool is_edge() const { return field.direction != FieldDirection::state; }
  bool is_all_rows() const { return has_rows(field) && !ref_.isIndexed(); }
  bool is_one_element() const { return !has_rows(field) && ref_.isIndexed(); }

  // The binding of the row, or else of the whole field.
  Binding& binding() const {
    if (!has_rows(field) || !ref_.isIndexed()) return value;
    require_index(value.rows.size());
    return value.rows[ref_.getIndex()];
  }

  // The bytes of the element of state that the reference names, or of the first one.
  std::uint8_t* element() const {
    Bytes& values = binding().values;
    const std::size_t index = is_one_element() ? ref_.getIndex() : 0;
    require_index(values.size() / field.element_bytes, index);
    return &values[index * field.element_bytes];
  }

  std::size_t size() const {
    if (is_all_rows()) return vertex.row_count(ref_.field);
    if (is_one_element()) return 1;
    if (has_rows(field) && value.tensor.valid()) return value.tensor[ref_.getIndex()].numElements();
    const Binding& own = binding();
    return own.tensor.valid() ? own.tensor.numElements() : own.values.size() / field.element_bytes;
  }

  void check_edge(const poplar::Tensor& tensor) const {
    vertex.graph->own_view(tensor);
    if (!is_edge()) refuse_because("it is not an Input, Output or InOut, so it takes setInitialValue");
    if (tensor.elementType() != type_of(field))
      refuse_because<poplar::type_error>("it holds {}, but the tensor '{}' holds {}", field.type,
                                         tensor.getDebugStr(), name_of(tensor.elementType()));
    if (has_metadata(field) && !tensor.hasMetadata())
      refuse_because<poplar::tensor_metadata_error>("the tensor '{}' has no metadata", tensor.getDebugStr());
  }

  void require_index(std::size_t size) const { require_index(size, ref_.getIndex()); }
  void require_index(std::size_t size, std::size_t index) const {
    if (index >= size)
      refuse_because<poplar::index_error>(
          "it has no element {}, since its size is {}; setFieldSize gives a size", index, size);
  }

  VertexInstance& vertex;
  const VertexField& field;
  FieldValue& value;

 private:
  poplar::FieldRef ref_;
};

// An integer field would silently keep just the low bits.
void refuse_overflow(const FieldAccess& access, const void* values, std::size_t count,
                     const poplar::TypeTraits& traits) {
  const poplar::Type type = type_of(access.field);
  if (type.isFloatingPoint() || type == poplar::BOOL) return;
  const ElementType given = element_of(traits);
  for (std::size_t index = 0; index < count; ++index) {
    const Number number = load_element(given, static_cast<const std::uint8_t*>(values) + index * given.bytes);
    // A host often holds a negative number in a wider unsigned type, which has the same low bits.
    const ElementType as_signed{ElementType::Kind::signed_integer, given.bytes};
    const Number bits =
        traits.isFloat
            ? Number::whole(std::llrint(number.real))
            : load_element(as_signed, static_cast<const std::uint8_t*>(values) + index * given.bytes);
    if (!fits_ignoring_sign(element_of(type), bits))
      access.refuse_because<poplar::overflow_error>("it holds {}, which is too small for {}",
                                                    access.field.type, format_element(given, number));
  }
}

poplar::layout::Vector profiler_layout_of(Layout layout) {
  using poplar::layout::Vector;
  switch (layout) {
    case Layout::one_pointer: return Vector::OnePtr;
    case Layout::span: return Vector::Span;
    case Layout::short_span: return Vector::ShortSpan;
    case Layout::scaled_pointer32: return Vector::ScaledPtr32;
    case Layout::scaled_pointer64: return Vector::ScaledPtr64;
    case Layout::scaled_pointer128: return Vector::ScaledPtr128;
    default: return Vector::NotAVector;
  }
}

}  // namespace

std::string VertexInstance::describe() const {
  return fmt::format("vertex {} ({}) in compute set '{}'", id, type->name,
                     graph->compute_sets[compute_set].name);
}

std::string VertexInstance::describe(std::size_t field) const {
  return fmt::format("field '{}' of {}", type->fields[field].name, describe());
}

std::size_t VertexInstance::row_count(std::size_t field) const {
  const FieldValue& value = fields[field];
  return value.tensor.valid() ? value.tensor.dim(0) : value.rows.size();
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

FieldRef VertexRef::operator[](StringRef name) const {
  return {vertex, static_cast<unsigned>(
                      core::field_index(*core::instance_of(vertex).type, {name.data(), name.size()}))};
}

unsigned VertexRef::getId() const { return core::instance_of(vertex).id; }

FieldRef FieldRef::operator[](std::size_t index) const {
  if (is_indexed_) core::FieldAccess(*this).refuse_because<index_error>("a field takes only one index");
  FieldRef element = *this;
  element.is_indexed_ = true;
  element.index_ = index;
  return element;
}

ComputeSet Graph::addComputeSet(const DebugContext& context) {
  std::vector<core::ComputeSetMembers>& sets = scope().state->compute_sets;
  const std::string name = context.getPathName();
  sets.push_back({name.empty() ? fmt::format("compute set {}", sets.size()) : name});
  return ComputeSet(sets.size() - 1);
}

VertexRef Graph::addVertex(ComputeSet computeSet, StringRef vertexType,
                           ArrayRef<ConnectionDesc> connections) {
  core::GraphState& graph = *scope().state;
  if (computeSet.getId() >= graph.compute_sets.size())
    core::refuse<graph_object_creation_error>("this ComputeSet does not come from the graph's addComputeSet");
  const tilevm::ipu::Vertex& type = graph.vertex_type(vertexType);
  core::VertexInstance& vertex = graph.vertices.emplace_back(
      &type, &graph, static_cast<std::uint32_t>(graph.vertices.size()), computeSet.getId());
  vertex.fields.resize(type.fields.size());
  for (std::size_t index = 0; index < type.fields.size(); ++index)
    if (type.fields[index].layout == tilevm::ipu::Layout::in_place)
      vertex.fields[index].values.resize(type.fields[index].size);
  graph.compute_sets[computeSet.getId()].vertices.push_back(&vertex);
  const VertexRef ref(&vertex);
  for (const ConnectionDesc& connection : connections) connection.apply_(*this, ref[connection.field_]);
  return ref;
}

std::size_t Graph::getNumVertices() const { return scope().state->vertices.size(); }

void Graph::setTileMapping(VertexRef vertex, unsigned tile) {
  core::VertexInstance& instance = core::instance_of(vertex.vertex);
  if (instance.graph != scope().state.get()) core::refuse("{} belongs to another graph", instance.describe());
  instance.tile = scope().top_level_tile(tile);
  for (core::Variable* constant : instance.constants) constant->map_to_tile(0, 1, instance.tile);
}

void Graph::connect(FieldRef field, const Tensor& tensor) {
  const core::FieldAccess access(field);
  access.check_edge(tensor);
  if (access.is_one_element())
    access.refuse_because("it is a single edge, so it takes a tensor without an index");
  const bool holds_single_elements = access.field.layout == tilevm::ipu::Layout::element;
  if (access.is_all_rows()) {
    if (!holds_single_elements && tensor.rank() != 2)
      access.refuse_because("it needs a tensor of two dimensions, not one of shape {}",
                            tensor.shapeToString());
    access.value = {{holds_single_elements ? tensor.flatten() : tensor}, {}, true};
    return;
  }
  if (holds_single_elements && tensor.numElements() != 1)
    access.refuse_because("it needs one element, not a tensor of shape {}", tensor.shapeToString());
  // A row that is connected on its own replaces that row of a tensor for them all.
  if (field.isIndexed() && access.value.tensor.valid())
    setFieldSize(FieldRef(field.vertex, field.field), access.value.tensor.dim(0));
  // Rows may be connected before the field is given its size.
  if (field.isIndexed() && !access.value.is_sized && field.getIndex() < getTarget().getBytesPerTile())
    access.value.rows.resize(std::max(access.value.rows.size(), field.getIndex() + 1));
  access.binding().tensor = tensor;
}

void Graph::connect(FieldRef field, ArrayRef<Tensor> tensors) {
  if (!core::FieldAccess(field).is_all_rows()) return connect(field, concat(tensors));
  setFieldSize(field, tensors.size());
  for (std::size_t index = 0; index < tensors.size(); ++index) connect(field[index], tensors[index]);
}

void Graph::connectValue(FieldRef field, const void* value, const TypeTraits& traits) {
  const core::FieldAccess access(field);
  if (!access.is_edge()) return setValues(field, value, 1, traits);
  refuse_overflow(access, value, 1, traits);
  const std::size_t id = scope().state->variables->size();
  connect(field, addConstant(core::type_of(access.field), {}, value, traits, true, access.field.name));
  core::Variable& constant = (*scope().state->variables)[id];
  constant.map_to_tile(0, 1, access.vertex.tile);
  access.vertex.constants.push_back(&constant);
}

void Graph::setFieldSize(FieldRef field, std::size_t size) {
  const core::FieldAccess access(field);
  if (size > getTarget().getBytesPerTile())
    access.refuse_because("a size of {} would not fit on a tile", size);
  core::FieldValue& value = access.value;
  if (access.is_all_rows()) {
    const Tensor whole = std::exchange(value.tensor, {});
    value.rows.resize(size);
    for (std::size_t row = 0; whole.valid() && row < std::min(size, whole.dim(0)); ++row)
      value.rows[row].tensor = whole[row];
  } else if (access.is_one_element() ||
             (access.field.layout == tilevm::ipu::Layout::in_place && size != access.size())) {
    access.refuse_because("its size is fixed");
  } else if (!access.is_edge()) {
    // A single edge takes its size from its tensor.
    access.binding().values.resize(size * access.field.element_bytes);
  }
  value.is_sized = true;
}

void Graph::setValues(FieldRef field, const void* values, std::size_t count, const TypeTraits& traits) {
  const core::FieldAccess access(field);
  if (access.is_edge()) access.refuse_because("it is an Input, Output or InOut, so it takes connect");
  if (access.is_all_rows()) access.refuse_because("it has several vectors, so give an index");
  refuse_overflow(access, values, count, traits);
  const tilevm::Bytes bytes = core::to_device(core::type_of(access.field), values, traits, count);
  if (!access.is_one_element() && access.field.layout != tilevm::ipu::Layout::in_place)
    setFieldSize(field, count);
  if (count != access.size()) access.refuse_because("it holds {} values, not {}", access.size(), count);
  if (count != 0) std::ranges::copy(bytes, access.element());
}

Type Graph::getFieldType(StringRef vertexType, StringRef field) const {
  const tilevm::ipu::Vertex& type = scope().state->vertex_type(vertexType);
  return core::type_of(type.fields[core::field_index(type, field.cloneAsString())]);
}

std::size_t Graph::getMaxFieldDim(StringRef vertexType, StringRef field, unsigned dimension) const {
  const tilevm::ipu::Vertex& type = scope().state->vertex_type(vertexType);
  const tilevm::ipu::VertexField& found = type.fields[core::field_index(type, field.cloneAsString())];
  if (dimension > (core::has_rows(found) ? 1 : 0))
    core::refuse<index_error>("field '{}' of {} has no dimension {}", found.name, type.name, dimension);
  if (dimension == 1 || !core::has_rows(found)) return most_elements(found.layout, found);
  // A VectorList counts its vectors in 16 bits.
  return found.table_layout ? most_elements(*found.table_layout, found) : UINT16_MAX;
}

void Graph::setPerfEstimate(const VertexRef& vertex, const VertexPerfEstimate& estimate) {
  core::instance_of(vertex.vertex).estimate = estimate;
}

void Graph::registerPerfEstimator(StringRef vertexType, PerfEstimateFunc estimator) {
  scope().state->estimators[tilevm::ipu::canonical_vertex_name(vertexType.cloneAsString())] =
      std::move(estimator);
}

VertexPerfEstimate Graph::getPerfEstimate(const VertexRef& vertex) const {
  const core::VertexInstance& instance = core::instance_of(vertex.vertex);
  if (instance.estimate) return *instance.estimate;
  const auto found = scope().state->estimators.find(tilevm::ipu::canonical_vertex_name(instance.type->name));
  if (found == scope().state->estimators.end())
    core::refuse<missing_perf_estimate>("{} has no estimate", instance.describe());
  return found->second(VertexIntrospector(vertex), getTarget());
}

ComputeSet VertexIntrospector::getComputeSet() const {
  return ComputeSet(core::instance_of(vertex_.vertex).compute_set);
}

std::string FieldData::name() const { return core::FieldAccess(field_).field.name; }
std::size_t FieldData::size() const { return core::FieldAccess(field_).size(); }

unsigned FieldData::rank() const {
  const tilevm::ipu::VertexField& field = core::FieldAccess(field_).field;
  const bool is_vector = field.layout != tilevm::ipu::Layout::element &&
                         (field.layout != tilevm::ipu::Layout::in_place || field.size != field.element_bytes);
  return (core::has_rows(field) ? 1 : 0) + (is_vector ? 1 : 0) - (field_.isIndexed() ? 1 : 0);
}

layout::Vector FieldData::getProfilerVectorLayout(std::size_t nestingLevel) const {
  const tilevm::ipu::VertexField& field = core::FieldAccess(field_).field;
  const bool is_outer = nestingLevel == 0 && !field_.isIndexed();
  return core::profiler_layout_of(is_outer ? field.table_layout.value_or(field.layout) : field.layout);
}

layout::VectorList FieldData::getProfilerVectorListLayout() const {
  return core::FieldAccess(field_).field.layout == tilevm::ipu::Layout::delta_list
             ? layout::VectorList::DeltaNElements
             : layout::VectorList::NotAVector;
}

void FieldData::read(void* value, const TypeTraits& traits) const {
  const core::FieldAccess access(field_);
  if (!access.is_edge())
    return convertFromDeviceType(core::type_of(access.field), access.element(), value, traits, 1);
  const Tensor& tensor = access.binding().tensor;
  const std::vector<core::Run> element =
      runs_of((access.is_one_element() ? tensor.flatten()[field_.getIndex()] : tensor).view());
  if (element.size() != 1 || !element[0].variable->is_constant)
    access.refuse_because("it is not connected to a constant");
  convertFromDeviceType(
      tensor.elementType(),
      &element[0].variable->initial[0].values[element[0].begin * access.field.element_bytes], value, traits,
      1);
}

}  // namespace poplar
