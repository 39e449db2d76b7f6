#pragma once

// On a large wafer, the engines would mostly wait for the host's memory unless they asked for it early.

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tilevm::wse {

// Asks for so many 64-byte cache lines. The address may be null, so the sums are of integers.
[[gnu::always_inline]] inline void prefetch_lines(const void* address, std::size_t count = 1) {
  for (std::size_t line = 0; line < count; ++line)
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(address) + 64 * line));
}

}  // namespace tilevm::wse
