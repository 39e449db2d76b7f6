#include "tilevm/runtime/plan/vertex_call.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/vertex.hpp"
#include "tilevm/runtime/plan/transfers.hpp"
#include "tilevm/runtime/plan/vertex_fields.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace {

using ipu::Layout;

template <class Named>
std::vector<std::string> names_among(const std::vector<Named>& all) {
  std::vector<std::string> names;
  for (const Named& each : all) names.push_back(each.name);
  return names;
}

ipu::Vertex vertex_named(const Program& program, const VertexCall& call) {
  const std::vector<ipu::Vertex> vertices = ipu::vertices_of(program);
  for (const ipu::Vertex& vertex : vertices)
    if (ipu::canonical_vertex_name(vertex.name) == ipu::canonical_vertex_name(call.name)) return vertex;
  throw Error(Diagnostic::error(call.where, "the program has no vertex '{}'", call.name)
                  .help("{}", suggest_spelling(call.name, names_among(vertices))));
}

// Nothing for a structure or a vector.
std::optional<ElementType> number_type_of(const ipu::VertexField& field) {
  using Kind = ElementType::Kind;
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, field.type) != 0;
  };
  if (is_among({"half", "float", "double"})) return ElementType{Kind::floating, field.element_bytes};
  if (is_among({"char", "signed char", "short", "int", "long", "long long"}))
    return ElementType{Kind::signed_integer, field.element_bytes};
  if (is_among(
          {"bool", "unsigned char", "unsigned short", "unsigned int", "unsigned long", "unsigned long long"}))
    return ElementType{Kind::unsigned_integer, field.element_bytes};
  return std::nullopt;
}

// A layout as vertex_fields.hpp calls it.
std::string pointer_kind_of(Layout layout) {
  switch (layout) {
    case Layout::span: return "span";
    case Layout::short_span: return "short_span";
    case Layout::scaled_pointer32: return "scaled_ptr32";
    case Layout::scaled_pointer64: return "scaled_ptr64";
    case Layout::scaled_pointer128: return "scaled_ptr128";
    default: return "ptr";
  }
}

// Turns what the user gave for one field into the field of a structure.
class FieldConnection {
 public:
  FieldConnection(Buffers& buffers, const ipu::VertexField& field, const VertexCall::Field& given)
      : buffers_(buffers), field_(field), given_(given), type_(number_type_of(field)) {}

  FieldSpec spec() const {
    if (field_.direction == ipu::FieldDirection::state) return state();
    if (field_.type == "quarter") fail(given_.where, "an edge of quarters is not implemented");
    if (field_.layout == Layout::delta_list) return list();
    if (!field_.table_layout) {
      if (given_.values.size() != 1) fail(given_.where, "'{}' takes the name of one buffer", field_.name);
      return edge(given_.values[0]);
    }
    FieldSpec table{pointer_kind_of(*field_.table_layout), given_.where};
    for (const std::string& name : given_.values) table.fields.push_back(edge(name));
    return table;
  }

 private:
  // What is not a number is given as its words, or as its bytes if it is no whole number of words.
  FieldSpec state() const {
    const ElementType type = type_.value_or(
        ElementType{ElementType::Kind::unsigned_integer, field_.element_bytes % 4 == 0 ? 4U : 1U});
    const std::size_t bytes = given_.values.size() * type.bytes;
    const bool is_in_place = field_.layout == Layout::in_place;
    if (is_in_place ? bytes != field_.size : bytes % field_.element_bytes != 0)
      fail(given_.where, "'{}' takes {}{} values of {}, not {}", field_.name,
           is_in_place ? "" : "a multiple of ",
           (is_in_place ? field_.size : field_.element_bytes) / type.bytes, type.name(),
           given_.values.size());
    FieldSpec numbers{type.name(), given_.where};
    for (const std::string& value : given_.values) numbers.values.push_back({value, given_.where});
    if (is_in_place) return numbers;
    return {.kind = pointer_kind_of(field_.layout),
            .where = given_.where,
            .fields = {numbers},
            .count = std::to_string(bytes / field_.element_bytes)};
  }

  FieldSpec edge(const std::string& name) const {
    return {.kind = pointer_kind_of(field_.layout),
            .where = given_.where,
            .values = {{name, given_.where}},
            .count = std::to_string(checked_count(name))};
  }

  FieldSpec list() const {
    FieldSpec rows{.kind = "delta_list", .where = given_.where, .alignment = field_.alignment};
    for (const std::string& name : given_.values) {
      if (checked_count(name) != buffers_.count(name, given_.where))
        fail(given_.where, "a list of {} needs buffers of that type, and '{}' is not one", field_.type, name);
      rows.values.push_back({name, given_.where});
    }
    return rows;
  }

  // How many of the field's elements the buffer holds. Refuses one that the vertex would misread.
  std::int64_t checked_count(const std::string& name) const {
    const Buffer& buffer = buffers_.named(name, given_.where);
    const auto is_float = [](ElementType type) { return type.kind == ElementType::Kind::floating; };
    if (type_ && !buffer.type_is_guessed &&
        (type_->bytes != buffer.type.bytes || is_float(*type_) != is_float(buffer.type)))
      fail(given_.where, "'{}' has elements of {}, and the buffer '{}' holds {}", field_.name, field_.type,
           name, buffer.type.name());
    const std::int64_t bytes = buffers_.bytes(name, given_.where);
    if (bytes % field_.element_bytes != 0 || (field_.layout == Layout::element && bytes == 0))
      fail(given_.where, "'{}' has elements of {} bytes, and the buffer '{}' has {}", field_.name,
           field_.element_bytes, name, bytes);
    const std::int64_t address = buffers_.address(name, given_.where);
    if (address % field_.alignment != 0)
      fail(given_.where, "'{}' needs an alignment of {}, and the buffer '{}' lies at {:#x}", field_.name,
           field_.alignment, name, address);
    if (field_.interleaved && address < ipu::as_ipu(buffers_.machine().chip()).region1)
      fail(given_.where, "'{}' needs interleaved memory, and the buffer '{}' lies in region 0", field_.name,
           name);
    return bytes / field_.element_bytes;
  }

