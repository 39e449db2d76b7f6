#pragma once

// Where a run's cycles went. Every cycle of every core is charged to one instruction on one call path and to
// one cause, or is idle. Figures are means over a launch's cores, so they add up to the run's cycles.

#include <array>
#include <numeric>

#include "tilevm/emulator/profile/activity.hpp"
#include "tilevm/runtime/inspect/annotated_program.hpp"
#include "tilevm/runtime/inspect/profile/limits.hpp"

namespace tilevm::profile {

inline constexpr std::string_view cause_names[] = {"issuing", "pipeline", "DMA", "lock", "fabric", "waiting"};

struct Cost {
  std::array<double, cause_count> cycles{};
  std::uint64_t executions = 0;

  double total() const { return std::accumulate(cycles.begin(), cycles.end(), 0.0); }
  void operator+=(const Cost& other) {
    for (std::size_t cause = 0; cause < cause_count; ++cause) cycles[cause] += other.cycles[cause];
    executions += other.executions;
  }
};

struct SiteCost {
  const Site* site = nullptr;
  Cost cost;
};

// A call under way. `from` is null at the start of a thread or a task.
struct SiteCall {
  const Site* from = nullptr;
  const Site* to = nullptr;
  bool is_jump = false;
};

// What a function's own instructions cost when these calls had led to it.
struct PathCost {
  // The outermost first. Empty if the callers are lost.
  std::vector<SiteCall> calls;
  // How often the last call was made, on all cores together.
  std::uint64_t entries = 0;
  std::vector<SiteCost> sites;
};

// One core's cycles over all launches. See CoreCounts.
struct CoreCost {
  std::uint64_t busy = 0;
  std::uint64_t running = 0;
  bool was_launched = false;
};

struct Link {
  std::uint64_t wavelets = 0;
  // A bit for each colour.
  std::uint32_t colours = 0;
};

struct Profile {
  // Sums of fractions depend on their order, so the order of these must not depend on the engine or the host
  // threads.
  std::vector<PathCost> paths;
  // Whether some launch had too many call paths, so that its cycles have no callers.
  bool has_lost_callers = false;
  std::vector<CoreCost> cores;
  // "tile", "DPU" or "PE".
  std::string core_noun;
  std::uint32_t width = 1;
  // The fabric's links, by the cores that they lead from and to.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Link> links;
  double dma_engine_cycles = 0;
  Floors floors;
  Activity activity;
};

}  // namespace tilevm::profile
