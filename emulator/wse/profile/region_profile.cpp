#include "tilevm/emulator/wse/profile/region_profile.hpp"

#include <set>

namespace tilevm::wse {
namespace {

using profile::CallPath;

// Each process numbers a program's call paths as it meets them. So a path travels as a way to reach it, and
// the receiver takes that way through its own tree.
struct WayToPath {
  // The place of an earlier way in the message, unless the path starts a task.
  std::uint32_t caller = 0;
  // The call. `from` is no_site for the start of a task.
  std::uint32_t from = profile::no_site;
  std::uint32_t to = 0;
};

// Sends each way to each path, and the path's counters with the first of its ways.
void put_paths(MessageWriter& message, const profile::CodeCounts& counts) {
  std::vector<std::pair<WayToPath, const CallPath*>> ways;
  for (const CallPath* path : counts.tree->paths())
    if (path->calls.size() == 1 && path->calls.front().from == profile::no_site)
      ways.emplace_back(WayToPath{.to = path->calls.front().to}, path);

  std::set<const CallPath*> sent;
  for (std::uint32_t place = 0; place < ways.size(); ++place) {
    const auto [way, path] = ways[place];
    const bool is_new = sent.insert(path).second;
    const bool has_counters = is_new && path->entry_counter() < counts.sites.size();
    message.put(true);
    message.put(way);
    message.put_list(has_counters ? std::span(counts.sites).subspan(path->entry_counter(), 1 + path->size)
                                  : std::span<const profile::SiteCounts>());
    for (std::uint32_t site = 0; is_new && site < path->size; ++site)
      for (const CallPath::Branch* branch = path->branches[site]; branch != nullptr; branch = branch->next)
        ways.emplace_back(WayToPath{place, path->first_site + site, branch->to}, branch->path);
  }
  message.put(false);
}

void add_paths(MessageReader& message, profile::CodeCounts& counts) {
  const profile::CallTree& tree = *counts.tree;
  std::vector<const CallPath*> paths;
  while (message.get<bool>()) {
    const auto [caller, from, to] = message.get<WayToPath>();
    paths.push_back(from == profile::no_site ? &tree.start_at(to)
                                             : &tree.callee_of(*paths[caller], from, to));
    counts.fit();
    std::uint32_t counter = paths.back()->entry_counter();
    for (const auto& site : message.get_list<std::vector<profile::SiteCounts>>())
      counts.sites[counter++] += site;
  }
}

profile::Activity get_activity(MessageReader& message) {
  profile::Activity activity;
  const auto interval_cycles = message.get<Cycle>();
  activity.reach(interval_cycles * profile::Activity::intervals - 1);
  const auto threads = message.get_list<std::vector<profile::Activity::Counts>>();
  for (std::uint32_t thread = 0; thread < threads.size(); ++thread)
    for (std::size_t interval = 0; interval < profile::Activity::intervals; ++interval)
      if (const std::uint64_t count = threads[thread][interval])
        activity.add(thread, interval * interval_cycles, count);
  return activity;
}

}  // namespace

void RegionProfile::put(MessageWriter& message) const {
  message.put_list(cores);
  message.put_list(links);
  for (const profile::CodeCounts& code : codes) {
    message.put(code.tree != nullptr);
    if (code.tree != nullptr) put_paths(message, code);
  }
  message.put(activity.interval_cycles());
  message.put_list(activity.threads());
}

void RegionProfile::add(MessageReader& message, const std::deque<profile::CallTree>& trees) {
  std::ranges::copy(message.get_list<decltype(cores)>(), std::back_inserter(cores));
  std::ranges::copy(message.get_list<decltype(links)>(), std::back_inserter(links));
  for (std::size_t number = 0; number < codes.size(); ++number) {
    if (!message.get<bool>()) continue;
    codes[number].tree = &trees[number];
    add_paths(message, codes[number]);
  }
  activity.add(get_activity(message));
}

void RegionProfile::move_to(profile::Collector& collector) {
  collector.cores = std::move(cores);
  collector.links = std::move(links);
  for (profile::CodeCounts& code : codes)
    if (code.tree != nullptr) collector.counts.codes.push_back(std::move(code));
  collector.lease()->activity.add(std::move(activity));
}

}  // namespace tilevm::wse
