#pragma once

// Lets a Finding travel to another process.

#include "tilevm/emulator/check/finding.hpp"
#include "tilevm/support/packing.hpp"

namespace tilevm {

template <>
inline constexpr std::size_t packed_members<check::Finding::Note> = 2;
template <>
inline constexpr std::size_t packed_members<check::Finding> = 6;

}  // namespace tilevm
