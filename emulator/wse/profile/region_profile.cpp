#include "tilevm/emulator/wse/profile/region_profile.hpp"

#include "tilevm/emulator/profile/record.hpp"

namespace tilevm::wse {

void RegionProfile::put(Packer& message) const {
  message.put(cores, links, profile::ActivityRecord(activity));
  for (std::size_t number = 0; number < codes.size(); ++number)
    if (codes[number].tree != nullptr) message.put(number, profile::CodeRecord(codes[number]));
}

void RegionProfile::add(Unpacker& message, const std::deque<profile::CallTree>& trees) {
  std::ranges::copy(message.next<decltype(cores)>(), std::back_inserter(cores));
  std::ranges::copy(message.next<decltype(links)>(), std::back_inserter(links));
  message.next<profile::ActivityRecord>().add_to(activity);
  while (!message.at_end()) {
    const auto number = message.next<std::size_t>();
    codes[number].tree = &trees[number];
    codes[number].fit();
    message.next<profile::CodeRecord>().add_to(codes[number]);
  }
}

void RegionProfile::move_to(profile::Collector& collector) {
  collector.cores = std::move(cores);
  collector.links = std::move(links);
  for (profile::CodeCounts& code : codes)
    if (code.tree != nullptr) collector.counts.codes.push_back(std::move(code));
  collector.lease()->activity.add(std::move(activity));
}

}  // namespace tilevm::wse
