#pragma once

// Gathers a profile from the engines. Each host thread counts into a set of counters of its own, and the sets
// are added up when a launch ends.

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "tilevm/emulator/profile/attribution.hpp"
#include "tilevm/emulator/profile/jump_log.hpp"

namespace tilevm::profile {

// What one launch did.
struct LaunchCounts {
  // A program's counts, which are made on first use. The reference stays valid as more are added.
  CodeCounts& of(const CallTree& tree);
  void add(const LaunchCounts& other);

  std::deque<CodeCounts> codes;
};

// One host thread's counters, and the buffers that its cores use in turn.
struct Counters : LaunchCounts {
  Activity activity;
  std::vector<JumpLog> jump_logs;
  // For each entry of each log, the offsets of the call path on which it lands.
  std::vector<std::vector<PathOffsets>> landing_offsets;
};

// What a core that starts afresh with each launch keeps until the launch ends.
struct CoreAccount {
  // Counts an instruction and the wait before it.
  void add(const Issued& issued, CountSink sink) {
    if (attribution.add(issued, sink)) ++spins[issued.thread];
  }

  const CallTree* tree = nullptr;
  CycleAttribution attribution;
  std::uint64_t dma_engine_cycles = 0;
  // By thread, the instructions that were spinning.
  std::array<std::uint64_t, most_threads> spins{};
};

class Collector {
 public:
  struct ReturnToPool {
    Collector* collector;
    void operator()(Counters* counters) const;
  };
  using Lease = std::unique_ptr<Counters, ReturnToPool>;

  // For the host, before each launch. Its first cycle is `first_cycle` to the machine, and `earlier_cycles`
  // within the run.
  void begin(std::uint32_t core_count, Cycle first_cycle, Cycle earlier_cycles);
  // The activity of all launches so far.
  Activity activity() const;

  // The launch's results, for the host to read after it.
  LaunchCounts counts;
  std::vector<CoreCounts> cores;
  std::vector<LinkCounts> links;

  // The rest is for machines.

  Cycle activity_offset() const { return activity_offset_; }
  // Counters that no other host thread has.
  Lease lease();
  // For a machine whose cores start afresh with each launch: a new account, which `end` closes.
  CoreAccount& open_account(std::uint32_t core, const CallTree& tree);
  // Call for each such core, with its own statistics, before `end`.
  void end_core(std::uint32_t core, const Statistics& statistics);
  // Call once all cores have finished. `add_ranges` turns the ranges that a fast engine has counted into
  // sites.
  void end(const Statistics& statistics, const std::function<void(CodeCounts&)>& add_ranges);

 private:
  Cycle activity_offset_ = 0;
  std::vector<CoreAccount> accounts_;
  std::mutex mutex_;
  std::deque<Counters> counters_;
  std::vector<Counters*> spare_counters_;
};

}  // namespace tilevm::profile
