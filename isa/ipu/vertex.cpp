#include "tilevm/isa/ipu/vertex.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {
namespace {

constexpr std::uint32_t description_version = 1;

void write_field(RecordWriter& out, const VertexField& field) {
  out.text(field.name);
  out.text(field.type);
  for (const std::uint32_t number :
       {field.offset, field.size, field.element_bytes, field.alignment, field.table_alignment})
    out.number(number);
  out.number(static_cast<std::uint8_t>(field.direction));
  out.number(static_cast<std::uint8_t>(field.layout));
  out.number(static_cast<std::uint8_t>(field.table_layout.value_or(Layout::in_place)));
  out.number(field.interleaved ? 1 : 0);
}

template <class Enum>
Enum read_up_to(RecordReader& in, Enum last) {
  return static_cast<Enum>(in.number(static_cast<std::uint8_t>(last)));
}

VertexField read_field(RecordReader& in, std::uint32_t state_bytes) {
  VertexField field;
  field.name = in.text();
  field.type = in.text();
  field.offset = in.number(state_bytes);
  field.size = in.number(state_bytes - field.offset);
  for (std::uint32_t* number : {&field.element_bytes, &field.alignment, &field.table_alignment})
    *number = std::max<std::uint32_t>(in.number(), 1);
  field.direction = read_up_to(in, FieldDirection::in_out);
  field.layout = read_up_to(in, Layout::delta_list);
  if (const Layout table = read_up_to(in, Layout::scaled_pointer128); table != Layout::in_place)
    field.table_layout = table;
  field.interleaved = in.number(1) != 0;
  return field;
}

Vertex read_vertex(RecordReader& in) {
  if (in.number() != description_version) fail({}, "its vertices were described by another release of popc");
  Vertex vertex;
  vertex.name = in.text();
  vertex.kind = read_up_to(in, VertexKind::supervisor);
  vertex.is_external = in.number(1) != 0;
  vertex.state_bytes = in.number();
  vertex.state_alignment = std::max<std::uint32_t>(in.number(), 1);
  vertex.fields.resize(in.count());
  for (VertexField& field : vertex.fields) field = read_field(in, vertex.state_bytes);
  vertex.constraints.resize(vertex.fields.empty() ? in.number(0) : in.count());
  for (MemoryConstraint& constraint : vertex.constraints) {
    constraint.unit = read_up_to(in, MemoryConstraint::Unit::region);
    constraint.first = in.number(vertex.fields.size() - 1);
    constraint.second = in.number(vertex.fields.size() - 1);
  }
  return vertex;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

}  // namespace

std::string_view name_of(Layout layout) {
  switch (layout) {
    case Layout::in_place: return "a value";
    case Layout::element: return "an element";
    case Layout::one_pointer: return "ONE_PTR";
    case Layout::span: return "SPAN";
    case Layout::short_span: return "SHORT_SPAN";
    case Layout::scaled_pointer32: return "SCALED_PTR32";
    case Layout::scaled_pointer64: return "SCALED_PTR64";
    case Layout::scaled_pointer128: return "SCALED_PTR128";
    case Layout::delta_list: return "DELTANELEMENTS";
  }
  return {};
}

std::string Vertex::entry() const {
  std::string symbol = "__runCodelet_";
  for (const char letter : name) {
    if (letter == '_' || letter == '<')
      symbol += "___";
    else if (letter != '>')
      symbol += is_in_word(letter) ? letter : '_';
  }
  return symbol;
}

const VertexField* Vertex::find_field(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &VertexField::name);
  return found == fields.end() ? nullptr : &*found;
}

std::string canonical_vertex_name(std::string_view name) {
  std::string canonical;
  std::string_view previous;
  while (!name.empty()) {
    const auto length = std::max<std::size_t>(std::ranges::find_if_not(name, is_in_word) - name.begin(), 1);
    const std::string_view token = name.substr(0, length);
    name.remove_prefix(length);
    const bool is_implied =
        token == "int" && (previous == "unsigned" || previous == "short" || previous == "long");
    if (token == " " || is_implied) continue;
    if (is_in_word(token[0]) && !previous.empty() && is_in_word(previous[0])) canonical += ' ';
    canonical += previous = token;
  }
  return canonical;
}

std::string entry_of_vertex(std::string_view name) {
  std::string spelling = canonical_vertex_name(name);
  for (const std::string_view bare : {"unsigned,", "unsigned>"})
    for (std::size_t at = 0; (at = spelling.find(bare, at)) != std::string::npos;)
      spelling.insert(at += bare.size() - 1, " int");
  return Vertex{spelling}.entry();
}

Bytes encode_vertices(std::span<const Vertex> vertices) {
  RecordWriter out;
  for (const Vertex& vertex : vertices) {
    out.number(description_version);
    out.text(vertex.name);
    out.number(static_cast<std::uint8_t>(vertex.kind));
    out.number(vertex.is_external ? 1 : 0);
    out.number(vertex.state_bytes);
    out.number(vertex.state_alignment);
    out.number(vertex.fields.size());
    for (const VertexField& field : vertex.fields) write_field(out, field);
    out.number(vertex.constraints.size());
    for (const MemoryConstraint& constraint : vertex.constraints) {
      out.number(static_cast<std::uint8_t>(constraint.unit));
      out.number(constraint.first);
      out.number(constraint.second);
    }
  }
  return out.take();
}

std::vector<Vertex> decode_vertices(ByteView bytes) {
  std::vector<Vertex> vertices;
  for (RecordReader in(bytes); !in.at_end();) vertices.push_back(read_vertex(in));
  return vertices;
}

std::vector<Vertex> vertices_of(const Program& program) {
  const auto section = std::ranges::find(program.attachments, vertices_section, &Attachment::name);
  if (section == program.attachments.end()) return {};
  std::set<std::string_view> entries;
  for (const Symbol& symbol : program.symbols) entries.insert(symbol.name);
  std::vector<Vertex> vertices;
  // Several files may describe the same class, and just one of them define its `compute`.
  std::set<std::string> compiled;
  for (Vertex& vertex : decode_vertices(section->contents)) {
    if (!vertex.is_external) compiled.insert(vertex.name);
    if (entries.erase(vertex.entry()) != 0) vertices.push_back(std::move(vertex));
  }
  for (Vertex& vertex : vertices) vertex.is_external = !compiled.contains(vertex.name);
  return vertices;
}

}  // namespace tilevm::ipu
