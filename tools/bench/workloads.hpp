#pragma once

// The programs on which the tools that look inside a run are timed against a plain run.

#include "bench.hpp"
#include "tilevm/runtime/session/monitor.hpp"

namespace tilevm::bench {

struct Workload {
  std::string name;
  // Loads a fresh machine, so that warming up and compiling count, and returns what launches it.
  std::function<std::function<void(Monitor&)>(const MachineRequest&)> load;
};

using Parameters = std::vector<std::pair<const char*, int>>;

Workload workload_of(std::string name, const char* chip, const std::string& file,
                     const Parameters& parameters, const Launch& start = {}, std::uint32_t cores = 1,
                     int launches = 1);
Workload dpu_workload(const std::string& kernel, int tasklets, int rounds, std::uint32_t dpus = 1);
Workload ipu_workload(const std::string& entry, std::uint32_t workers, std::uint32_t tiles = 1);
Workload halo_workload(int depth, int steps, int side = 32);
// A shipped kernel, repeated until setting up its inputs does not count.
Workload kernel_workload(const std::string& kernel, int repeats);

// Reports the time with these options, on one host thread. That includes writing their files.
void against_plain(const std::string& what, const Workload& workload, const RunOptions& options,
                   const std::string& goal);

}  // namespace tilevm::bench
