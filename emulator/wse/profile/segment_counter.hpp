#pragma once

// Counts the instructions that a PE's main thread has run ahead through. Where no microthread steps in
// between, straight-line code takes a fixed time and is counted whole. The rest goes to the PE's account one
// by one.

#include "tilevm/emulator/profile/attribution.hpp"
#include "tilevm/emulator/wse/state/code.hpp"

namespace tilevm::wse {

// What a program's instructions cost when none jumps, kept as prefix sums. A site is an instruction's index.
class SegmentCosts {
 public:
  explicit SegmentCosts(const Code& code);

  std::uint32_t cycles_of(std::uint32_t first, std::uint32_t end) const {
    return sums_[end].cycles - sums_[first].cycles;
  }
  // The cycles that an instruction takes after its first.
  std::uint32_t tail_of(std::uint32_t site) const { return std::max(cycles_of(site, site + 1), 1U) - 1; }
  // An instruction that takes no time shares its cycle with the next, and the first of the two is charged for
  // it.
  bool has_own_cycle(std::uint32_t site) const { return sums_[site].has_own_cycle; }
  // How many of the instructions after `first`, up to `last`, have a cycle of their own.
  std::uint32_t own_cycles_after(std::uint32_t first, std::uint32_t last) const {
    return sums_[last].own_cycles - sums_[first].own_cycles;
  }

  // Moves the counts of ranges of instructions to the sites.
  void add_ranges(profile::CodeCounts& code) const;

 private:
  struct Sum {
    std::uint32_t cycles = 0;
    std::uint32_t own_cycles = 0;
    bool has_own_cycle = true;
  };

  std::vector<Sum> sums_;
};

// Straight-line code from `first` to `last`, run `laps` times of `period` cycles each. The last instruction
// takes whatever is left of the period.
struct Segment {
  Cycle start = 0;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t period = 0;
  std::uint32_t laps = 1;
  // If the last is a vector operation, it holds the datapath for so many cycles at the end of the period.
  std::uint32_t work = 0;
  // How many instructions of the first lap have been counted.
  std::uint32_t counted = 0;
  // Turns its sites into the counters of its call path.
  std::uint32_t offset = 0;
};

// Counts the segments of one PE's main thread. It lives for one call of the profiler.
class SegmentCounter {
 public:
  // A data task's first instruction counts as receiving its wavelet. `took_wavelet` is cleared at that one.
  SegmentCounter(profile::CycleAttribution& account, bool& took_wavelet, const SegmentCosts& costs,
                 profile::CodeCounts& counts, profile::Activity& activity)
      : account_(account), took_wavelet_(took_wavelet), costs_(costs), counts_(counts), activity_(activity) {}
  SegmentCounter(const SegmentCounter&) = delete;
  SegmentCounter& operator=(const SegmentCounter&) = delete;
  ~SegmentCounter() { end_stretch(); }

  // Counts the instructions that issue before `until`, and returns whether those were all. The run must not
  // end before `until`, which is the same in every call.
  [[gnu::always_inline]] bool count(Segment& segment, Cycle until) {
    if (segment.start != stretch_.end ||
        segment.start + Cycle{segment.laps} * segment.period >= stretch_.limit) [[unlikely]]
      return count_in_parts(segment, until);
    extend_stretch(segment, segment.first, segment.laps);
    return true;
  }

  void count_one(std::uint32_t counter, Cycle cycle, std::uint32_t latency, Work work = {});

 private:
  // Segments that follow each other within one interval of the activity. The account is told of them only
  // when the stretch ends.
  struct Stretch {
    Cycle begin = 0;
    Cycle end = never;
    Cycle limit = 0;
    // What to add to the main thread's activity, and to the account's busy cycles.
    std::uint64_t activity = 0;
    std::uint64_t busy = 0;
    // The last instruction's counter.
    std::uint32_t last = 0;
    // The cycles of the last instruction's vector work that did not fit before `end`.
    std::uint32_t work_left = 0;
    // No instruction has issued in the cycle `end`.
    bool is_free = true;
  };

  // Adds whole laps of a segment, from the instruction `from` on. CodeCounts::ranges charges each instruction
  // as if the one before it had run, and it had not jumped, so the first and the last are corrected here.
  [[gnu::always_inline]] void extend_stretch(const Segment& segment, std::uint32_t from, std::uint64_t laps) {
    const std::uint32_t latency = segment.period - costs_.cycles_of(segment.first, segment.last);
    const std::uint32_t tail = std::max(latency, 1U) - 1;
    const std::uint32_t worked = std::min(segment.work, tail);
    const std::uint64_t own_cycles = (stretch_.is_free ? 1 : 0) + (latency != 0 ? laps - 1 : 0);
    counts_.ranges.adder().add(from + segment.offset, segment.last + 1 + segment.offset, laps);
    counts_.sites[from + segment.offset].cycles[profile::issuing] +=
        own_cycles - (costs_.has_own_cycle(from) ? laps : 0);
    profile::SiteCounts& last = counts_.sites[segment.last + segment.offset];
    last.cycles[profile::pipeline] += laps * (Cycle{tail} - worked - costs_.tail_of(segment.last));
    if (worked != 0) last.cycles[profile::issuing] += laps * worked;

    stretch_.activity += laps * (segment.last + 1 - from + worked);
    stretch_.busy += own_cycles + laps * (costs_.own_cycles_after(from, segment.last) + worked);
    stretch_.end = segment.start + laps * segment.period;
    stretch_.last = segment.last + segment.offset;
    stretch_.work_left = segment.work - worked;
    stretch_.is_free = latency != 0;
  }

  bool count_in_parts(Segment& segment, Cycle until);
  std::uint32_t begin_stretch(const Segment& segment, Cycle cycle, Cycle until);
  void end_stretch();
  profile::CountSink ledger() { return {counts_.sites.data(), activity_}; }

  profile::CycleAttribution& account_;
  bool& took_wavelet_;
  const SegmentCosts& costs_;
  profile::CodeCounts& counts_;
  profile::Activity& activity_;
  Stretch stretch_;
};

}  // namespace tilevm::wse
