#include "tilevm/runtime/sdk/poplar/compiler/liveness.hpp"

#include <algorithm>

#include "tilevm/emulator/byte_ranges.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {

Liveness::Liveness(const GraphState& graph, const CompiledGraph& compiled, const TileLayouts& layouts,
                   const std::vector<bool>& wanted)
    : layouts_(layouts),
      wanted_(wanted),
      times_of_step_(compiled.steps.size()),
      times_of_set_(graph.compute_sets.size()),
      accesses_(wanted.size()) {
  for (const GraphStep* program : compiled.programs) add_scope(*program, {.may_be_skipped = true});
  for (const GraphStep& step : compiled.steps) add_accesses(step, graph);
  for (const auto* handles : {&graph.host_reads, &graph.host_writes})
    for (const auto& [handle, tensor] : *handles) add_accesses(tensor, none, false);
}

void Liveness::add_scope(const GraphStep& step, Scope scope) {
  const std::uint32_t index = scopes_.size();
  scope.times.first = scope_at_.size();
  scopes_.push_back(scope);
  add_times(step, index);
  scopes_[index].times.last = scope_at_.size() - 1;
}

void Liveness::add_times(const GraphStep& step, std::uint32_t scope) {
  constexpr std::size_t most_times = 1 << 24;
  const auto take_time = [&] {
    if (scope_at_.size() == most_times)
      refuse<poplar::graph_memory_allocation_error>(
          "a tile is short of memory, and the programs are too long to find variables that could share some: "
          "they have over {} steps, counting each call",
          most_times);
    times_of_step_[step.id].push_back(scope_at_.size());
    scope_at_.push_back(scope);
  };
  const ProgramNode& node = *step.node;
  switch (node.kind) {
    case ProgramNode::Kind::repeat:
      take_time();
      return add_scope(*step.children[0], {scope, {}, node.number > 1, node.number == 0});
    case ProgramNode::Kind::loop: {
      const std::uint32_t loop = scopes_.size();
      scopes_.push_back({scope, {static_cast<std::uint32_t>(scope_at_.size())}, true});
      scope = loop;
      add_times(*step.children[0], loop);
      take_time();
      add_scope(*step.children[1], {.parent = loop, .may_be_skipped = true});
      scopes_[loop].times.last = scope_at_.size() - 1;
      return;
    }
    case ProgramNode::Kind::choice:
      take_time();
      for (const GraphStep* child : step.children)
        add_scope(*child, {.parent = scope, .may_be_skipped = true});
      return;
    default:
      take_time();
      if (node.kind == ProgramNode::Kind::execute)
        times_of_set_[node.number].push_back(
            {times_of_step_[step.id].back(), times_of_step_[step.id].back()});
      for (const GraphStep* child : step.children) add_times(*child, scope);
  }
}

void Liveness::add_accesses(const GraphStep& step, const GraphState& graph) {
  for (const poplar::Tensor& tensor : step.node->reads) add_accesses(tensor, step.id, false);
  for (const poplar::Tensor& tensor : step.node->writes) add_accesses(tensor, step.id, true);
  if (step.node->kind != ProgramNode::Kind::execute) return;
  for (const VertexInstance* vertex : graph.compute_sets[step.node->number].vertices)
    for (std::size_t field = 0; field < vertex->fields.size(); ++field) {
      // An InOut counts as a read, which keeps it alive up to here.
      const bool is_write = vertex->type->fields[field].direction == FieldDirection::output;
      const auto add_edge = [&](const Binding& edge) {
        add_accesses(edge.tensor, step.id, is_write);
        add_accesses(edge.tensor.getMetadata(), step.id, false);
      };
      add_edge(vertex->fields[field]);
      std::ranges::for_each(vertex->fields[field].rows, add_edge);
    }
}

void Liveness::add_accesses(const poplar::Tensor& tensor, std::uint32_t step, bool is_write) {
  if (!tensor.valid()) return;
  std::vector<Piece> pieces;
  for (const Run& run : footprint_of(tensor.view()))
    run.variable->for_each_tile(run, [&](const Run& part, std::uint32_t tile) {
      if (tile != no_tile && wanted_[tile]) layouts_.locate(pieces, part);
    });
  for (const Piece& piece : pieces)
    accesses_[tile_of(piece.first)].push_back({piece.first, piece.at(piece.count), step, is_write});
}

bool Liveness::is_sure_to_precede(std::uint32_t earlier, std::uint32_t later) const {
  std::uint32_t scope = scope_at_[earlier];
  while (!scopes_[scope].may_be_skipped) scope = scopes_[scope].parent;
  return earlier < later && later <= scopes_[scope].times.last;
}

std::uint32_t Liveness::end_of_life(std::uint32_t written, std::uint32_t read) const {
  std::uint32_t end = read;
  for (std::uint32_t scope = scope_at_[read]; scope != none && scopes_[scope].times.first > written;
       scope = scopes_[scope].parent)
    if (scopes_[scope].repeats) end = scopes_[scope].times.last;
  return end;
}

std::optional<std::vector<TimeSpan>> Liveness::lives_of(std::vector<TimedAccess> accesses,
                                                        std::uint32_t bytes) const {
  std::ranges::sort(accesses, {},
                    [](const TimedAccess& access) { return std::pair(access.time, access.is_write); });
  std::vector<TimeSpan> spans;
  std::vector<TimedAccess> writes;
  for (auto access = accesses.begin(); access != accesses.end();) {
    const std::uint32_t now = access->time;
    ByteRanges needed;
    for (; access != accesses.end() && access->time == now && !access->is_write; ++access)
      needed.add(access->offset, access->bytes);
    std::uint32_t first = now;
    for (auto write = writes.rbegin(); needed.contains_any(0, bytes); ++write) {
      if (write == writes.rend()) return std::nullopt;
      if (is_sure_to_precede(write->time, now)) needed.remove(write->offset, write->bytes);
      first = write->time;
    }
    spans.push_back({first, end_of_life(first, now)});
    for (; access != accesses.end() && access->time == now; ++access) writes.push_back(*access);
  }

  std::ranges::sort(spans, {}, &TimeSpan::first);
  std::vector<TimeSpan> lives;
  for (const TimeSpan& span : spans) {
    if (lives.empty() || span.first > lives.back().last) lives.push_back(span);
    lives.back().last = std::max(lives.back().last, span.last);
  }
  return lives;
}

void Liveness::mark_blocks(TilePlan& plan) const {
  std::vector<std::vector<TimedAccess>> by_block(plan.blocks.size());
  std::vector<bool> is_hosts(plan.blocks.size());
  for (const Access& access : accesses_[plan.tile])
    for (std::size_t index = plan.block_at(access.begin);
         index < plan.blocks.size() && plan.blocks[index].begin < access.end; ++index) {
      const Block& block = plan.blocks[index];
      const auto offset = static_cast<std::uint32_t>(std::max(access.begin, block.begin) - block.begin);
      const auto end = static_cast<std::uint32_t>(std::min(access.end, block.end) - block.begin);
      if (access.step == none)
        is_hosts[index] = true;
      else
        for (const std::uint32_t time : times_of_step_[access.step])
          by_block[index].push_back({time, access.is_write, offset, end - offset});
    }
  for (std::size_t index = 0; index < plan.blocks.size(); ++index) {
    Block& block = plan.blocks[index];
    if (block.use == Block::Use::temporary) block.lives = times_of_set_[block.set];
    if (block.use == Block::Use::variable && !is_hosts[index])
      block.lives = lives_of(std::move(by_block[index]), block.bytes());
  }
}

}  // namespace tilevm::ipu::sdk
