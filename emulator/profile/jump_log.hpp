#pragma once

// Where a thread has been, kept from the time it runs ahead until the engine knows that it will not roll
// back.
//
// The JIT logs the jumps that it takes, and a profiler adds what the engine does itself. Between two
// entries lies a *line* of code, from the `to` of the one to the `from` of the other. Its instructions have
// fixed costs, so the thread did nothing in whatever is left of the time between the two.

#include <algorithm>
#include <vector>

#include "tilevm/emulator/jit/ir/environment.hpp"

namespace tilevm::profile {

// For an entry that stands for a loop's iterations, or *laps* (jit::TakenJump): how many more begin before
// `until`, after the one that began at `start`.
inline std::uint32_t laps_between(const jit::TakenJump& laps, std::uint32_t start, std::uint32_t until) {
  return (std::min(jit::time_of(laps.clock), until - 1) - start) / laps.lap_time();
}

// How many entries after this one repeat it before `until`, as those of a loop of several blocks do.
inline std::uint32_t repeats_of(const jit::TakenJump* jump, std::uint32_t until) {
  std::uint32_t repeats = 0;
  for (const jit::TakenJump* next = jump + 1; next->from == jump->from && next->to == jump->to &&
                                              jit::time_of(next->clock) < until && !next->stands_for_laps();
       ++next)
    ++repeats;
  return repeats;
}

// Whether no instruction ran between this entry and the one before it. The entry then only announces a loop,
// and the instruction at its `from` has not jumped.
inline bool ends_empty_line(const jit::TakenJump* jump) { return jump[-1].to == jump->from + 1; }

class JumpLog {
 public:
  // The clock of the last entry while it leads nowhere.
  static constexpr jit::Cost closed = UINT32_MAX;

  std::size_t size() const { return size_; }
  const jit::TakenJump* data() const { return entries_.data(); }
  const jit::TakenJump& back() const { return entries_[size_ - 1]; }

  // Leaves one entry, which is closed.
  void reset(std::uint32_t from) {
    size_ = 0;
    close(from);
  }

  void jump(std::uint32_t from, std::uint32_t to, jit::Cost clock) {
    make_room(1);
    jit::TakenJump& entry = entries_[size_++];
    entry.from = from;
    entry.to = to;
    entry.clock = clock;
  }

  // The thread stops after this instruction, for now.
  void close(std::uint32_t from) { jump(from, 0, closed); }
  // The thread stops where the last entry led, without having done anything there. Entries that led to the
  // same place at the same time are dropped. A loop's last lap never ran, and is taken back.
  void close_at_landing() {
    while (size_ > 1 && jit::time_of(back().clock) == jit::time_of(entries_[size_ - 2].clock) &&
           back().to == entries_[size_ - 2].to)
      --size_;
    jit::TakenJump& last = entries_[size_ - 1];
    if (!last.stands_for_laps()) {
      last.clock = closed;
      return;
    }
    last.clock -= last.lap_time();
    close(last.from);
  }
  // The thread of a closed log goes on at `to`.
  void reopen(std::uint32_t to, jit::Cost clock) {
    entries_[size_ - 1].to = to;
    entries_[size_ - 1].clock = clock;
  }

  // Call these two round a run of the JIT, which then writes straight into the log.
  void lend(jit::Environment& environment) {
    make_room(least_room_for_run);
    environment.log = entries_.data() + size_;
    environment.log_end = entries_.data() + entries_.size();
  }
  void take_back(const jit::Environment& environment) { size_ = environment.log - entries_.data(); }

 private:
  static constexpr std::size_t least_room_for_run = 256;

  void make_room(std::size_t count) {
    if (entries_.size() - size_ < count) [[unlikely]]
      entries_.resize(2 * entries_.size() + count);
  }

  std::vector<jit::TakenJump> entries_;
  std::size_t size_ = 0;
};

}  // namespace tilevm::profile
