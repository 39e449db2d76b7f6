#pragma once

#include "tilevm/emulator/ipu/worker_code.hpp"

namespace tilevm::ipu {

// Describes the workers' code for one tier and one way of rounding. The code must outlive the result.
jit::Guest describe_for_jit(const WorkerCode& code, jit::Tier tier, bool is_stochastic, bool is_checked);

}  // namespace tilevm::ipu
