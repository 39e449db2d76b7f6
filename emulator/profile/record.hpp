#pragma once

// A launch's profile in a form that another process can add to its own. The numbers of counters differ from
// one call tree to the next, so a record names each path by its calls.

#include "tilevm/emulator/profile/collector.hpp"

namespace tilevm::profile {

struct PathRecord {
  std::vector<Call> calls;
  std::uint32_t first_site = 0;
  // The path's entry counter, and then its sites.
  std::vector<SiteCounts> counters;
};

struct CodeRecord {
  // A core that has the program.
  std::uint32_t core = 0;
  bool is_tree_full = false;
  std::vector<PathRecord> paths;
};

struct ProfileRecord {
  std::vector<CodeRecord> codes;
  std::vector<CoreCounts> cores;
  std::vector<LinkCounts> links;
  // As in Activity.
  Cycle interval_cycles = 1;
  std::vector<Activity::Counts> activity;
};

// The collector must have followed just one launch, which was of this machine.
ProfileRecord record_of(const Collector& collector, const Machine& machine);

// Adds up the records of a machine's parts. It holds the call trees to which the collector then points.
class RecordMerger {
 public:
  // The record's cores are the machine's from `first_core` on.
  void add(const ProfileRecord& record, std::uint32_t first_core, const Machine& machine,
           Collector& collector);

 private:
  std::map<const Program*, CallTree> trees_;
};

}  // namespace tilevm::profile
