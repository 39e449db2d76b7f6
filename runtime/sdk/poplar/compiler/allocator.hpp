#pragma once

// Gives each of a tile's blocks an address: the lowest that is free for all of its life, and in banks that
// its separations allow. Blocks that need region 1 fill it from the top. The temporaries of different compute
// sets always share memory, and variables do once they have `lives`.

#include "tilevm/emulator/byte_ranges.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/runtime/inspect/graph_record.hpp"
#include "tilevm/runtime/sdk/poplar/compiler/tile_plan.hpp"

namespace tilevm::ipu::sdk {

// Sorted runs of addresses, which begin and end at whole words.
using FreeMemory = std::vector<ByteRanges::Run>;

// Returns a block that did not fit, or null.
const Block* allocate(TilePlan& plan, const FreeMemory& memory, const Chip& chip);

// For an allocated plan.
TileMemoryRecord memory_use_of(const TilePlan& plan, const FreeMemory& memory, const Chip& chip);

// Says what did not fit, and lists what takes the most memory.
std::string explain_overflow(const TilePlan& plan, const Block& unplaced, const FreeMemory& memory,
                             const GraphState& graph);

}  // namespace tilevm::ipu::sdk
