#pragma once

// What each target's folder supplies to make_machine.

#include "tilevm/emulator/machine_part.hpp"

namespace tilevm::ipu {
std::unique_ptr<MachinePart> make_part(std::shared_ptr<const Image> image, std::uint32_t first,
                                       std::uint32_t cores);
}

namespace tilevm::dpu {
std::unique_ptr<MachinePart> make_part(std::shared_ptr<const Image> image, std::uint32_t first,
                                       std::uint32_t cores);
}

namespace tilevm::wse {
std::unique_ptr<tilevm::Machine> make_machine(std::shared_ptr<const Image> image, std::uint32_t cores);
}
