// Puts a run's figures, as JSON, into page.html, whose script draws them.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/runtime/inspect/formatting.hpp"
#include "tilevm/runtime/inspect/profile/summary.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::profile {
namespace {

constexpr std::string_view data_marker = "RUN_DATA";

std::string list_of(const auto& items, auto json_of) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(json_of(item));
  return '[' + text + ']';
}

std::string json_of_entry(const Entry& entry) {
  const auto json_of_library = [](const auto& each) {
    return fmt::format("[{},{:.1f}]", json_string(each.first), each.second);
  };
  return fmt::format(R"({{"name":{},"line":{},"cycles":{},"executions":{},"causes":[{:.1f}],"library":{}}})",
                     json_string(entry.function.empty() ? entry.where.file : entry.function),
                     entry.where.line, entry.cycles, entry.cost.executions, fmt::join(entry.cost.cycles, ","),
                     list_of(entry.library_cycles, json_of_library));
}

std::string json_of_graph(const CallGraph& graph) {
  const auto json_of_function = [](const CallGraph::Function& function) {
    return fmt::format(
        R"({{"name":{},"library":{},"total":{:.1f},"calls":{},"callers":[{}],"callees":[{}]}})",
        json_string(function.name), function.is_library, function.total, function.calls,
        fmt::join(function.callers, ","), fmt::join(function.callees, ","));
  };
  const auto json_of_edge = [](const CallGraph::Edge& edge) {
    return fmt::format(
        R"({{"caller":{},"callee":{},"file":{},"line":{},"description":{},"total":{:.1f},"calls":{}}})",
        json_string(edge.caller), json_string(edge.callee), json_string(edge.where.file), edge.where.line,
        json_string(edge.description()), edge.total, edge.calls);
  };
  return fmt::format(R"({{"functions":{},"edges":{}}})", list_of(graph.functions, json_of_function),
                     list_of(graph.edges, json_of_edge));
}

// A graph may have thousands of steps and tiles, so the page has only the longest and the fullest.
std::string json_of_engine(const std::shared_ptr<const GraphRecord>& graph) {
  constexpr std::size_t most_steps = 25;
  constexpr std::size_t most_tiles = 5;
  const std::vector<StepRecord> steps = graph->longest_steps();
  std::vector<TileMemoryRecord> tiles = graph->memory;
  std::ranges::stable_sort(tiles, std::greater(), &TileMemoryRecord::total);

  const auto json_of_step = [](const StepRecord& step) {
    return fmt::format("[{},{},{},{},{},{},{}]", json_string(step.name), step.cycles(), step.compute_cycles,
                       step.exchange_cycles, step.host_cycles, step.bytes_moved, step.runs);
  };
  const auto json_of_tile = [](const TileMemoryRecord& tile) {
    return fmt::format("[{},{},{},{},{},{}]", tile.tile, tile.total, tile.variables, tile.temporaries,
                       tile.vertex_state, tile.code_and_stacks);
  };
  return fmt::format(
      R"({{"steps":{},"stepCount":{},"cycles":{},"tiles":{},"tileCount":{},"bytesPerTile":{}}})",
      list_of(std::span(steps).first(std::min(steps.size(), most_steps)), json_of_step), steps.size(),
      graph->cycles(), list_of(std::span(tiles).first(std::min(tiles.size(), most_tiles)), json_of_tile),
      tiles.size(), graph->bytes_per_tile);
}

std::string json_of_sources(const Summary& summary) {
  std::vector<std::string> files;
  for (const Entry& line : summary.lines)
    if (const std::string& file = line.where.file; !file.empty() && std::ranges::count(files, file) == 0)
      files.push_back(file);
  return list_of(files, [](const std::string& file) {
    return fmt::format(R"({{"name":{},"title":{},"library":{},"text":{}}})", json_string(file),
                       json_string(name_of_file(file)), is_device_library(file),
                       list_of(source_lines(file), json_string));
  });
}

std::string json_of_run(const RunRecord& run) {
  return fmt::format(
      R"({{"target":{},"chip":{},"accuracy":{},"changes":{},"cycles":{},"instructions":{},"launches":{}}})",
      json_string(run.chip != nullptr ? name_of(run.chip->target) : ""),
      json_string(run.chip != nullptr ? title_of(*run.chip) : "tilevm"),
      json_string(run.chip != nullptr ? run.chip->accuracy : ""), json_string(note_of_changes(run)),
      run.cycles, total_of(run).instructions, run.launch_count);
}

}  // namespace

std::string profile_page(const Profile& profile, const Summary& summary, const RunRecord& run) {
  const auto json_of_link = [](const auto& link) {
    return fmt::format("[{},{},{},{}]", link.first.first, link.first.second, link.second.wavelets,
                       link.second.colours);
  };
  std::vector<std::uint32_t> threads;
  for (std::uint32_t thread = 0; thread < profile.activity.threads().size(); ++thread)
    if (profile.activity.threads()[thread] != Activity::Counts{}) threads.push_back(thread);
  const auto json_of_thread = [&](std::uint32_t thread) {
    const auto name = run.thread_names.find(thread);
    return fmt::format(R"({{"name":{},"counts":[{}]}})",
                       json_string(name == run.thread_names.end() ? "thread" : name->second),
                       fmt::join(profile.activity.threads()[thread], ","));
  };
  const std::string data = fmt::format(
      R"({{"statistics":{},"duration":{},"verdict":{},"reasons":{},"causeNames":{},"causes":[{:.1f}],"idle":{},"functions":{},"lines":{},)"
      R"("graph":{},"sources":{},"intervalCycles":{},"activity":{},"width":{},"busy":{},"links":{},"engines":{}}})",
      json_of_run(run), json_string(time_on_chip(run)), json_string(summary.verdict.limit),
      list_of(summary.verdict.reasons, json_string), list_of(cause_names, json_string),
      fmt::join(summary.whole.cycles, ","), summary.idle, list_of(summary.functions, json_of_entry),
      list_of(summary.lines, json_of_entry), json_of_graph(summary.graph), json_of_sources(summary),
      profile.activity.interval_cycles(), list_of(threads, json_of_thread), profile.width,
      list_of(profile.cores, [](const CoreCost& core) { return std::to_string(core.busy); }),
      list_of(profile.links, json_of_link), list_of(run.graphs, json_of_engine));

  // Within a script element only '<' can end the text, and in JSON it occurs only inside strings.
  std::string escaped;
  for (const char each : data)
    escaped += each == '<' ? std::string_view("\\u003c") : std::string_view(&each, 1);
  std::string page = read_text(shared_path("report/page.html"));
  return page.replace(page.find(data_marker), data_marker.size(), escaped);
}

}  // namespace tilevm::profile
