#include "tilevm/emulator/counts.hpp"

#include <algorithm>

namespace tilevm {

CoreStatistics& CoreStatistics::operator+=(const CoreStatistics& other) {
  for (std::size_t kind = 0; kind < values.size(); ++kind) values[kind] += other.values[kind];
  return *this;
}

CoreStatistics& CoreStatistics::operator-=(const CoreStatistics& other) {
  for (std::size_t kind = 0; kind < values.size(); ++kind) values[kind] -= other.values[kind];
  return *this;
}

void Counts::add(const Counts& other) {
  const auto known = static_cast<std::ptrdiff_t>(cores.size());
  for (const CoreStatistics& core : other.cores) {
    const auto end = cores.begin() + known;
    const auto same = std::ranges::lower_bound(cores.begin(), end, core.core, {}, &CoreStatistics::core);
    if (same != end && same->core == core.core)
      *same += core;
    else
      cores.push_back(core);
  }
  const auto added = cores.begin() + known;
  if (known != 0 && added != cores.end() && added->core < added[-1].core)
    std::ranges::inplace_merge(cores, added, {}, &CoreStatistics::core);

  joint += other.joint;
  for (const auto& [form, executions] : other.mix) mix[form] += executions;
  for (const auto& [bytes, each] : other.transfers) {
    transfers[bytes].reads += each.reads;
    transfers[bytes].writes += each.writes;
  }
}

CoreStatistics Counts::total() const {
  CoreStatistics sum = joint;
  for (const CoreStatistics& core : cores) sum += core;
  return sum;
}

}  // namespace tilevm
