// Runs the graph compiler's stages in order.
//
// Most graphs fit with ease, and so get the quickest treatment: all tiles share one image with all the types
// of vertex that the programs use, and each variable has memory of its own. A tile that is then short of
// memory tries again with small blocks that share memory by liveness, and after that with just its own
// vertices' code.

#include "tilevm/emulator/thread_pool.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/edges.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/liveness.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/lowering.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/steps.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {
namespace {

// A multiple of every element's size, and small enough to fill the gaps that constraints leave in banks.
constexpr std::uint64_t small_block_bytes = 8 << 10;

using VertexTypes = std::set<const Vertex*>;

void add_types(VertexTypes& types, const TilePlan& plan) {
  for (const SetOnTile& set : plan.sets)
    for (const VertexInstance* vertex : set.vertices) types.insert(vertex->type);
}

class GraphCompiler {
 public:
  GraphCompiler(CompiledGraph& compiled, const GraphState& graph, unsigned jobs)
      : compiled_(compiled),
        graph_(graph),
        chip_(graph.target.chip()),
        jobs_(jobs),
        layouts_(graph),
        plans_(graph.target.getNumTiles()),
        image_of_(plans_.size()),
        unplaced_(plans_.size()) {}

  void compile() {
    lay_out();
    std::vector<std::uint32_t> tiles;
    for (std::uint32_t tile = 0; tile < plans_.size(); ++tile)
      if (!plans_[tile].sets.empty() || !layouts_.segments_on(tile).empty())
        tiles.push_back(plans_[tile].tile = tile);
    for_each(tiles, [&](TilePlan& plan) {
      plan_edges(plan, layouts_, chip_);
      form_blocks(plan, layouts_, whole_segments);
    });

    link_for_all(tiles);
    std::vector<std::uint32_t> short_of_memory = allocate_each(tiles);
    if (!short_of_memory.empty()) {
      find_lives(short_of_memory);
      short_of_memory = allocate_each(short_of_memory);
      link_for_each(short_of_memory);
      short_of_memory = allocate_each(short_of_memory);
    }
    if (!short_of_memory.empty()) return explain(short_of_memory);

    describe_tiles(tiles);
    for (const TileCode& code : codes_) compiled_.images.push_back(code.image);
    lower(compiled_, graph_, layouts_, plans_, codes_, jobs_);
  }

 private:
  void for_each(const std::vector<std::uint32_t>& tiles, auto work) {
    parallel_for(tiles.size(), jobs_, [&](std::uint32_t index) { work(plans_[tiles[index]]); });
  }

  void lay_out() {
    for (const GraphStep& step : compiled_.steps)
      for (const auto* tensors : {&step.node->reads, &step.node->writes})
        for (const poplar::Tensor& tensor : *tensors) layouts_.add(tensor);
    for (const auto* handles : {&graph_.host_reads, &graph_.host_writes})
      for (const auto& [handle, tensor] : *handles) layouts_.add(tensor);
    for (const auto& [id, set] : compiled_.sets)
      for (const VertexInstance* vertex : graph_.compute_sets[id].vertices) add_vertex(*vertex);
  }

  void add_vertex(const VertexInstance& vertex) {
    if (vertex.tile == no_tile)
      refuse<poplar::invalid_tile_mapping>("{} has no tile: map it with setTileMapping", vertex.describe());
    std::vector<SetOnTile>& sets = plans_[vertex.tile].sets;
    if (sets.empty() || sets.back().set != vertex.compute_set) sets.push_back({vertex.compute_set});
    sets.back().vertices.push_back(&vertex);
    for (const FieldValue& value : vertex.fields) {
      if (value.tensor.valid()) layouts_.add(value.tensor);
      for (const Binding& row : value.rows)
        if (row.tensor.valid()) layouts_.add(row.tensor);
    }
  }

  std::uint32_t image_with(const VertexTypes& types) {
    if (const auto known = images_.find(types); known != images_.end()) return known->second;
    codes_.push_back(link_vertices(types, graph_));
    return images_[types] = codes_.size() - 1;
  }

