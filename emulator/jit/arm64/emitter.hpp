#pragma once

#include "tilevm/emulator/jit/driver/emitter.hpp"

namespace tilevm::jit::arm64 {

// The code needs only ARMv8.0 with NEON, which every AArch64 host has.
std::unique_ptr<Emitter> make_emitter(const Routine& routine, std::span<std::uint8_t> buffer);

}  // namespace tilevm::jit::arm64
