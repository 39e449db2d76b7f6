#include "tilevm/emulator/profile/record.hpp"

#include <unordered_map>

namespace tilevm::profile {
namespace {

std::vector<PathRecord> paths_taken(const CodeCounts& code) {
  std::vector<PathRecord> paths;
  for (const CallPath* path : code.tree->paths()) {
    // The tree is shared with launches that ran later.
    if (path->entry_counter() >= code.sites.size()) break;
    const std::span counters(&code.sites[path->entry_counter()], 1 + path->size);
    if (std::ranges::any_of(counters, [](const SiteCounts& each) { return each != SiteCounts{}; }))
      paths.push_back({path->calls, path->first_site, {counters.begin(), counters.end()}});
  }
  return paths;
}

Activity activity_in(const ProfileRecord& record) {
  Activity activity;
  activity.reach(record.interval_cycles * Activity::intervals - 1);
  for (std::uint32_t thread = 0; thread < record.activity.size(); ++thread)
    for (std::size_t interval = 0; interval < Activity::intervals; ++interval)
      if (const std::uint64_t count = record.activity[thread][interval]; count != 0)
        activity.add(thread, interval * record.interval_cycles, count);
  return activity;
}

}  // namespace

ProfileRecord record_of(const Collector& collector, const Machine& machine) {
  const Activity activity = collector.activity();
  ProfileRecord record{{}, collector.cores, collector.links, activity.interval_cycles(), activity.threads()};
  std::unordered_map<const Program*, const CodeCounts*> unlisted;
  for (const CodeCounts& code : collector.counts.codes) unlisted[&code.tree->program()] = &code;
  for (std::uint32_t core = 0; core < machine.core_count() && !unlisted.empty(); ++core)
    if (const auto found = unlisted.extract(&machine.program(core)))
      record.codes.push_back({core, found.mapped()->tree->is_full(), paths_taken(*found.mapped())});
  return record;
}

void RecordMerger::add(const ProfileRecord& record, std::uint32_t first_core, const Machine& machine,
                       Collector& collector) {
  for (const CodeRecord& code : record.codes) {
    const Program& program = machine.program(first_core + code.core);
    // The tree only adopts paths, so it need not know the target's own calls.
    const CallTree& tree = trees_.try_emplace(&program, program, core_flow_of).first->second;
    if (code.is_tree_full) tree.mark_full();
    CodeCounts& sum = collector.counts.of(tree);
    for (const PathRecord& path : code.paths) {
      std::uint32_t counter =
          tree.adopt(path.calls, path.first_site, path.counters.size() - 1).entry_counter();
      sum.fit();
      for (const SiteCounts& counts : path.counters) sum.sites[counter++] += counts;
    }
  }
  std::ranges::copy(record.cores, collector.cores.begin() + first_core);
  collector.links.insert(collector.links.end(), record.links.begin(), record.links.end());
  collector.lease()->activity.add(activity_in(record));
}

}  // namespace tilevm::profile
