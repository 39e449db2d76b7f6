#pragma once

// The one place where the library chooses a chip, and learns the figures that Chip does not hold.

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/exchange_timing.hpp"

namespace tilevm::ipu::sdk {

// For an architecture such as "ipu2", or a product such as "Bow-Pod16". Throws invalid_machine_model.
const Chip& chip_for_system(std::string_view system);

inline std::uint32_t workers_of(const Chip&) { return worker_count; }
inline ExchangeTiming exchange_timing_of(const Chip&) { return {}; }

}  // namespace tilevm::ipu::sdk
