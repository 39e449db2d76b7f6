#pragma once

// What a host must know to call a vertex that is written in C++: its entry, and where each field lies in its
// state. The compiler leaves these descriptions in a section of its object, and the linker passes them on.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tilevm/isa/image.hpp"

namespace tilevm::ipu {

inline constexpr const char* vertices_section = ".vertices";

enum class VertexKind : std::uint8_t {
  // Runs on one worker, with the state at $mvertex_base.
  worker,
  // Runs on all six workers, which share one state.
  all_workers,
  // Is called on the supervisor, with the state in $m0.
  supervisor
};

// An edge is a field that refers to a tensor. Any other field is state, whose value the host sets once.
enum class FieldDirection : std::uint8_t { state, input, output, in_out };

// How a field refers to elements. The compiler has already chosen what a compact layout means on its chip.
enum class Layout : std::uint8_t {
  // The elements lie in the field itself, as those of a number or a C array do.
  in_place,
  // The address of a single element.
  element,
  one_pointer,
  span,
  short_span,
  scaled_pointer32,
  scaled_pointer64,
  scaled_pointer128,
  // A VectorList: a base address, and a table with the offset and the length of each vector.
  delta_list
};

// Poplar's name for a layout, such as "SHORT_SPAN".
std::string_view name_of(Layout layout);

struct VertexField {
  std::string name;
  // Bytes within the state.
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  FieldDirection direction = FieldDirection::state;
  // The element's type without qualifiers, such as "half" or "unsigned int". An enum gives its integer type.
  std::string type;
  std::uint32_t element_bytes = 0;
  Layout layout = Layout::in_place;
  // What the elements' address must be a multiple of, given their type, the layout and the declaration.
  std::uint32_t alignment = 1;
  // Whether the elements must lie in region 1.
  bool interleaved = false;
  // Set for a Vector of edges. The field then refers, in this layout, to a table of references in `layout`.
  std::optional<Layout> table_layout;
  std::uint32_t table_alignment = 1;
};

// The elements of two fields must lie apart. For a field of several vectors, that holds for each of them.
struct MemoryConstraint {
  enum class Unit : std::uint8_t { bank, region };
  Unit unit = Unit::bank;
  // Indices into Vertex::fields.
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

struct Vertex {
  // As in C++, without a space after a comma: "popops::Cast<half,unsigned int>".
  std::string name;
  VertexKind kind = VertexKind::worker;
  // Whether the class says that its entry is written in assembly, and so comes from another file.
  bool is_external = false;
  std::uint32_t state_bytes = 0;
  std::uint32_t state_alignment = 1;
  std::vector<VertexField> fields;
  std::vector<MemoryConstraint> constraints;

  // The symbol at which the vertex starts.
  std::string entry() const;
  const VertexField* find_field(std::string_view field) const;
};

// The same text for all spellings of a class's name: "A<unsigned, true>" and "A<unsigned int,true>" agree.
std::string canonical_vertex_name(std::string_view name);

// The entry of a class whose name may have more or fewer spaces, or say `unsigned` for `unsigned int`.
std::string entry_of_vertex(std::string_view name);

// The contents of `vertices_section`. Two such contents may be joined end to end.
Bytes encode_vertices(std::span<const Vertex> vertices);
// These throw Error if the description is damaged.
std::vector<Vertex> decode_vertices(ByteView bytes);
// The vertices whose entries the program has.
std::vector<Vertex> vertices_of(const Program& program);

}  // namespace tilevm::ipu
