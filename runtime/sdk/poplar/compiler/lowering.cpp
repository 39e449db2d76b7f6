#include "tilevm/runtime/sdk/poplar/compiler/lowering.hpp"

#include <cmath>

#include "tilevm/emulator/thread_pool.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/exchange_cost.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

using AddressRange = std::pair<Position, Position>;

// What a compute set needs on one tile, or on all.
struct SetMoves {
  std::vector<Move> before;
  std::vector<Move> after;
  std::vector<Move> preserved;
  std::vector<AddressRange> written_in_place;
};

void append(auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); }

// Whether a temporary is copied back over elements that something else has written.
bool loses_writes(const SetMoves& moves) {
  std::vector<std::pair<AddressRange, bool>> writes;
  for (const Move& move : moves.after)
    for (std::int64_t chunk = 0; chunk < move.count; ++chunk) {
      const Position first = move.to + chunk * move.to_stride;
      writes.push_back({{first, first + move.bytes}, true});
    }
  if (writes.empty()) return false;
  for (const AddressRange& range : moves.written_in_place) writes.emplace_back(range, false);
  std::ranges::sort(writes);
  Position written_up_to = 0;
  Position copied_up_to = 0;
  for (const auto& [range, is_copied] : writes) {
    if (range.first < (is_copied ? written_up_to : copied_up_to)) return true;
    written_up_to = std::max(written_up_to, range.second);
    if (is_copied) copied_up_to = std::max(copied_up_to, range.second);
  }
  return false;
}

class Lowering {
 public:
  Lowering(CompiledGraph& compiled, const TileLayouts& layouts, const std::vector<TilePlan>& plans,
           unsigned jobs)
      : compiled_(compiled), target_(compiled.target), layouts_(layouts), plans_(plans), jobs_(jobs) {}

  void lower_sets(const std::vector<TileCode>& codes) {
    std::vector<std::vector<SetMoves>> moves(plans_.size());
    std::vector<std::vector<InitialData>> states(plans_.size());
    parallel_for(plans_.size(), jobs_, [&](std::uint32_t tile) {
      for (const SetOnTile& set : plans_[tile].sets) {
        moves[tile].push_back(moves_of(set));
        add_states(states[tile], set, codes[compiled_.tiles.at(tile).image].entries);
      }
    });

    std::map<std::uint32_t, std::vector<const SetMoves*>> parts;
    for (const auto& [tile, compiled_tile] : compiled_.tiles) {
      std::ranges::move(states[tile], std::back_inserter(compiled_.initial_data));
      for (std::size_t index = 0; const SetOnTile& set : plans_[tile].sets) {
        compiled_.sets.at(set.set).starts[compiled_tile.image].push_back(
            {tile, plans_[tile].address_of(set.state)});
        parts[set.set].push_back(&moves[tile][index++]);
      }
    }
    const std::vector<std::pair<std::uint32_t, std::vector<const SetMoves*>>> sets(parts.begin(),
                                                                                   parts.end());
    std::vector<Diagnostics> warnings(sets.size());
    parallel_for(sets.size(), jobs_, [&](std::uint32_t index) {
      join_parts(compiled_.sets.at(sets[index].first), sets[index].second, warnings[index]);
    });
    for (const Diagnostics& each : warnings) std::ranges::for_each(each, warn);
  }

  void lower_steps() {
    parallel_for(compiled_.steps.size(), jobs_, [&](std::uint32_t id) { lower_step(compiled_.steps[id]); });
  }

  void lower_initial_values(const Variable& variable) {
    const std::uint32_t element_bytes = size_of(variable.type);
    for (const auto& [elements, values] : variable.initial) {
      InitialData& data = compiled_.initial_data.emplace_back(values);
      Position next = 0;
      variable.for_each_tile(elements, [&](const Run& part, std::uint32_t tile) {
        std::vector<Piece> pieces;
        if (tile != no_tile) layouts_.locate(pieces, part);
        append_moves(data.moves, std::array{Piece{next, part.count, element_bytes}}, allocated(pieces),
                     element_bytes);
        next += part.count * element_bytes;
      });
    }
  }

  Exchange host_exchange(const poplar::Tensor& tensor, bool to_device) const {
    const std::uint32_t element_bytes = size_of(tensor.elementType());
    const std::vector<Piece> device = addresses_of(tensor.view());
    const std::vector<Piece> host{{0, tensor.numElements(), element_bytes}};
    std::vector<Move> moves;
    append_moves(moves, to_device ? host : device, to_device ? device : host, element_bytes);
    return folded_exchange(std::move(moves));
  }

 private:
  // Turns positions in the layouts into addresses.
  std::vector<Piece> allocated(const std::vector<Piece>& pieces) const {
    std::vector<Piece> result;
    for (Piece piece : pieces)
      while (piece.count != 0) {
        const TilePlan& plan = plans_[tile_of(piece.first)];
        const Block& block = plan.blocks[plan.block_at(piece.first)];
        const std::size_t count =
            steps_within(piece.first, piece.stride, block.begin, block.end, piece.count);
        result.push_back(
            {position_on(plan.tile, block.address + (piece.first - block.begin)), count, piece.stride});
        piece = {piece.at(count), piece.count - count, piece.stride};
      }
    return result;
  }

  std::vector<Piece> addresses_of(const ViewRange& range) const {
    std::vector<Piece> pieces;
    layouts_.locate(pieces, range);
    return allocated(pieces);
  }

  Position address_of(Position position) const {
    return position_on(tile_of(position), plans_[tile_of(position)].address_of(position));
  }

