#include "tilevm/runtime/sdk/poplar/compiler/edges.hpp"

#include <algorithm>

#include "tilevm/runtime/sdk/poplar/compiler/vertex_state.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"

namespace tilevm::ipu::sdk {
namespace {

// Vertices often load pairs of words without having asked for that alignment, so any block that is large
// enough for a pair gets it.
std::uint32_t alignment_for(std::uint64_t bytes, std::uint32_t asked) {
  return std::max<std::uint32_t>(asked, bytes >= sizeof(Pair) ? sizeof(Pair) : sizeof(Word));
}

bool is_constrained(const Vertex& type, std::uint32_t field) {
  return std::ranges::any_of(type.constraints, [&](const MemoryConstraint& each) {
    return each.first == field || each.second == field;
  });
}

ViewRange elements_of(const VertexInstance& vertex, const Edge& edge) {
  const FieldValue& value = vertex.fields[edge.field];
  const View& view = (value.tensor.valid() ? value.tensor : value.rows[edge.row].tensor).view();
  if (edge.is_metadata) return view.metadata.view();
  if (!has_rows(vertex.type->fields[edge.field]) || !value.tensor.valid()) return view;
  const std::size_t width = view.size() / view.axes[0].size;
  return {view, edge.row * width, width};
}

// Without those for metadata.
std::span<Edge> edges_of(SetOnTile& set, std::uint32_t vertex, std::uint32_t field) {
  return std::ranges::equal_range(set.edges, std::tuple(vertex, field, false), {}, [](const Edge& edge) {
    return std::tuple<std::uint32_t, std::uint32_t, bool>(edge.vertex, edge.field, edge.is_metadata);
  });
}

class EdgePlanner {
 public:
  EdgePlanner(TilePlan& plan, const TileLayouts& layouts, const Chip& chip)
      : plan_(plan), layouts_(layouts), chip_(chip) {
    const std::vector<Segment>& segments = layouts.segments_on(plan.tile);
    end_ = segments.empty() ? position_on(plan.tile, 0) : segments.back().end;
  }

  void plan() {
    for (SetOnTile& set : plan_.sets)
      for (std::uint32_t vertex = 0; vertex < set.vertices.size(); ++vertex)
        for (std::size_t field = 0; field < set.vertices[vertex]->fields.size(); ++field)
          add_edges(set, vertex, field);
    find_clusters();
    for (SetOnTile& set : plan_.sets) {
      keep_constraints_possible(set);
      keep_inputs_unchanged(set, keep_writers_in_own_words(set));
      place_edges(set);
      add_separations(set);
      const auto [bytes, alignment] = measure_vertex_states(set, chip_);
      set.state = add_block({.use = Block::Use::vertex_state}, bytes, alignment).begin;
    }
  }

 private:
  // What one vertex writes in place, or what several do whose edges overlap.
  struct Written {
    Position begin;
    Position end;
    std::optional<std::uint32_t> vertex;
  };

  // At first, any edge that is in one piece on this tile is in place.
  void add_edges(SetOnTile& set, std::uint32_t index, std::uint16_t field_index) {
    const VertexInstance& vertex = *set.vertices[index];
    const VertexField& field = vertex.type->fields[field_index];
    const FieldValue& value = vertex.fields[field_index];
    if (field.layout == Layout::in_place) return;
    const bool is_state = field.direction == FieldDirection::state;
    if (is_state && !value.is_sized)
      refuse<poplar::no_size_specified>("{} has no size: call setFieldSize or setInitialValue",
                                        vertex.describe(field_index));
    if (!is_state && !(has_rows(field) ? value.is_sized || !value.rows.empty() : value.tensor.valid()))
      refuse<poplar::graph_connection_error>("{} is not connected", vertex.describe(field_index));

    const std::uint32_t rows = has_rows(field) ? vertex.row_count(field_index) : 1;
    for (std::uint32_t row = 0; row < rows; ++row) {
      Edge& edge = set.edges.emplace_back(Edge{.vertex = index, .row = row, .field = field_index});
      if (is_state) {
        edge.bytes = values_of(set, edge).size();
        continue;
      }
      if (!value.tensor.valid() && !value.rows[row].tensor.valid())
        refuse<poplar::graph_connection_error>("element {} of {} is not connected", row,
                                               vertex.describe(field_index));
      find_elements(set, edge);
    }
    Edge metadata{.vertex = index, .field = field_index, .is_metadata = true};
    if (has_metadata(field) && field.layout == Layout::delta_list && (rows != 0 || value.tensor.valid())) {
      metadata.row = row_with_lists_metadata(vertex, field_index);
      find_elements(set, set.edges.emplace_back(metadata));
    } else if (has_metadata(field)) {
      for (; metadata.row < rows; ++metadata.row) find_elements(set, set.edges.emplace_back(metadata));
    }
    if (is_written(field)) refuse_constants(vertex, field_index);
  }

