#pragma once

// MPI has no way to wait that leaves the processor free, so a thread that waits must poll. It does so without
// a pause at first, and then sleeps for a small share of the time that it has waited so far.

#include <algorithm>
#include <chrono>

namespace tilevm::mpi {

using Clock = std::chrono::steady_clock;

// Zero stands for merely yielding.
inline Clock::duration pause_after(Clock::duration waited) {
  constexpr std::chrono::microseconds eager_polling(300);
  constexpr std::chrono::milliseconds longest_pause(20);
  if (waited < eager_polling) return Clock::duration::zero();
  return std::min<Clock::duration>(waited / 16, longest_pause);
}

}  // namespace tilevm::mpi
