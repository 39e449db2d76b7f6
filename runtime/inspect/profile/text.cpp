// Writes a profile's summary as the tables of --profile.

#include <algorithm>

#include "tilevm/runtime/inspect/profile/summary.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm::profile {
namespace {

std::string cycles_and_share(double cycles, const RunRecord& run) {
  return fmt::format("{:>12.0f} {:>5.1f}%", cycles,
                     100 * cycles / std::max(static_cast<double>(run.cycles), 1.0));
}

std::string table_of_costs(const std::vector<Entry>& entries, std::string_view subject,
                           const Summary& summary, const RunRecord& run, auto name_of) {
  std::string text = fmt::format("\n{:>12} {:>6}", "cycles", "share");
  for (const std::string_view cause : cause_names) text += fmt::format(" {:>10}", cause);
  text += fmt::format(" {:>12}  {}\n", "executions", subject);
  const auto row = [&](std::uint64_t cycles, const Cost& cost, const std::string& name) {
    text += cycles_and_share(static_cast<double>(cycles), run);
    for (const double part : cost.cycles) text += fmt::format(" {:>10.0f}", part);
    text += fmt::format(" {:>12}  {}\n", cost.executions, name);
  };
  for (const Entry& entry : entries) row(entry.cycles, entry.cost, name_of(entry));
  if (summary.idle != 0) row(summary.idle, {}, "(idle)");
  row(run.cycles, summary.whole, "(total)");
  return text;
}

std::string table_of_calls(const Summary& summary, const RunRecord& run) {
  std::map<std::string, double> own_cycles;
  for (const Entry& entry : summary.functions) own_cycles[entry.function] = entry.cost.total();
  std::string text =
      fmt::format("\n{:>12} {:>6} {:>12} {:>12}  call graph\n", "total", "share", "self", "calls");
  const auto row = [&](double total, const std::string& self, std::uint64_t calls, const std::string& name) {
    text += fmt::format("{} {:>12} {:>12}  {}\n", cycles_and_share(total, run), self,
                        calls != 0 ? std::to_string(calls) : "-", name);
  };
  for (const CallGraph::Function& function : summary.graph.functions) {
    row(function.total, fmt::format("{:.0f}", own_cycles[function.name]), function.calls,
        function.name + (function.is_library ? " (library)" : ""));
    for (const std::size_t index : function.callers) {
      const CallGraph::Edge& edge = summary.graph.edges[index];
      row(edge.total, "", edge.calls, fmt::format("  called by {} {}", edge.caller, edge.description()));
    }
    for (const std::size_t index : function.callees) {
      const CallGraph::Edge& edge = summary.graph.edges[index];
      row(edge.total, "", edge.calls, fmt::format("  calls {} {}", edge.callee, edge.description()));
    }
  }
  return text;
}

}  // namespace

std::string profile_text(const Summary& summary, const RunRecord& run) {
  std::string text = summary.verdict.limit + '\n';
  for (const std::string& reason : summary.verdict.reasons) text += fmt::format("  {}\n", reason);
  text += note_of_changes(run);
  for (const auto& graph : run.graphs) text += '\n' + graph_profile_text(*graph);
  text += table_of_costs(summary.functions, "function", summary, run,
                         [](const Entry& entry) { return entry.function; });
  std::map<std::string, std::vector<std::string>> sources;
  text += table_of_costs(summary.lines, "line", summary, run, [&](const Entry& entry) {
    const auto& [file, line] = entry.where;
    if (!sources.contains(file)) sources[file] = source_lines(file);
    const std::vector<std::string>& source = sources[file];
    // Line 0, which is unknown, wraps round and so fails the test too.
    const std::string code = line - 1 < source.size() ? source[line - 1] : "";
    return fmt::format("{}  {}", entry.where.place(),
                       code.substr(std::min(code.find_first_not_of(" \t"), code.size())));
  });
  return text + table_of_calls(summary, run);
}

}  // namespace tilevm::profile
