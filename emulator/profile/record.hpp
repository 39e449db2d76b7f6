#pragma once

// A launch's profile in a form that another process can add to its own. The numbers of counters differ from
// one call tree to the next, so a record names each path by its calls.

#include "tilevm/emulator/profile/collector.hpp"
#include "tilevm/support/packing.hpp"

namespace tilevm::profile {

struct PathRecord {
  std::vector<Call> calls;
  std::uint32_t first_site = 0;
  // The path's entry counter, and then its sites.
  std::vector<SiteCounts> counters;
};

// The paths that a program has taken.
struct CodeRecord {
  explicit CodeRecord(const CodeCounts& code);
  CodeRecord() = default;

  // The counts' tree adopts the paths.
  void add_to(CodeCounts& sum) const;

  bool is_tree_full = false;
  std::vector<PathRecord> paths;
};

struct ActivityRecord {
  explicit ActivityRecord(const Activity& activity)
      : interval_cycles(activity.interval_cycles()), threads(activity.threads()) {}
  ActivityRecord() = default;

  void add_to(Activity& sum) const;

  Cycle interval_cycles = 1;
  std::vector<Activity::Counts> threads;
};

struct ProfileRecord {
  // Each with a core that has the program.
  std::vector<std::pair<std::uint32_t, CodeRecord>> codes;
  std::vector<CoreCounts> cores;
  std::vector<LinkCounts> links;
  ActivityRecord activity;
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

namespace tilevm {

template <>
inline constexpr std::size_t packed_members<profile::PathRecord> = 3;
template <>
inline constexpr std::size_t packed_members<profile::CodeRecord> = 2;
template <>
inline constexpr std::size_t packed_members<profile::ActivityRecord> = 2;
template <>
inline constexpr std::size_t packed_members<profile::ProfileRecord> = 4;

}  // namespace tilevm
