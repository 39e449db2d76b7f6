#pragma once

// Estimates how long the chip takes to move data, from the constants in isa/ipu/exchange_timing.hpp.
//
// A *message* is what one tile sends once, however many tiles receive it. Each tile sends, and receives, one
// word after another. The words with the longest way to go are sent first and arrive last, so that only what
// a tile cannot hide of the latency counts. Copies within a tile come before or after all that.

#include <poplar/SyncType.hpp>
#include <poplar/Target.hpp>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/moves.hpp"

namespace tilevm::ipu::sdk {

// Includes the sync, if any move is between tiles.
Cycle exchange_cycles(std::span<const Move> moves, const poplar::Target& target);
Cycle sync_cycles(poplar::SyncType type, const poplar::Target& target);
double host_transfer_seconds(std::uint64_t bytes, const poplar::Target& target);

}  // namespace tilevm::ipu::sdk
