#pragma once

#include <dpu.h>

#include "tilevm/runtime/sdk/dpu/library/rank.hpp"

namespace tilevm::dpu::sdk {

// The DPU's end of a transfer: the same bytes on each, aligned and within the memory.
struct Window {
  bool to_dpu = true;
  Space space = wram_space;
  // The address and the length are in bytes, of which an instruction has 8.
  std::uint32_t address = 0;
  std::uint32_t length = 0;

  // These throw Failure. The name is for messages, and may be null.
  static Window at(dpu_xfer_t direction, Space space, std::uint64_t address, std::uint64_t length);
  static Window within(dpu_xfer_t direction, dpu_symbol_t symbol, const char* name, std::uint32_t offset,
                       std::size_t length);

  // The emulated DPU to copy to or from. Checkers count the window as written if the transfer is to the DPU.
  // Throws Failure if this DPU's memory is too small.
  Handle& open_on(dpu_t& dpu) const;
  TransferTime timer() const { return {space, to_dpu, length}; }
};

}  // namespace tilevm::dpu::sdk
