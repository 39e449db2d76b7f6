#pragma once

// The one place where the library chooses a chip.

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/runtime/machine/request.hpp"

namespace tilevm::ipu::sdk {

// What --machine in TILEVM_OPTIONS asks for. Throws invalid_option.
const MachineRequest& requested_machine();

// For an architecture such as "ipu2", or a product such as "Bow-Pod16", with those changes. Throws
// invalid_machine_model.
const Chip& chip_for_system(std::string_view system);

}  // namespace tilevm::ipu::sdk
