#include "tilevm/runtime/inspect/profile/limits.hpp"

#include <algorithm>

#include "tilevm/isa/targets.hpp"

namespace tilevm::profile {
namespace {

// A link that carries a wavelet in this share of a launch's cycles counts as a limit of its own.
constexpr double saturated = 0.75;

double as_cycles(std::uint64_t count) { return static_cast<double>(count); }

// The floors of one core by itself. A thread issues at most once in `round` cycles.
Floors floors_of_core(const CoreCounts& core, double round) {
  const double running = as_cycles(core.running);
  const double dma_engine = as_cycles(core.dma_engine);
  const double spinning = as_cycles(core.spinning);
  const double code = std::max(as_cycles(core.busy) - spinning, round * as_cycles(core.longest_thread));
  // Each try at a lock costs its thread a round, which is longer when there are more threads than fill it.
  const double lock_waits = spinning * std::max<double>(round, core.threads);
  // While a thread spins another holds the lock, and more threads would not shorten that.
  const double lock_held = core.threads > 1 ? spinning * round / (core.threads - 1) : 0;

  Floors floors{.cycles = running};
  floors[Limit::instructions] = dma_engine;
  floors[Limit::transfers] = std::max(code, running - as_cycles(core.dma_waits));
  floors[Limit::locks] = std::max({code, dma_engine, running - lock_waits});
  floors[Limit::link] = running - as_cycles(core.transferring);
  floors[Limit::pipeline] = std::max({as_cycles(core.busy), dma_engine, lock_held});
  return floors;
}

}  // namespace

void Floors::add(const Floors& other, double weight) {
  cycles += weight * other.cycles;
  for (std::size_t limit = 0; limit < limit_count; ++limit) by_limit[limit] += weight * other.by_limit[limit];
}

Floors floors_of_launch(std::uint64_t cycles, std::span<const CoreCounts> cores,
                        std::span<const LinkCounts> links, const Chip& chip) {
  const TargetTraits& traits = traits_of(chip);
  Floors floors{.cycles = as_cycles(cycles)};
  double slowest = 0;
  double sum = 0;
  for (const CoreCounts& core : cores) {
    const Floors own = floors_of_core(core, traits.threads_to_fill_pipeline(chip));
    for (std::size_t limit = 0; limit < limit_count; ++limit)
      floors.by_limit[limit] = std::max(floors.by_limit[limit], std::min(own.by_limit[limit], own.cycles));
    slowest = std::max(slowest, own.cycles);
    sum += own.cycles;
  }
  if (slowest == 0) return {};
  double link = 0;
  for (const LinkCounts& each : links) link = std::max(link, as_cycles(each.wavelets));

  // On a wafer even the slowest core waits, mostly for other cores' work. That wait is taken to shrink in
  // proportion to the work. Elsewhere the slowest core runs throughout, and this factor is 1.
  const double stretch = floors.cycles / slowest;
  for (const Limit limit : {Limit::transfers, Limit::locks, Limit::pipeline})
    floors[limit] = std::max(stretch * floors[limit], link);
  floors[Limit::instructions] = std::max(floors[Limit::instructions], link);
  floors[Limit::balance] = stretch * sum / as_cycles(cores.size());
  floors[Limit::fabric] = std::max(slowest, link);
  if (link < saturated * floors.cycles) floors[Limit::link] = floors.cycles;
  return floors;
}

}  // namespace tilevm::profile