  // A VectorList points to one metadata, which must suit every row that has elements.
  static std::uint32_t row_with_lists_metadata(const VertexInstance& vertex, std::size_t field) {
    const std::vector<Binding>& rows = vertex.fields[field].rows;
    std::uint32_t chosen = 0;
    for (std::uint32_t row = 1; row < rows.size(); ++row) {
      if (rows[row].tensor.numElements() == 0) continue;
      if (rows[chosen].tensor.numElements() == 0) chosen = row;
      if (!have_same_metadata(rows[chosen].tensor, rows[row].tensor))
        refuse<poplar::tensor_metadata_error>(
            "{} is a VectorList, which has one metadata, but its elements {} and {} differ in theirs",
            vertex.describe(field), chosen, row);
    }
    return chosen;
  }

  void find_elements(const SetOnTile& set, Edge& edge) {
    const VertexInstance& vertex = *set.vertices[edge.vertex];
    const std::uint32_t element_bytes = set.field_of(edge).element_bytes;
    const ViewRange elements = elements_of(vertex, edge);
    if (elements.count * element_bytes > chip_.memory_end - chip_.region0)
      refuse<poplar::graph_memory_allocation_error>(
          "tile {} is out of memory: it has {} bytes, and {} needs {}", plan_.tile,
          chip_.memory_end - chip_.region0, vertex.describe(edge.field), elements.count * element_bytes);
    edge.bytes = elements.count * element_bytes;
    const std::vector<Piece>& pieces = locate(elements);
    edge.is_in_place =
        pieces.size() == 1 && tile_of(pieces[0].first) == plan_.tile && pieces[0].stride == element_bytes;
    if (edge.is_in_place) edge.position = pieces[0].first;
  }

  static void refuse_constants(const VertexInstance& vertex, std::size_t field) {
    const auto holds_constant = [](const Binding& each) {
      return each.tensor.valid() && each.tensor.containsConstant();
    };
    if (holds_constant(vertex.fields[field]) ||
        std::ranges::any_of(vertex.fields[field].rows, holds_constant))
      refuse<poplar::graph_connection_error>("{} is written, but is connected to a constant",
                                             vertex.describe(field));
  }

  const std::vector<Piece>& locate(const ViewRange& elements) {
    pieces_.clear();
    layouts_.locate(pieces_, elements);
    return pieces_;
  }

  // A cluster keeps its segment's alignment if that suits one of its most demanding edges, and is otherwise
  // shifted to suit the first of them. Edges that are then misaligned cannot stay in place.
  void find_clusters() {
    std::vector<std::pair<Edge*, std::uint32_t>> aligned;
    for (SetOnTile& set : plan_.sets)
      for (Edge& edge : set.edges)
        if (edge.is_in_place) aligned.emplace_back(&edge, set.field_of(edge).alignment);
    std::ranges::stable_sort(aligned, {}, [](const auto& each) { return each.first->position; });
    for (const auto& [edge, alignment] : aligned) {
      if (plan_.clusters.empty() || edge->position >= plan_.clusters.back().end)
        plan_.clusters.push_back({{edge->position, edge->end()}});
      Cluster& cluster = plan_.clusters.back();
      cluster.end = std::max(cluster.end, edge->end());
      const std::uint32_t shift = edge->position % alignment;
      if (alignment > cluster.alignment || (alignment == cluster.alignment && shift == 0)) {
        cluster.alignment = alignment;
        cluster.shift = shift;
      }
    }
    for (const auto& [edge, alignment] : aligned)
      edge->is_in_place = (edge->position - cluster_of(*edge).shift) % alignment == 0;
  }

