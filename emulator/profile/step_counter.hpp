#pragma once

#include "tilevm/emulator/profile/call_stack.hpp"
#include "tilevm/emulator/profile/collector.hpp"

namespace tilevm::profile {

// Profiles one core of an IPU or a DPU on the stepper, and passes each step on to the run's own observer.
class StepCounter final : public Observer {
 public:
  using Predicate = bool (*)(const Operation&);

  // `can_spin` is as in Issued. It is null on a target that has no such instruction.
  StepCounter(const EngineOptions& options, std::uint32_t core, const CallTree& tree,
              Predicate can_spin = nullptr);

  // The run's options, with this as their observer.
  const EngineOptions& options() const { return options_; }

  void before(const Step& step) override { next_->before(step); }
  void instruction(const Step& step) override;

 private:
  EngineOptions options_;
  Observer* next_;
  Collector::Lease counters_;
  CodeCounts& code_;
  CoreAccount& account_;
  std::array<CallStack, most_threads> stacks_;
  Predicate can_spin_;
  // Shifting a code offset right by this gives its site.
  int slot_shift_;
};

}  // namespace tilevm::profile
