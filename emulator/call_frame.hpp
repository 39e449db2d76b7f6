#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tilevm/isa/frame_info.hpp"

namespace tilevm {

// One function that is under way on a thread, as emulator/unwinder.hpp recovers it.
struct CallFrame {
  // In every frame but the innermost, this is the call that is under way.
  std::uint32_t pc = 0;
  // The general registers as this function will find them. Bit n of `known` says that entry n is right: a
  // callee may have overwritten the others.
  std::array<std::uint32_t, frame_registers> registers{};
  std::uint32_t known = 0;
  // The address at which a callee has saved each register. Without one, the value is still in the register.
  std::array<std::optional<std::uint32_t>, frame_registers> saved_at{};
  bool is_innermost = false;
  // The epilogue has begun to give the frame back, so offsets into the frame no longer hold.
  bool is_returning = false;
};

std::vector<std::uint32_t> addresses_of(std::span<const CallFrame> frames);

}  // namespace tilevm
