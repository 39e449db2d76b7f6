#pragma once

// What popc's command line asks for.

#include <span>

#include "tilevm/assembler/options.hpp"
#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm::ipu {

enum class PopcStage : std::uint8_t { codelets, assembly, preprocess, help, version, list_targets };

struct PopcRequest {
  PopcStage stage = PopcStage::codelets;
  std::vector<std::string> inputs;
  std::string output;
  // The options for each generation that is to be built. There are none if only variants or the CPU are
  // named.
  std::vector<BuildOptions> builds;
};

// Throws Error.
PopcRequest read_popc_request(std::span<const char* const> arguments);

}  // namespace tilevm::ipu
