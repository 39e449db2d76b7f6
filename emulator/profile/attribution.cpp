#include "tilevm/emulator/profile/attribution.hpp"

#include "tilevm/support/bits.hpp"

namespace tilevm::profile {

void CycleAttribution::end(Cycle end, CountSink sink) {
  if (end <= uncharged_) return;
  const Cycle gap = started_ != 0 ? charge_under_way(last_thread_, end, sink) : end - uncharged_;
  if (gap <= longest_round && has_issued_)
    sink.sites[previous_sites_[last_thread_]].cycles[pipeline] += gap;
  else
    waited_ += gap;
}

Cycle CycleAttribution::charge_work(Cycle end, CountSink sink) {
  Cycle worked = 0;
  each_bit(working_, [&](unsigned thread) {
    Work& work = under_way_[thread].work;
    const auto turns_in = [&](Cycle cycles) {
      return work.period == 1 ? cycles : (cycles - 1) / work.period + 1;
    };
    if (work.first < uncharged_) work.first += turns_in(uncharged_ - work.first) * work.period;
    if (work.first >= end) return;
    const auto cycles = static_cast<std::uint32_t>(std::min<Cycle>(work.cycles, turns_in(end - work.first)));
    sink.sites[previous_sites_[thread]].cycles[issuing] += cycles;
    sink.activity.add_repeated(thread, work.first, work.period, cycles);
    work.first += Cycle{cycles} * work.period;
    work.cycles -= cycles;
    if (work.cycles == 0) working_ &= ~(1U << thread);
    worked += cycles;
  });
  busy_ += worked;
  return worked;
}

}  // namespace tilevm::profile
