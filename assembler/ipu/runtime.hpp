#pragma once

#include "tilevm/assembler/object_file.hpp"
#include "tilevm/isa/ipu/stacks.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {

// The scratch space above a worker's base overlaps the far end of the next context's stack, so compiled code
// is told that each stack is this much smaller.
inline constexpr std::uint32_t scratch_bytes = 256;

// The symbols and routines that compiled code expects, from runtime/device/ipu/lib.
std::vector<ObjectFile> runtime_libraries(const Chip& chip, const Stacks& stacks, Diagnostics& warnings);

}  // namespace tilevm::ipu
