#pragma once

// Decides when the fast engine memoises ticks. Following a transition costs a small part of an ordinary tick,
// but recording one costs many, and so does packing a PE. The budget keeps an account of the host's work:
// what memoising saves is paid in, and so is a fortieth of what the ordinary ticks cost. Memoising stops when
// the account is empty, so a program whose ticks never repeat loses little.

#include "tilevm/emulator/wse/memo/band.hpp"

namespace tilevm::wse {

// All processes of a spread wafer give their budgets the same figures, and so get the same answers.
class MemoBudget {
 public:
  // `period` is WaferOptions::memo_period.
  MemoBudget(const Fabric& fabric, std::uint32_t period);

  // The ordinary ticks that must run before memoising begins. The scheduler counts this down.
  std::uint64_t& ticks_to_wait() { return ticks_to_wait_; }
  // A test has asked for memoising, whether or not it pays.
  bool is_forced() const { return period_ != 0; }
  // A memo that has outgrown this many bytes at the end of a window starts afresh.
  std::size_t largest_memo() const;

  void begin();
  // Enters a window of so many cycles, and returns whether to go on.
  bool charge(const MemoWork& work, Cycle cycles, bool has_threads);
  void end();

 private:
  std::int64_t pes_;
  // What a window costs for each of its cycles, however few ticks that has.
  std::int64_t cycle_cost_;
  std::uint32_t period_;
  // What the account must hold for memoising to begin.
  std::int64_t stake_;
  std::int64_t balance_;
  std::uint64_t ticks_to_wait_ = 0;
  std::uint32_t windows_ = 0;
  // How long no main thread has taken part in a tick.
  Cycle steady_cycles_ = 0;
  // Memoising has stopped so that the batcher can take over.
  bool yields_to_batcher_ = false;
};

}  // namespace tilevm::wse
