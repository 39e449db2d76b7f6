#include "tilevm/emulator/wse/profile/segment_counter.hpp"

#include <utility>

#include "tilevm/emulator/wse/state/stream.hpp"

namespace tilevm::wse {

SegmentCosts::SegmentCosts(const Code& code) : sums_(1) {
  for (std::uint32_t site = 0; site < code.size; ++site) {
    const std::uint32_t cycles = code.slots[site].cycles;
    sums_.push_back(
        {sums_.back().cycles + cycles, sums_.back().own_cycles + (cycles != 0 ? 1 : 0), cycles != 0});
  }
}

void SegmentCosts::add_ranges(profile::CodeCounts& code) const {
  code.take_ranges(
      [&](const profile::CallPath& path, std::uint32_t index, profile::RangeCounts::Entry total) {
        profile::SiteCounts& site = code.sites[index + path.offsets.counter];
        site.executions += total.passes;
        if (has_own_cycle(index)) site.cycles[profile::issuing] += total.passes;
        site.cycles[profile::pipeline] += total.passes * tail_of(index);
      });
}

void SegmentCounter::count_one(std::uint32_t counter, Cycle cycle, std::uint32_t latency, Work work) {
  end_stretch();
  profile::Issued issued{cycle, main_thread, counter, latency, work};
  issued.uses_fabric = std::exchange(took_wavelet_, false);
  account_.add(issued, ledger());
}

// The slow path of `count`. It counts whole laps where they fit in a stretch, and otherwise one instruction
// at a time.
bool SegmentCounter::count_in_parts(Segment& segment, Cycle until) {
  while (segment.laps != 0) {
    end_stretch();
    const std::uint32_t site = segment.first + segment.counted;
    const std::uint32_t elapsed = costs_.cycles_of(segment.first, site);
    if (segment.start + elapsed >= until) return false;
    std::uint32_t laps = begin_stretch(segment, segment.start + elapsed, until);
    if (laps != 0) {
      extend_stretch(segment, site, laps);
    } else if (site != segment.last) {
      count_one(site + segment.offset, segment.start + elapsed, costs_.cycles_of(site, site + 1));
      ++segment.counted;
      continue;
    } else {
      count_one(site + segment.offset, segment.start + elapsed, segment.period - elapsed,
                {segment.start + segment.period - segment.work, segment.work});
      laps = 1;
    }
    segment.start += Cycle{laps} * segment.period;
    segment.laps -= laps;
    segment.counted = 0;
  }
  return true;
}

// Returns how many laps, or rests of a lap, can be counted whole from this cycle on.
std::uint32_t SegmentCounter::begin_stretch(const Segment& segment, Cycle cycle, Cycle until) {
  activity_.reach(cycle);
  const Cycle limit = std::min(until, activity_.end_of_interval(cycle));
  if (segment.start + segment.period >= limit) return 0;

  profile::Issued first{cycle, main_thread, segment.first + segment.counted + segment.offset};
  first.uses_fabric = std::exchange(took_wavelet_, false);
  stretch_ = {.begin = cycle, .end = cycle, .limit = limit, .is_free = cycle >= account_.uncharged()};
  if (stretch_.is_free) account_.charge_wait(first, ledger());
  if (segment.counted != 0 || segment.laps == 1) return 1;
  return std::min<Cycle>(segment.laps, (limit - 1 - segment.start) / segment.period);
}

void SegmentCounter::end_stretch() {
  if (stretch_.end == never) return;
  account_.remember({stretch_.end, main_thread, stretch_.last, 0, {stretch_.end, stretch_.work_left}});
  account_.skip_to(stretch_.is_free ? stretch_.end : stretch_.end + 1, stretch_.busy);
  activity_.add(main_thread, stretch_.begin, stretch_.activity);
  stretch_.end = never;
}

}  // namespace tilevm::wse
