// The stepper, which defines a program's answer: one cycle at a time, as the tile's scheduler does it.

#include "tilevm/emulator/ipu/engines.hpp"
#include "tilevm/emulator/ipu/issue.hpp"

namespace tilevm::ipu {

void run_stepper(Tile& tile, const EngineOptions& options) {
  ProgressReporter progress(tile, options);
  std::uint32_t turn = 0;
  for (Cycle cycle = 0; cycle < options.max_cycles && std::ranges::any_of(tile.contexts, &Context::running);
       ++cycle, turn = turn + 1 == tile.chip.workers ? 0 : turn + 1) {
    // The supervisor gets each turn that its worker does not hold.
    Context& worker = tile.contexts[turn];
    Context& context = worker.idle_from > cycle ? worker : tile.supervisor();
    if (!context.running() || context.ready_at > cycle) continue;
    if (context.is_supervisor() && tile.code.at(context.pc).is_sync && tile.any_worker_active(cycle))
      continue;
    issue(tile, context, cycle, options.observer);
    progress.reached(cycle);
    if (context.fault) return;
  }
}

}  // namespace tilevm::ipu
