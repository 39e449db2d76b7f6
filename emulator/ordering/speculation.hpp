#pragma once

// Lets the threads of a core run ahead of each other, and still see memory as if they had taken turns.
//
// Code that runs ahead leaves a stamp (jit/ir/environment.hpp) with each access, and stops before any access
// that a stamp refuses. The engine issues that one as an *event*, once no thread is behind it, and asks
// `admit`. If a later access has already been made to the same granule, the two ran in the wrong order. The
// granule is then marked as ordered, and the engine rolls back to its last checkpoint and runs again. Every
// access to an ordered granule is an event. Marks fade, so that one early race does not slow a long run.
//
// This class keeps memory. The engine keeps its own state, such as registers, at each checkpoint. Times are
// in the engine's units, and count from the last checkpoint.

#include <memory>

#include "tilevm/emulator/ordering/shadow.hpp"
#include "tilevm/emulator/ordering/undo_log.hpp"

namespace tilevm::ordering {

struct SpeculationOptions {
  // The time between checkpoints just after a conflict: a few hundred instructions of each thread. The
  // interval grows to `longest_interval` times this, which must be below 2^30.
  std::uint32_t shortest_interval = 0;
  // Tests clear this to let accesses run out of order (EngineOptions::orders_accesses).
  bool orders_accesses = true;
  // Whatever identifies the program, if anything. A host thread keeps the marks while this stays the same, so
  // that the next core or launch need not find the same races again.
  std::shared_ptr<const void> program;
  // Set on a machine that can store less than a granule. A conflict of such an access first splits its
  // granule.
  bool splits_granules = false;
};

// One launch on one core, which starts at a checkpoint. The buffers belong to the host thread, and are
// reused.
class Speculation {
 public:
  static constexpr std::uint32_t longest_interval = 1024;

  Speculation(std::span<std::uint8_t> memory, const SpeculationOptions& options);
  ~Speculation();

  // A stamp for each granule of the memory.
  jit::Stamp* stamps() { return state_->shadow.stamps(); }

  // Call before an event accesses `size` bytes (not 0) of the memory. After false, call `roll_back`.
  [[nodiscard]] bool admit(Access access, std::uint32_t offset, std::uint32_t size, std::uint32_t now) {
    open(offset, size);
    const Range range{offset, offset + size};
    return !state_->shadow.conflicts(access, range, now) || !mark_conflict(access, range, now);
  }

  // Like `admit`, and quicker for an access that is aligned to its size and probably ordered.
  [[nodiscard]] bool admit_aligned(Access access, std::uint32_t offset, std::uint32_t size,
                                   std::uint32_t now) {
    return (size <= jit::granule_bytes && state_->shadow.is_ordered(offset)) ||
           admit_out_of_line(access, offset, size, now);
  }

  // Like `admit`, and quicker for a long transfer. The offset and the size are multiples of two granules.
  [[nodiscard]] bool admit_transfer(Access access, std::uint32_t offset, std::uint32_t size,
                                    std::uint32_t now) {
    return state_->shadow.is_clear(access, {offset, offset + size}, now) ||
           admit_out_of_line(access, offset, size, now);
  }

  // Lets code that runs ahead reach these bytes, unless they are ordered. It may be called at any time.
  void open(std::uint32_t offset, std::uint32_t size) {
    state_->shadow.open({offset, offset + size}, state_->marks);
  }

  // Like `open`, for one byte's page, and for up to `most_pages` more that a stream would come to next. It
  // suits an engine whose threads stream through memory, and lose much time at each stop.
  void open_ahead(std::uint32_t offset, std::uint32_t most_pages) {
    state_->shadow.open_ahead(offset, most_pages, state_->marks);
  }

  // Whether code that ran ahead has stored to any of these bytes, later than the last checkpoint's own time.
  bool has_stamped_store(std::uint32_t offset, std::uint32_t size) const {
    return state_->shadow.conflicts(Access::load, {offset, offset + size}, 0);
  }

  // For the engine's writes outside the memory, which `roll_back` also undoes.
  UndoLog& undo_log() { return state_->undo_log; }

  // When to take the next checkpoint. It changes only with `checkpoint` and `roll_back`.
  std::uint32_t interval() const { return state_->interval; }

  // Call when every thread has done exactly what begins before `now`, and when the launch ends.
  void checkpoint(std::uint32_t now);
  // Returns memory to the last checkpoint.
  void roll_back();

  const Marks& marks() const { return state_->marks; }

 private:
  struct State {
    Shadow shadow;
    UndoLog undo_log;
    std::weak_ptr<const void> program;
    Marks marks;
    std::uint32_t interval = 0;
    // Marks are dropped when there has been no conflict for their lifetime.
    std::uint64_t quiet_time = 0;
    std::uint64_t mark_lifetime = 0;
  };

  static std::unique_ptr<State>& spare_state();

  bool admit_out_of_line(Access access, std::uint32_t offset, std::uint32_t size, std::uint32_t now);
  // Returns false if accesses are not being ordered.
  bool mark_conflict(Access access, Range range, std::uint32_t now);
  void fade_marks();

  std::unique_ptr<State> state_;
  std::uint32_t shortest_interval_;
  bool orders_accesses_;
  bool splits_granules_;
  // The time of the conflict that `roll_back` is about to undo.
  std::uint32_t conflict_time_ = 0;
  bool has_conflict_ = false;
  // Whether the present interval repeats one that a conflict rolled back.
  bool is_replaying_ = false;
};

}  // namespace tilevm::ordering
