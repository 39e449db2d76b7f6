#pragma once

// The functions of the DPU's library that copy or fill a block of memory. Each takes its destination, then
// its source or the byte to fill with, and then the size.

#include <optional>
#include <string_view>

#include "tilevm/isa/dpu/chip.hpp"

namespace tilevm::dpu {

struct BlockFunction {
  std::string_view name;
  Space destination;
  // A fill has none.
  std::optional<Space> source;
};

inline constexpr BlockFunction block_functions[] = {
    {"memcpy", wram_space, wram_space},       {"memmove", wram_space, wram_space},
    {"memset", wram_space, std::nullopt},     {"__memcpy_mw", mram_space, wram_space},
    {"__memcpy_wm", wram_space, mram_space},  {"__memcpy_mm", mram_space, mram_space},
    {"__memmove_mm", mram_space, mram_space}, {"__memset_mram", mram_space, std::nullopt}};

}  // namespace tilevm::dpu