  Buffers& buffers_;
  const ipu::VertexField& field_;
  const VertexCall::Field& given_;
  std::optional<ElementType> type_;
};

void check_field_names(const ipu::Vertex& vertex, const VertexCall& call) {
  for (const VertexCall::Field& given : call.fields)
    if (vertex.find_field(given.name) == nullptr)
      throw Error(Diagnostic::error(given.where, "the vertex '{}' has no field '{}'", vertex.name, given.name)
                      .help("{}", suggest_spelling(given.name, names_among(vertex.fields))));
  std::vector<std::string> missing = names_among(vertex.fields);
  for (const VertexCall::Field& given : call.fields) std::erase(missing, given.name);
  if (!missing.empty())
    throw Error(Diagnostic::error(call.where, "the vertex '{}' needs a value for '{}'", vertex.name,
                                  fmt::join(missing, "', '"))
                    .help("in a run.toml, give the launch a 'vertex' and its 'fields'"));
}

void check_separation(Buffers& buffers, const Separation& separation) {
  const auto units_of = [&](const VertexCall::Field& field) {
    std::vector<AddressRange> units;
    for (const std::string& name : field.values) {
      const auto begin = static_cast<std::uint32_t>(buffers.address(name, field.where));
      const auto bytes = static_cast<std::uint32_t>(buffers.bytes(name, field.where));
      units.push_back(separation.units_of(buffers.machine().chip(), {begin, begin + bytes}));
    }
    return units;
  };
  const auto& [unit, first, second, interleaved] = separation;
  const std::string_view noun = unit == ipu::MemoryConstraint::Unit::bank ? "bank" : "region";
  const std::vector<AddressRange> own = units_of(first);
  const std::vector<AddressRange> others = units_of(second);
  for (std::size_t a = 0; a < own.size(); ++a)
    for (std::size_t b = 0; b < others.size(); ++b)
      if (own[a].overlaps(others[b]))
        throw Error(
            Diagnostic::error(
                second.where,
                "a constraint keeps '{}' and '{}' apart, and the buffers '{}' and '{}' share a {}",
                first.name, second.name, first.values[a], second.values[b], noun)
                .help("{}", first.values[a] == second.values[b]
                                ? "give each of these fields a buffer of its own"
                                : R"(give one of them the place "region0", and the other "region1")"));
}

// The state comes last, after the tables and arrays that it points to.
std::vector<BufferSpec> buffers_of_state(Buffers& buffers, const ipu::Vertex& vertex, const VertexCall& call,
                                         const std::string& name) {
  std::vector<BufferSpec> specs;
  BufferSpec state{{name, call.where}};
  const auto pad_to = [&](std::uint32_t offset) {
    for (std::uint32_t end = field_offsets(state.fields).back(); end < offset; ++end)
      state.fields.push_back({{ElementType::Kind::unsigned_integer, 1}, {"0", call.where}});
  };
  for (const ipu::VertexField& field : vertex.fields) {
    pad_to(field.offset);
    const VertexCall::Field& given = *std::ranges::find(call.fields, field.name, &VertexCall::Field::name);
    add_fields(state, {FieldConnection(buffers, field, given).spec()}, specs);
    if (field_offsets(state.fields).back() != field.offset + field.size)
      fail(given.where, "setting a packed field such as '{}' is not implemented", field.name);
  }
  pad_to(vertex.state_bytes);
  specs.push_back(std::move(state));
  // One alignment serves the state and all that it points to.
  std::uint32_t alignment = std::max(vertex.state_alignment, 16U);
  for (const ipu::VertexField& field : vertex.fields)
    alignment = std::max({alignment, field.alignment, field.table_alignment});
  for (BufferSpec& spec : specs) spec.alignment.emplace(Number::whole(alignment), call.where);
  return specs;
}

}  // namespace

Launch prepare_vertex(Buffers& buffers, const VertexCall& call, const std::string& state,
                      bool is_first_round) {
  const ipu::Vertex vertex = vertex_named(buffers.machine().program(0), call);
  check_field_names(vertex, call);
  const std::vector<BufferSpec> specs = buffers_of_state(buffers, vertex, call, state);
  if (is_first_round) {
    for (const Separation& separation : separations_of(vertex, call)) check_separation(buffers, separation);
    for (const BufferSpec& spec : specs) buffers.declare(spec, true);
  }
  for (const BufferSpec& spec : specs) write_values(buffers, spec);
  buffers.core = 0;
  return {.entry = vertex.entry(),
          .arguments = {static_cast<std::uint32_t>(buffers.address(state, call.where))},
          .workers = vertex.kind == ipu::VertexKind::all_workers
                         ? ipu::as_ipu(buffers.machine().chip()).workers
                         : 1};
}

std::optional<VertexCall> vertex_at(const Program& program, const std::string& entry) {
  const std::vector<ipu::Vertex> vertices = ipu::vertices_of(program);
  if (entry.empty() && !program.entry && vertices.size() == 1) return VertexCall{vertices[0].name};
  const auto found = std::ranges::find(vertices, entry, &ipu::Vertex::entry);
  return found == vertices.end() ? std::nullopt : std::optional(VertexCall{found->name});
}

}  // namespace tilevm