  Cluster& cluster_of(const Edge& edge) {
    return std::ranges::upper_bound(plan_.clusters, edge.position, {}, &Cluster::begin)[-1];
  }

  // Edges of one cluster cannot be kept apart. It is cheaper to copy the one that is only read. Clusters of
  // one segment can, if they leave it.
  void keep_constraints_possible(SetOnTile& set) {
    for (std::uint32_t vertex = 0; vertex < set.vertices.size(); ++vertex)
      for (auto [unit, kept, moved] : set.vertices[vertex]->type->constraints) {
        if (kept == moved) continue;
        if (is_written(set.vertices[vertex]->type->fields[moved])) std::swap(kept, moved);
        std::set<const Cluster*> taken;
        for (const Edge& edge : edges_of(set, vertex, kept))
          if (edge.is_in_place) taken.insert(&cluster_of(edge));
        for (Edge& edge : edges_of(set, vertex, moved))
          edge.is_in_place = edge.is_in_place && !taken.contains(&cluster_of(edge));
        std::set<const Segment*> segments;
        for (const Cluster* cluster : taken) segments.insert(&segment_of(*cluster));
        for (const Edge& edge : edges_of(set, vertex, moved))
          if (edge.is_in_place && segments.contains(&segment_of(cluster_of(edge))))
            cluster_of(edge).stands_alone = true;
      }
  }

  const Segment& segment_of(const Cluster& cluster) const {
    return std::ranges::upper_bound(layouts_.segments_on(plan_.tile), cluster.begin, {}, &Segment::begin)[-1];
  }

  // A store of part of a word rewrites all of it, which would undo another worker's store to the other part.
  // Edges that really overlap stay in place, since their vertices mean to share the elements.
  std::vector<Written> keep_writers_in_own_words(SetOnTile& set) {
    std::vector<Edge*> writers;
    for (Edge& edge : set.edges)
      if (edge.is_in_place && is_written(set.field_of(edge))) writers.push_back(&edge);
    std::ranges::stable_sort(writers, {}, &Edge::position);
    std::vector<Written> written;
    for (Edge* edge : writers) {
      Cluster& cluster = cluster_of(*edge);
      const auto word_of = [&](Position position) { return (position - cluster.shift) / sizeof(Word); };
      Written* last = written.empty() || written.back().end <= cluster.begin ? nullptr : &written.back();
      if (last != nullptr && edge->position < last->end) {
        last->end = std::max(last->end, edge->end());
        if (last->vertex != edge->vertex) last->vertex.reset();
      } else if (last != nullptr && last->vertex != edge->vertex &&
                 word_of(last->end - 1) == word_of(edge->position)) {
        edge->is_in_place = false;
      } else {
        written.push_back({edge->position, edge->end(), edge->vertex});
      }
      cluster.stands_alone |= cluster.begin % sizeof(Word) != 0 || cluster.end % sizeof(Word) != 0;
    }
    return written;
  }

  // An Input has the values from before the compute set, whichever tiles it and the writers are on.
  void keep_inputs_unchanged(SetOnTile& set, const std::vector<Written>& written) {
    for (Edge& edge : set.edges) {
      if (!edge.is_in_place || is_written(set.field_of(edge))) continue;
      for (auto other = std::ranges::upper_bound(written, edge.position, {}, &Written::end);
           edge.is_in_place && other != written.end() && other->begin < edge.end(); ++other)
        edge.is_in_place = other->vertex == edge.vertex;
      if (!edge.is_in_place && plan_.hazard.empty())
        plan_.hazard = fmt::format("{} reads elements that another vertex of the compute set writes",
                                   set.vertices[edge.vertex]->describe(edge.field));
    }
  }

