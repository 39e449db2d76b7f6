#pragma once

// Collects the Effects of the step under way, which Tick::observe then shows to the observer.

#include "tilevm/emulator/observer.hpp"
#include "tilevm/emulator/wse/state/pe.hpp"

namespace tilevm::wse {

struct StepRecorder {
  Observer* observer = nullptr;
  // By core, the effects of starting a task. They are shown with its first instruction.
  std::span<std::vector<Effect>> task_start_effects;
  // The effects of the step under way.
  std::vector<Effect> effects;
};

}  // namespace tilevm::wse
