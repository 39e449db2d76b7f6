#include "tilevm/runtime/inspect/profile/summary.hpp"

#include <algorithm>
#include <cmath>

namespace tilevm::profile {
namespace {

// The entries, hottest first. Rounding the running total, not each entry, keeps the sum.
std::vector<Entry> ranked(const auto& by_key) {
  std::vector<Entry> entries;
  for (const auto& [key, entry] : by_key) entries.push_back(entry);
  std::ranges::stable_sort(entries, std::greater(), [](const Entry& entry) { return entry.cost.total(); });
  double exact = 0;
  for (Entry& entry : entries) {
    const std::uint64_t before = std::llround(exact);
    exact += entry.cost.total();
    entry.cycles = std::llround(exact) - before;
  }
  return entries;
}

bool is_users(const Site& site) { return !site.in_library && !site.where.file.empty(); }

// The innermost call that the user's code has made, or null.
const SiteCall* users_call_in(const PathCost& path) {
  const SiteCall* innermost = nullptr;
  for (const SiteCall& call : path.calls)
    if (call.from != nullptr && is_users(*call.from)) innermost = &call;
  return innermost;
}

}  // namespace

Summary summarise(const Profile& profile, const RunRecord& run) {
  Summary summary{.idle = run.cycles};
  const FunctionNames names(profile.paths);
  std::map<std::string, Entry> functions;
  std::map<SourceLine, Entry> lines;
  for (const PathCost& path : profile.paths) {
    const SiteCall* const users_call = users_call_in(path);
    for (const auto& [site, cost] : path.sites) {
      summary.whole += cost;
      const std::string& name = names.of(*site, site->inlined.size());
      Entry& function = functions[name];
      function.function = name;
      function.cost += cost;

      const bool is_charged_to_caller = !is_users(*site) && users_call != nullptr;
      const SourceLocation& where = (is_charged_to_caller ? users_call->from : site)->where;
      Entry& line = lines[{where.file, where.line}];
      line.where = {where.file, where.line};
      line.cost += cost;
      if (is_charged_to_caller) line.library_cycles[names.of(*users_call->to)] += cost.total();
    }
  }
  summary.functions = ranked(functions);
  summary.lines = ranked(lines);
  for (const Entry& line : summary.lines) summary.idle -= std::min(summary.idle, line.cycles);
  summary.graph = call_graph_of(profile.paths, names);
  summary.verdict = verdict_on(profile, summary, run);
  return summary;
}

}  // namespace tilevm::profile