  // Edges with the same elements share a temporary, unless a constraint might then set it against itself.
  void place_edges(SetOnTile& set) {
    using Key = std::tuple<std::vector<Piece>, bool, const VertexField*>;
    std::map<Key, std::size_t> temporaries;
    for (Edge& edge : set.edges) {
      if (edge.bytes == 0) continue;
      const VertexInstance& vertex = *set.vertices[edge.vertex];
      const VertexField& field = set.field_of(edge);
      const bool has_constraint = !edge.is_metadata && is_constrained(*vertex.type, edge.field);
      Block* block = nullptr;
      if (edge.is_in_place) {
        Cluster& cluster = cluster_of(edge);
        cluster.stands_alone |= cluster.shift != 0;
        cluster.needs_banks |= has_constraint || field.interleaved;
        block = &cluster;
      } else if (field.direction == FieldDirection::state) {
        block = &add_block({.use = Block::Use::vertex_state}, edge.bytes, field.alignment);
      } else {
        const ViewRange elements = elements_of(vertex, edge);
        const auto [known, is_new] = temporaries.try_emplace(
            {locate(elements), is_written(field), has_constraint ? &field : nullptr}, set.temporaries.size());
        if (is_new)
          set.temporaries.push_back(
              {elements, add_block({.use = Block::Use::temporary, .set = set.set}, edge.bytes, 1).begin});
        Temporary& temporary = set.temporaries[known->second];
        temporary.is_read |= field.direction != FieldDirection::output;
        temporary.is_written |= is_written(field);
        block = &plan_.blocks[plan_.block_at(temporary.position)];
      }
      if (!edge.is_in_place) edge.position = block->begin;
      block->alignment = std::max(block->alignment, field.alignment);
      block->is_interleaved |= field.interleaved;
    }
  }

  void add_separations(SetOnTile& set) {
    for (std::uint32_t vertex = 0; vertex < set.vertices.size(); ++vertex)
      for (const auto& [unit, first, second] : set.vertices[vertex]->type->constraints) {
        if (first == second) continue;
        Separation& separation = plan_.separations.emplace_back(unit);
        for (std::size_t side = 0; side < 2; ++side)
          for (const Edge& edge : edges_of(set, vertex, side == 0 ? first : second))
            if (edge.bytes != 0) separation.sides[side].push_back(edge.position);
      }
  }

  Block& add_block(Block block, std::uint64_t bytes, std::uint32_t alignment) {
    block.begin = next_in_layout(end_);
    block.end = end_ = block.begin + bytes;
    block.alignment = alignment_for(bytes, alignment);
    return plan_.blocks.emplace_back(std::move(block));
  }

  TilePlan& plan_;
  const TileLayouts& layouts_;
  const Chip& chip_;
  // Where the tile's layout ends so far.
  Position end_ = 0;
  std::vector<Piece> pieces_;
};

}  // namespace

void plan_edges(TilePlan& plan, const TileLayouts& layouts, const Chip& chip) {
  EdgePlanner(plan, layouts, chip).plan();
}

void form_blocks(TilePlan& plan, const TileLayouts& layouts, std::uint64_t most_bytes) {
  std::vector<Block> blocks;
  auto cluster = plan.clusters.begin();
  for (const Segment& segment : layouts.segments_on(plan.tile)) {
    Block open{.begin = segment.begin};
    const auto close_at = [&](Position end) {
      open.end = end;
      open.alignment = alignment_for(open.bytes(), open.alignment);
      open.variable = segment.variable;
      if (open.bytes() != 0) blocks.push_back(open);
      open = {.begin = end};
    };
    // No edge lies between the open block's last cluster, which ends before its limit, and `end`.
    const auto cut_up_to = [&](Position end) {
      while (end - open.begin > most_bytes) close_at(open.begin + most_bytes);
    };
    for (; cluster != plan.clusters.end() && cluster->begin < segment.end; ++cluster) {
      cut_up_to(cluster->begin);
      const bool is_alone = cluster->stands_alone || (cluster->needs_banks && most_bytes != whole_segments);
      if (is_alone || cluster->end - open.begin > most_bytes) close_at(cluster->begin);
      open.alignment = std::max(open.alignment, cluster->alignment);
      open.is_interleaved |= cluster->is_interleaved;
      if (is_alone) open = static_cast<const Block&>(*cluster);
      if (is_alone || cluster->end - open.begin > most_bytes) close_at(cluster->end);
    }
    cut_up_to(segment.end);
    close_at(segment.end);
  }
  std::erase_if(plan.blocks, [](const Block& block) { return block.use == Block::Use::variable; });
  plan.blocks.insert(plan.blocks.begin(), blocks.begin(), blocks.end());
}

}  // namespace tilevm::ipu::sdk
