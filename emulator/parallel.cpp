#include "tilevm/emulator/parallel.hpp"

#include <algorithm>

#include "tilevm/emulator/counts.hpp"
#include "tilevm/emulator/observer.hpp"
#include "tilevm/emulator/thread_pool.hpp"

namespace tilevm {

void for_each_core(std::uint32_t count, const EngineOptions& options,
                   const std::function<void(std::uint32_t)>& work) {
  const bool is_observed_throughout = options.observer != nullptr && !options.observer->interest.is_selective;
  parallel_for(count, is_observed_throughout ? 1 : options.jobs, work);
}

void merge(LaunchResult& whole, const LaunchResult& core) {
  Statistics& total = whole.statistics;
  total.cycles = std::max(total.cycles, core.statistics.cycles);
  total.instructions += core.statistics.instructions;
  for (const ThreadStatistics& thread : core.statistics.threads) {
    auto sum = std::ranges::lower_bound(total.threads, thread.thread, {}, &ThreadStatistics::thread);
    if (sum == total.threads.end() || sum->thread != thread.thread)
      sum = total.threads.insert(sum, {thread.thread});
    sum->instructions += thread.instructions;
    sum->issuing += thread.issuing;
    sum->dma += thread.dma;
    sum->waiting += thread.waiting;
  }
  if (!whole.fault) {
    whole.fault = core.fault;
    whole.fault_origin = core.fault_origin;
  }
  add_new_warnings(whole.warnings, core.warnings);
  if (!core.counts) return;
  if (!whole.counts) whole.counts = std::make_shared<Counts>();
  whole.counts->add(*core.counts);
}

}  // namespace tilevm
