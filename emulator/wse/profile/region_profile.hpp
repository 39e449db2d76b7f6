#pragma once

// One run's profile of one region, and how the host's process adds the other regions' to its own.

#include "tilevm/emulator/profile/collector.hpp"
#include "tilevm/support/packing.hpp"

namespace tilevm::wse {

struct RegionProfile {
  void put(Packer& message) const;
  // Adds the next region to the south. `trees` are this process's, by program.
  void add(Unpacker& message, const std::deque<profile::CallTree>& trees);
  // For a profile that covers the whole wafer.
  void move_to(profile::Collector& collector);

  // Both are in the order of the cores.
  std::vector<profile::CoreCounts> cores;
  std::vector<profile::LinkCounts> links;
  // By program. One that has counted nothing has no tree.
  std::vector<profile::CodeCounts> codes;
  profile::Activity activity;
};

}  // namespace tilevm::wse
