#include "tilevm/emulator/profile/step_counter.hpp"

#include <bit>

#include "tilevm/isa/table.hpp"

namespace tilevm::profile {

StepCounter::StepCounter(const EngineOptions& options, std::uint32_t core, const CallTree& tree,
                         Predicate can_spin)
    : options_(options),
      next_(std::exchange(options_.observer, this)),
      counters_(options.profile->lease()),
      code_(counters_->of(tree)),
      account_(options.profile->open_account(core, tree)),
      can_spin_(can_spin),
      slot_shift_(std::countr_zero(table_of(tree.program().chip->target).slot_bytes())) {
  interest = next_ != nullptr ? next_->interest : Interest{.descriptions = false};
}

void StepCounter::instruction(const Step& step) {
  const Program& program = code_.tree->program();
  const std::size_t site =
      std::min<std::size_t>((step.address - program.code_base) >> slot_shift_, program.code.size());
  const std::uint32_t counter = stacks_[step.thread].step(static_cast<std::uint32_t>(site), code_);
  Issued issued{step.cycle, step.thread, counter, step.latency, step.work};
  issued.can_spin = can_spin_ != nullptr && can_spin_(*step.operation);
  issued.awaits_result = step.awaits_result;
  for (const Effect& effect : step.effects) {
    if (effect.kind != Effect::Kind::transfer) continue;
    issued.uses_dma = true;
    account_.dma_engine_cycles += effect.transfer_cycles;
  }
  account_.add(issued, {code_.sites.data(), counters_->activity});
  if (next_ != nullptr) next_->instruction(step);
}

}  // namespace tilevm::profile