  void link_for_all(const std::vector<std::uint32_t>& tiles) {
    VertexTypes types;
    for (const std::uint32_t tile : tiles) add_types(types, plans_[tile]);
    try {
      std::ranges::fill(image_of_, image_with(types));
    } catch (const poplar::link_error&) {
      // The code may be too much for one tile. Any other error comes again.
      link_for_each(tiles);
    }
  }

  void link_for_each(const std::vector<std::uint32_t>& tiles) {
    for (const std::uint32_t tile : tiles) {
      VertexTypes types;
      add_types(types, plans_[tile]);
      image_of_[tile] = image_with(types);
    }
  }

  const FreeMemory& free_memory_on(std::uint32_t tile) const { return codes_[image_of_[tile]].free_memory; }

  // Returns the tiles that are short of memory.
  std::vector<std::uint32_t> allocate_each(std::vector<std::uint32_t> tiles) {
    for_each(tiles, [&](TilePlan& plan) {
      unplaced_[plan.tile] = allocate(plan, free_memory_on(plan.tile), chip_);
    });
    std::erase_if(tiles, [&](std::uint32_t tile) { return unplaced_[tile] == nullptr; });
    return tiles;
  }

  void find_lives(const std::vector<std::uint32_t>& tiles) {
    std::vector<bool> wanted(plans_.size());
    for (const std::uint32_t tile : tiles) wanted[tile] = true;
    const Liveness liveness(graph_, compiled_, layouts_, wanted);
    for_each(tiles, [&](TilePlan& plan) {
      form_blocks(plan, layouts_, small_block_bytes);
      liveness.mark_blocks(plan);
    });
  }

  void explain(const std::vector<std::uint32_t>& tiles) {
    const std::uint32_t tile = tiles.front();
    compiled_.overflow = explain_overflow(plans_[tile], *unplaced_[tile], free_memory_on(tile), graph_);
    if (tiles.size() > 1)
      compiled_.overflow += fmt::format("\n{} tiles are out of memory in all.", tiles.size());
  }

  void describe_tiles(const std::vector<std::uint32_t>& tiles) {
    compiled_.record.memory.resize(tiles.size());
    for (const std::uint32_t tile : tiles) {
      compiled_.tiles[tile].image = image_of_[tile];
      if (!plans_[tile].hazard.empty()) compiled_.hazards.push_back(plans_[tile].hazard);
    }
    parallel_for(tiles.size(), jobs_, [&](std::uint32_t index) {
      const TilePlan& plan = plans_[tiles[index]];
      compiled_.record.memory[index] = memory_use_of(plan, free_memory_on(plan.tile), chip_);
      for (const Block& block : plan.blocks)
        if (block.use == Block::Use::variable && !block.lives)
          compiled_.tiles.at(plan.tile).names.push_back(
              {block.variable->name, block.address, static_cast<std::uint32_t>(block.bytes())});
    });
  }

  CompiledGraph& compiled_;
  const GraphState& graph_;
  const Chip& chip_;
  const unsigned jobs_;
  TileLayouts layouts_;
  // These three are by tile.
  std::vector<TilePlan> plans_;
  std::vector<std::uint32_t> image_of_;
  std::vector<const Block*> unplaced_;
  // By image, and the image for each choice of types.
  std::vector<TileCode> codes_;
  std::map<VertexTypes, std::uint32_t> images_;
};

}  // namespace

std::shared_ptr<const CompiledGraph> compile_graph(const GraphState& graph,
                                                   std::span<const poplar::program::Program> programs,
                                                   unsigned jobs) {
  const auto compiled = std::make_shared<CompiledGraph>();
  compiled->target = graph.target;
  compiled->host = graph.host;
  compiled->record.bytes_per_tile = graph.target.getBytesPerTile();
  add_steps(*compiled, graph, programs);
  GraphCompiler(*compiled, graph, jobs).compile();
  return compiled;
}

}  // namespace tilevm::ipu::sdk
