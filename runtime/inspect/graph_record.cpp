#include "tilevm/runtime/inspect/graph_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "tilevm/runtime/inspect/formatting.hpp"

namespace tilevm {
namespace {

std::uint64_t sum_over_steps(const GraphRecord& graph, auto cycles_of) {
  std::uint64_t sum = 0;
  for (const StepRecord& step : graph.steps) sum += std::invoke(cycles_of, step);
  return sum;
}

std::string table_of_steps(const GraphRecord& graph) {
  const auto whole = static_cast<double>(std::max<std::uint64_t>(graph.cycles(), 1));
  constexpr std::string_view row = "{:>12} {:>6} {:>12} {:>12} {:>12} {:>14} {:>10}  {}\n";
  std::string text =
      fmt::format(row, "cycles", "share", "compute", "exchange", "host", "bytes moved", "runs", "step");
  for (const StepRecord& step : graph.longest_steps())
    text += fmt::format(
        row, step.cycles(), fmt::format("{:.1f}%", 100 * static_cast<double>(step.cycles()) / whole),
        step.compute_cycles, step.exchange_cycles, step.host_cycles, step.bytes_moved, step.runs, step.name);
  return text + "The cycles of the exchange and of the host's link are estimates.\n";
}

// Neighbouring tiles with the same figures share a row.
std::string table_of_memory(const GraphRecord& graph) {
  const auto figures = [](const TileMemoryRecord& each) {
    return std::tuple(each.total, each.variables, each.temporaries, each.vertex_state, each.code_and_stacks);
  };
  constexpr std::string_view row = "{:>12} {:>12} {:>12} {:>12} {:>16}  {}\n";
  std::string text = fmt::format(row, "bytes", "variables", "temporaries", "vertex state", "code and stacks",
                                 fmt::format("tiles, of {} bytes each", with_commas(graph.bytes_per_tile)));
  for (auto first = graph.memory.begin(), last = first; first != graph.memory.end(); first = ++last) {
    while (last + 1 != graph.memory.end() && last[1].tile == last->tile + 1 &&
           figures(last[1]) == figures(*first))
      ++last;
    text += fmt::format(
        row, first->total, first->variables, first->temporaries, first->vertex_state, first->code_and_stacks,
        first == last ? std::to_string(first->tile) : fmt::format("{}-{}", first->tile, last->tile));
  }
  return text;
}

}  // namespace

std::vector<StepRecord> GraphRecord::longest_steps() const {
  std::vector<StepRecord> longest = steps;
  std::erase_if(longest, [](const StepRecord& step) { return step.runs == 0; });
  std::ranges::stable_sort(longest, std::greater(), &StepRecord::cycles);
  return longest;
}

std::uint64_t GraphRecord::cycles() const { return sum_over_steps(*this, &StepRecord::cycles); }
std::uint64_t GraphRecord::exchange_cycles() const {
  return sum_over_steps(*this, &StepRecord::exchange_cycles);
}
std::uint64_t GraphRecord::host_cycles() const { return sum_over_steps(*this, &StepRecord::host_cycles); }

std::string graph_profile_text(const GraphRecord& graph) {
  return table_of_steps(graph) + '\n' + table_of_memory(graph);
}

}  // namespace tilevm
