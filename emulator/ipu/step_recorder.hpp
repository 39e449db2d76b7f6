#pragma once

#include "tilevm/emulator/ipu/tile.hpp"

namespace tilevm::ipu {

// Tells an observer what one instruction does. Make it just before the instruction executes. The instruction
// adds its accesses and register writes to Tile::effects itself.
class StepRecorder {
 public:
  // `slots` is how many of a worker's turns the instruction's group takes.
  StepRecorder(Tile& tile, const Context& context, Step& step, unsigned slots, Observer& observer);

  // Completes the step after the instruction has executed, and shows it to the observer.
  void finish();

 private:
  void record_float_changes(const FloatUnit& before);
  void forget_discarded_loads();

  const Context& context_;
  Step& step_;
  Observer& observer_;
  std::vector<Effect>& effects_;
  // Kept only for an observer that wants descriptions.
  std::optional<FloatUnit> earlier_float_unit_;
};

}  // namespace tilevm::ipu
