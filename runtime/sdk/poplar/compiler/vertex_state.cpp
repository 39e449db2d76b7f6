#include "tilevm/runtime/sdk/poplar/compiler/vertex_state.hpp"

#include "tilevm/isa/ipu/vertex_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {
namespace {

// Without a plan it only measures, and gives everything the same address.
class StateEncoder {
 public:
  StateEncoder(const SetOnTile& set, const Chip& chip, const TilePlan* plan, const EntryAddresses* entries)
      : set_(set), chip_(chip), plan_(plan), next_edge_(set.edges.begin()) {
    constexpr VertexKind list_order[] = {VertexKind::supervisor, VertexKind::all_workers, VertexKind::worker};
    bytes.resize((2 * set.vertices.size() + std::size(list_order)) * sizeof(Word));
    std::vector<Word> states;
    for (std::uint32_t vertex = 0; vertex < set.vertices.size(); ++vertex)
      states.push_back(add_vertex(vertex));

    Bytes lists;
    for (const VertexKind kind : list_order) {
      for (std::size_t vertex = 0; entries != nullptr && vertex < set.vertices.size(); ++vertex) {
        if (set.vertices[vertex]->type->kind != kind) continue;
        append_record(lists, entries->at(set.vertices[vertex]->type));
        append_record(lists, states[vertex] - (kind == VertexKind::worker ? chip.region0 : 0));
      }
      append_record(lists, Word{0});
    }
    std::ranges::copy(lists, bytes.begin());
  }

  Bytes bytes;
  std::uint32_t alignment = sizeof(Word);

 private:
  Word address_of(Position position) const {
    return plan_ != nullptr ? plan_->address_of(position) : chip_.region1;
  }

  // Returns the offset of the new bytes.
  std::size_t add(std::size_t size, std::uint32_t own_alignment) {
    alignment = std::max(alignment, own_alignment);
    const std::size_t offset = round_up(bytes.size(), std::max<std::uint32_t>(own_alignment, sizeof(Word)));
    bytes.resize(offset + size);
    return offset;
  }

  Word add_vertex(std::uint32_t index) {
    const VertexInstance& vertex = *set_.vertices[index];
    const std::size_t state =
        add(std::max<std::size_t>(vertex.type->state_bytes, 1), vertex.type->state_alignment);
    for (std::size_t number = 0; number < vertex.fields.size(); ++number) {
      const VertexField& field = vertex.type->fields[number];
      std::vector<Elements> vectors;
      std::vector<Elements> metadata;
      for (; next_edge_ != set_.edges.end() && next_edge_->vertex == index && next_edge_->field == number;
           ++next_edge_)
        (next_edge_->is_metadata ? metadata : vectors)
            .push_back({next_edge_->bytes != 0 ? address_of(next_edge_->position) : chip_.region1,
                        next_edge_->bytes / field.element_bytes});
      try {
        const Bytes encoded = field.layout == Layout::in_place ? vertex.fields[number].values
                                                               : encode(field, vectors, metadata);
        std::copy_n(encoded.begin(), std::min<std::size_t>(encoded.size(), field.size),
                    &bytes[state + field.offset]);
      } catch (const Error& error) {
        refuse<poplar::graph_connection_error>("{}: {}", vertex.describe(number), error.reason());
      }
    }
    return address_of(set_.state + state);
  }

  Bytes encode(const VertexField& field, const std::vector<Elements>& vectors,
               const std::vector<Elements>& metadata) {
    const auto with_metadata = [&](Bytes reference, std::size_t row) {
      if (row >= metadata.size()) return reference;
      reference.resize(round_up(reference.size(), sizeof(Word)));
      append_record(reference, metadata[row].address);
      return reference;
    };
    if (!has_rows(field)) return with_metadata(encode_reference(chip_, field.layout, vectors[0]), 0);
    // The table gets its place first, since a list refers to it. An empty one must still have an address.
    const std::size_t offset = add(0, field.table_alignment);
    const Elements table{address_of(set_.state + offset), static_cast<std::uint32_t>(vectors.size())};
    EncodedList list;
    if (field.table_layout) {
      list.field = encode_reference(chip_, *field.table_layout, table);
      for (std::size_t row = 0; row < vectors.size(); ++row)
        std::ranges::copy(with_metadata(encode_reference(chip_, field.layout, vectors[row]), row),
                          std::back_inserter(list.table));
    } else {
      list = encode_list(field, vectors, table.address);
      list.field = with_metadata(list.field, 0);
    }
    bytes.insert(bytes.end(), list.table.begin(), list.table.end());
    return list.field;
  }

  const SetOnTile& set_;
  const Chip& chip_;
  const TilePlan* plan_;
  std::vector<Edge>::const_iterator next_edge_;
};

}  // namespace

SizeAndAlignment measure_vertex_states(const SetOnTile& set, const Chip& chip) {
  const StateEncoder encoder(set, chip, nullptr, nullptr);
  return {encoder.bytes.size(), encoder.alignment};
}

Bytes encode_vertex_states(const SetOnTile& set, const Chip& chip, const TilePlan& allocated,
                           const EntryAddresses& entries) {
  return StateEncoder(set, chip, &allocated, &entries).bytes;
}

const Bytes& values_of(const SetOnTile& set, const Edge& edge) {
  const FieldValue& value = set.vertices[edge.vertex]->fields[edge.field];
  return has_rows(set.field_of(edge)) ? value.rows[edge.row].values : value.values;
}

}  // namespace tilevm::ipu::sdk
