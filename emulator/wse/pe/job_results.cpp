#include "tilevm/emulator/wse/pe/job_results.hpp"

namespace tilevm::wse {

void Counters::add(const Counters& other) {
  active_until = std::max(active_until, other.active_until);
  hops += other.hops;
  batched_cycles += other.batched_cycles;
  memoised_ticks += other.memoised_ticks;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread].instructions += other.threads[thread].instructions;
    threads[thread].issuing += other.threads[thread].issuing;
    threads[thread].waiting += other.threads[thread].waiting;
  }
}

}  // namespace tilevm::wse
