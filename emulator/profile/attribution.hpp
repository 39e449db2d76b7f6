#pragma once

// The rules of a profile, applied to one core's instructions one at a time. A cycle in which the core issues,
// or a long instruction works, belongs to that instruction. The other cycles belong to what the next thread
// to issue was waiting for: an earlier instruction, a transfer or the fabric.
//
// This is the definition. The fast engines' profilers reach the same counts a stretch of code at a time.

#include <algorithm>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/emulator/observer.hpp"
#include "tilevm/emulator/profile/activity.hpp"
#include "tilevm/emulator/profile/counts.hpp"

namespace tilevm::profile {

// The counters to which cycles are charged.
struct CountSink {
  SiteCounts* sites;
  Activity& activity;
};

// What the rules need of a Step.
struct Issued {
  Cycle cycle = 0;
  std::uint32_t thread = 0;
  // The instruction's counter (call_tree.hpp).
  std::uint32_t site = 0;
  std::uint32_t latency = 0;
  Work work;
  bool uses_dma = false;
  bool uses_fabric = false;
  // A tasklet waits for a lock, or for another to stop, by running such an instruction again and again.
  bool can_spin = false;
  bool awaits_result = false;
};

// Charges each of one core's cycles to an instruction and a cause. It is plain data, so that a wafer can keep
// it with a PE's state.
class CycleAttribution {
 public:
  // With `has_microthreads`, only thread 0 has instructions of its own, and the others run beside them.
  explicit CycleAttribution(bool has_microthreads = false) : has_microthreads_(has_microthreads) {}

  // A wafer's run goes on from where the last one ended, perhaps in the middle of an instruction.
  void begin(Cycle first) {
    uncharged_ = first;
    busy_ = waited_ = 0;
    has_issued_ = false;
  }

  // Counts an instruction and the wait before it. Instructions must come in the order of their cycles.
  // Returns whether it was spinning.
  [[gnu::always_inline]] bool add(const Issued& issued, CountSink sink) {
    SiteCounts& site = sink.sites[issued.site];
    ++site.executions;
    const bool spins = issued.can_spin && previous_of(issued.thread) == issued.site;
    if (issued.cycle >= uncharged_) {
      charge_wait(issued, sink);
      ++site.cycles[spins ? spinning : issuing];
      ++busy_;
      uncharged_ = issued.cycle + 1;
    }
    remember(issued);
    sink.activity.add(issued.thread, issued.cycle);
    return spins;
  }

  // Charges the cycles up to the end of the launch, in which the last instruction leaves the pipeline.
  void end(Cycle end, CountSink sink);

  // The cycles since `begin` in which the core issued or a long instruction worked.
  std::uint64_t busy() const { return busy_; }
  // The cycles since `begin` that were idle, or were charged to the fabric or to waiting.
  std::uint64_t waited() const { return waited_; }

  // The rest is for a profiler that charges some cycles itself.

  // The first cycle that has not been charged.
  Cycle uncharged() const { return uncharged_; }
  // The site of the thread's latest instruction.
  std::uint32_t previous_of(std::uint32_t thread) const {
    return (started_ >> thread & 1) != 0 ? previous_sites_[thread] : no_site;
  }
  // Charges the cycles before an instruction, which must be no earlier than `uncharged`.
  [[gnu::always_inline]] void charge_wait(const Issued& next, CountSink sink) {
    if (next.cycle != uncharged_) charge_gap(next, sink);
  }
  // The caller has charged the cycles before `uncharged`, and says how many were busy and how many waited.
  void skip_to(Cycle uncharged, std::uint64_t busy, std::uint64_t waited = 0) {
    waited_ += waited;
    uncharged_ = uncharged;
    busy_ += busy;
  }
  // Takes this as the core's latest instruction, and charges nothing.
  [[gnu::always_inline]] void remember(const Issued& issued) {
    const std::uint32_t own = 1U << issued.thread;
    previous_sites_[issued.thread] = issued.site;
    started_ |= own;
    in_dma_ = issued.uses_dma ? in_dma_ | own : in_dma_ & ~own;
    awaiting_result_ = issued.awaits_result ? awaiting_result_ | own : awaiting_result_ & ~own;
    last_thread_ = static_cast<std::uint8_t>(issued.thread);
    has_issued_ = true;
    if (issued.thread >= (has_microthreads_ ? 1 : under_way_.size())) return;
    under_way_[issued.thread] = {issued.cycle + issued.latency, issued.work};
    working_ = issued.work.cycles != 0 ? working_ | own : working_ & ~own;
  }
  // Whether an instruction is still in the pipeline or at work in this cycle.
  bool is_under_way(Cycle cycle) const { return working_ != 0 || under_way_[0].ready > cycle; }

 private:
  // A thread's latest instruction, which keeps the thread from issuing until `ready`.
  struct UnderWay {
    Cycle ready = 0;
    // What is yet to be charged.
    Work work;
  };

  // Charges the cycles in which nothing issued to what the thread of `next` was waiting for.
  [[gnu::always_inline]] void charge_gap(const Issued& next, CountSink sink) {
    const Cycle gap = charge_under_way(next.thread, next.cycle, sink);
    const std::uint32_t previous = previous_of(next.thread);
    if ((in_dma_ >> next.thread & 1) != 0) {
      sink.sites[previous].cycles[dma] += gap;
    } else if (next.uses_fabric || (gap > longest_round && (awaiting_result_ >> next.thread & 1) == 0)) {
      sink.sites[next.site].cycles[next.uses_fabric ? fabric : waiting] += gap;
      waited_ += gap;
    } else {
      sink.sites[previous != no_site ? previous : next.site].cycles[pipeline] += gap;
    }
  }

  // Of the cycles up to `end` in which nothing issued, charges those that instructions take. Returns how many
  // are left.
  [[gnu::always_inline]] Cycle charge_under_way(std::uint32_t next_thread, Cycle end, CountSink sink) {
    const Cycle worked = working_ != 0 ? charge_work(end, sink) : 0;
    const std::uint32_t holder = has_microthreads_ ? 0 : next_thread;
    const Cycle ready = holder < under_way_.size() ? std::min(under_way_[holder].ready, end) : 0;
    if (ready <= uncharged_ + worked) return end - uncharged_ - worked;
    sink.sites[previous_sites_[holder]].cycles[pipeline] += ready - uncharged_ - worked;
    return end - ready;
  }

  Cycle charge_work(Cycle end, CountSink sink);

  Cycle uncharged_ = 0;
  std::uint64_t busy_ = 0;
  std::uint64_t waited_ = 0;
  // A bit for each thread that has issued, whose latest instruction was a DMA or a slow one, and that has
  // Work left.
  std::uint32_t started_ = 0;
  std::uint32_t in_dma_ = 0;
  std::uint32_t awaiting_result_ = 0;
  std::uint32_t working_ = 0;
  std::uint8_t last_thread_ = 0;
  bool has_issued_ = false;
  bool has_microthreads_;
  // Only a PE's main thread and an IPU's six workers have instructions that outlast their turn.
  std::array<UnderWay, 6> under_way_{};
  std::array<std::uint32_t, most_threads> previous_sites_{};
};

}  // namespace tilevm::profile
