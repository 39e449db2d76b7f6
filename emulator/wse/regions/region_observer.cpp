#include "tilevm/emulator/wse/regions/region_observer.hpp"

#include <algorithm>
#include <deque>

namespace tilevm::wse {

RegionObserver::RegionObserver(const Regions& regions, const tilevm::Chip& chip, std::uint32_t cores,
                               Observer* hosts, CallHost call_host)
    : regions_(regions), chip_(chip), hosts_(hosts), call_host_(std::move(call_host)) {
  wanted_ = regions.value_at_host(regions.has_host() ? steps_wanted_by(*hosts, cores) : WantedSteps());
  interest = wanted_.interest;
}

bool RegionObserver::wants_more(std::uint32_t core, Cycle cycle) const {
  bool wants = false;
  call_host_([&] { wants = hosts_->wants_more(core, cycle); });
  return regions_.value_at_host(wants);
}

void RegionObserver::show_steps() {
  std::deque<ReceivedStep> received;
  std::vector<const Step*> steps;
  const auto add_steps = [&](ByteView packed) {
    for (Unpacker in(packed); !in.at_end();) steps.push_back(&received.emplace_back().get(in, chip_));
  };
  if (regions_.has_host()) add_steps(steps_.take());
  regions_.collect_at_host([&](Packer& message) { message.put(steps_.take()); },
                           [&](Unpacker& message) { add_steps(message.next<ByteView>()); });
  // The regions have come in the order of their cores.
  std::ranges::stable_sort(steps, {}, &Step::cycle);
  call_host_([&] {
    for (const Step* step : steps) hosts_->instruction(*step);
  });
}

}  // namespace tilevm::wse