  SetMoves moves_of(const SetOnTile& set) const {
    SetMoves moves;
    for (const Temporary& temporary : set.temporaries) {
      const std::uint32_t element_bytes = size_of(temporary.elements.view->type);
      const std::vector<Piece> home = addresses_of(temporary.elements);
      const std::array copy{Piece{address_of(temporary.position), temporary.elements.count, element_bytes}};
      const bool is_local = std::ranges::all_of(
          home, [&](const Piece& piece) { return tile_of(piece.first) == tile_of(set.state); });
      if (temporary.is_read || is_local)
        append_moves(temporary.is_read ? moves.before : moves.preserved, home, copy, element_bytes);
      if (temporary.is_written) append_moves(moves.after, copy, home, element_bytes);
    }
    for (std::vector<Move>* each : {&moves.before, &moves.after, &moves.preserved}) fold(*each);
    for (const Edge& edge : set.edges)
      if (edge.is_in_place && is_written(set.field_of(edge)))
        moves.written_in_place.emplace_back(address_of(edge.position),
                                            address_of(edge.position) + edge.bytes);
    return moves;
  }

  void add_states(std::vector<InitialData>& data, const SetOnTile& set, const EntryAddresses& entries) const {
    const auto add = [&](Position position, Bytes bytes) {
      const Move move{0, address_of(position), static_cast<std::uint32_t>(bytes.size())};
      data.push_back({std::move(bytes), {move}});
    };
    add(set.state, encode_vertex_states(set, target_.chip(), plans_[tile_of(set.state)], entries));
    for (const Edge& edge : set.edges)
      if (edge.bytes != 0 && set.field_of(edge).direction == FieldDirection::state)
        add(edge.position, values_of(set, edge));
  }

  void join_parts(CompiledSet& set, const std::vector<const SetMoves*>& parts, Diagnostics& warnings) const {
    SetMoves all;
    for (const SetMoves* part : parts) {
      for (const auto moves : {&SetMoves::before, &SetMoves::after, &SetMoves::preserved})
        append(all.*moves, part->*moves);
      append(all.written_in_place, part->written_in_place);
    }
    if (loses_writes(all))
      warnings.push_back(
          Diagnostic::warning(
              {}, "the compute set '{}' has outputs that overlap, and at least one of them is a copy",
              set.name)
              .help("a copy is written back whole, so the elements that they share are undefined"));
    set.before = folded_exchange(std::move(all.before));
    set.after = folded_exchange(std::move(all.after));
    set.preserved = folded_exchange(std::move(all.preserved));
    set.before_cycles = exchange_cycles(set.before.moves, target_);
    set.after_cycles = exchange_cycles(set.after.moves, target_);
  }

  void lower_step(GraphStep& step) const {
    using Kind = ProgramNode::Kind;
    const ProgramNode& node = *step.node;
    if (node.kind == Kind::write_undefined) return;
    if (node.kind == Kind::copy) {
      std::vector<Move> moves;
      append_moves(moves, addresses_of(node.reads[0].view()), addresses_of(node.writes[0].view()),
                   size_of(node.reads[0].elementType()));
      step.copy = folded_exchange(std::move(moves));
      step.exchange_cycles = exchange_cycles(step.copy.moves, target_);
      if (!node.reads[0].intersectsWith(node.writes[0])) return;
    }
    std::uint64_t bytes = 0;
    for (const poplar::Tensor& tensor : node.reads)
      bytes += step.reads.emplace_back(host_exchange(tensor, false)).bytes;
    for (const poplar::Tensor& tensor : node.writes)
      bytes += step.writes.emplace_back(host_exchange(tensor, true)).bytes;

    const ExchangeTiming& timing = target_.chip().exchange;
    switch (node.kind) {
      case Kind::loop:
      case Kind::choice:
        step.exchange_cycles = step.reads.empty() ? 0 : broadcast_cycles(step.reads[0].moves[0].from);
        break;
      case Kind::sync:
        step.exchange_cycles = sync_cycles(static_cast<poplar::SyncType>(node.number), target_);
        break;
      case Kind::seeds: step.exchange_cycles = timing.worker_copy_cycles; break;
      case Kind::float_modes: step.exchange_cycles = timing.copy_cycles_per_word; break;
      case Kind::stream:
      case Kind::remote_buffer:
      case Kind::host_function:
      case Kind::print:
        step.host_cycles =
            std::llround(host_transfer_seconds(bytes, target_) * target_.getTileClockFrequency());
        break;
      default: break;
    }
  }

  // Every tile must learn a condition.
  Cycle broadcast_cycles(Position word) const {
    std::vector<Move> moves;
    for (const auto& [tile, compiled_tile] : compiled_.tiles)
      moves.push_back({word, position_on(tile, 0), sizeof(Word)});
    return exchange_cycles(moves, target_);
  }

  CompiledGraph& compiled_;
  const poplar::Target& target_;
  const TileLayouts& layouts_;
  const std::vector<TilePlan>& plans_;
  const unsigned jobs_;
};

}  // namespace

void lower(CompiledGraph& compiled, const GraphState& graph, const TileLayouts& layouts,
           const std::vector<TilePlan>& plans, const std::vector<TileCode>& codes, unsigned jobs) {
  Lowering lowering(compiled, layouts, plans, jobs);
  lowering.lower_sets(codes);
  lowering.lower_steps();
  for (const Variable* variable : layouts.variables()) lowering.lower_initial_values(*variable);
  for (const auto& [handle, tensor] : graph.host_reads)
    compiled.host_reads[handle] = lowering.host_exchange(tensor, false);
  for (const auto& [handle, tensor] : graph.host_writes)
    compiled.host_writes[handle] = lowering.host_exchange(tensor, true);
}

}  // namespace tilevm::ipu::sdk
