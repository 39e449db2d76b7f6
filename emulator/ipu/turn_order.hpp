#pragma once

// Finds the context of a tile that issues next, without going through the cycles in between.

#include "tilevm/emulator/ipu/tile.hpp"

namespace tilevm::ipu {

class TurnOrder {
 public:
  struct Turn {
    std::uint32_t context = supervisor_id;
    // `never` when no context is running.
    Cycle cycle = never;
  };

  explicit TurnOrder(const Tile& tile) : tile_(tile) { workers_started_or_ended(); }

  // No two contexts have the same cycle. A worker that ends may give the supervisor an earlier turn than the
  // one known so far, but never one before that worker's own.
  Turn first() const { return first_worker_.cycle < supervisor_.cycle ? first_worker_ : supervisor_; }

  void workers_advanced() {
    first_worker_ = {};
    for (std::uint32_t id = 0; id < most_workers; ++id) {
      const Context& worker = tile_.contexts[id];
      const Cycle cycle = worker.running() ? worker.ready_at : never;
      if (cycle < first_worker_.cycle) first_worker_ = {id, cycle};
    }
  }

  // A quicker `workers_advanced` for when the first worker has issued one group: the next worker's turn
  // mostly follows at once.
  void first_worker_issued() {
    const Turn next{first_worker_.context + 1 == tile_.chip.workers ? 0 : first_worker_.context + 1,
                    first_worker_.cycle + 1};
    const Context& worker = tile_.contexts[next.context];
    if (worker.ready_at == next.cycle && worker.running())
      first_worker_ = next;
    else
      workers_advanced();
  }

  void supervisor_advanced() { supervisor_.cycle = next_supervisor_turn(); }

  void workers_started_or_ended() {
    all_idle_from_ = std::ranges::max_element(tile_.workers(), {}, &Context::idle_from)->idle_from;
    workers_advanced();
    supervisor_advanced();
  }

 private:
  // The supervisor gets each turn that its worker does not hold.
  Cycle next_supervisor_turn() const {
    const Context& supervisor = tile_.contexts[supervisor_id];
    if (!supervisor.running()) return never;
    if (supervisor.ready_at >= all_idle_from_) return supervisor.ready_at;
    if (tile_.code.at(supervisor.pc).is_sync) return all_idle_from_;
    Cycle first = never;
    for (const Context& worker : tile_.workers())
      if (!worker.running())
        first = std::min(first, worker.first_turn_from(std::max(supervisor.ready_at, worker.idle_from)));
    return first;
  }

  const Tile& tile_;
  Turn first_worker_;
  Turn supervisor_;
  Cycle all_idle_from_ = 0;
};

}  // namespace tilevm::ipu
