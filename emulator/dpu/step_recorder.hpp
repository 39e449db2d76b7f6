#pragma once

#include "tilevm/emulator/dpu/run.hpp"
#include "tilevm/emulator/observer.hpp"

namespace tilevm::dpu {

// A DMA as it was carried out.
struct Transfer {
  Direction direction = Direction::to_wram;
  Word wram_address = 0;
  Word mram_address = 0;
  Word size = 0;
  // When the engine worked on it.
  Cycle begin = 0;
  Cycle end = 0;
};

// Tells a run's observer what each instruction does.
class StepRecorder {
 public:
  explicit StepRecorder(Run& run) : run_(run), observer_(*run.options.observer) {}

  void begin(std::uint32_t tasklet, Cycle cycle, const Operation& op);
  void end();

  void writes_register(std::uint8_t number, Word value);
  void stores(Word address, Word size, std::uint64_t value);
  void loads(Word address, Word size, std::uint64_t value);
  void transfers(const Transfer& transfer);
  void changes_lock(bool sets, Word index);
  void wakes(std::uint32_t tasklet);
  void awaits_result() { step_.awaits_result = true; }

 private:
  Run& run_;
  Observer& observer_;
  Step step_;
  std::vector<Effect> effects_;
};

}  // namespace tilevm::dpu
