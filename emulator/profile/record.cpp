#include "tilevm/emulator/profile/record.hpp"

#include <unordered_map>

namespace tilevm::profile {

CodeRecord::CodeRecord(const CodeCounts& code) : is_tree_full(code.tree->is_full()) {
  for (const CallPath* path : code.tree->paths()) {
    // The tree is shared with launches that ran later.
    if (path->entry_counter() >= code.sites.size()) break;
    const std::span counters(&code.sites[path->entry_counter()], 1 + path->size);
    if (std::ranges::any_of(counters, [](const SiteCounts& each) { return each != SiteCounts{}; }))
      paths.push_back({path->calls, path->first_site, {counters.begin(), counters.end()}});
  }
}

void CodeRecord::add_to(CodeCounts& sum) const {
  if (is_tree_full) sum.tree->mark_full();
  for (const PathRecord& path : paths) {
    std::uint32_t counter =
        sum.tree->adopt(path.calls, path.first_site, path.counters.size() - 1).entry_counter();
    sum.fit();
    for (const SiteCounts& counts : path.counters) sum.sites[counter++] += counts;
  }
}

void ActivityRecord::add_to(Activity& sum) const {
  Activity activity;
  activity.reach(interval_cycles * Activity::intervals - 1);
  for (std::uint32_t thread = 0; thread < threads.size(); ++thread)
    for (std::size_t interval = 0; interval < Activity::intervals; ++interval)
      if (const std::uint64_t count = threads[thread][interval]; count != 0)
        activity.add(thread, interval * interval_cycles, count);
  sum.add(std::move(activity));
}

ProfileRecord record_of(const Collector& collector, const Machine& machine) {
  ProfileRecord record{{}, collector.cores, collector.links, ActivityRecord(collector.activity())};
  std::unordered_map<const Program*, const CodeCounts*> unlisted;
  for (const CodeCounts& code : collector.counts.codes) unlisted[&code.tree->program()] = &code;
  for (std::uint32_t core = 0; core < machine.core_count() && !unlisted.empty(); ++core)
    if (const auto found = unlisted.extract(&machine.program(core)))
      record.codes.emplace_back(core, *found.mapped());
  return record;
}

void RecordMerger::add(const ProfileRecord& record, std::uint32_t first_core, const Machine& machine,
                       Collector& collector) {
  for (const auto& [core, code] : record.codes) {
    const Program& program = machine.program(first_core + core);
    // The tree only adopts paths, so it need not know the target's own calls.
    const CallTree& tree = trees_.try_emplace(&program, program, core_flow_of).first->second;
    code.add_to(collector.counts.of(tree));
  }
  std::ranges::copy(record.cores, collector.cores.begin() + first_core);
  collector.links.insert(collector.links.end(), record.links.begin(), record.links.end());
  record.activity.add_to(collector.lease()->activity);
}

}  // namespace tilevm::profile
