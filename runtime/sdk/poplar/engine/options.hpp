#pragma once

// The options of an Engine. Most only steer Graphcore's compiler and driver, and change nothing here.

#include <poplar/Target.hpp>

namespace tilevm::ipu::sdk {

struct EngineSettings {
  // What $FP_ICTL holds at load.
  std::uint32_t float_modes = 0;
  // Mixed into the seed of each worker's random generator.
  std::uint32_t seed = 0;
  // Whether a graph that does not fit fails only when it is loaded.
  bool allows_overflow = false;
};

// POPLAR_ENGINE_OPTIONS overrides the flags. Throws invalid_option, and warns of files that will not be
// written.
EngineSettings settings_from(poplar::OptionFlags flags, const poplar::Target& target);

}  // namespace tilevm::ipu::sdk
