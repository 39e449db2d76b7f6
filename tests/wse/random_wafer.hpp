#pragma once

// Seeded random wafers that use every part of a PE, with no thought for making sense. They race, stall and
// sometimes fault, and only the stepper knows what they should do.

#include "tilevm/tests/wse/harness.hpp"

namespace tilevm::wse::testing::random_wafer {

// The functions that each PE exports are f0, f1 and so on.
inline constexpr std::uint32_t functions = 4;
// The host may send on one colour and receive the other, at any ramp. Colour 0 also enters from the west.
inline constexpr std::uint32_t from_host = 4;
inline constexpr std::uint32_t to_host = 5;
// The memory that programs compute on.
inline constexpr std::uint32_t area = 0x800;
inline constexpr std::uint32_t area_size = 0x1000;
// A word that programs count down here and there. A PE faults when it reaches 0, in one of several ways.
inline constexpr std::uint32_t countdown = area + area_size;

std::shared_ptr<const Image> generate(std::uint32_t seed);
// A wafer with the same functions and memory, whose PEs all do much the same, step after step.
std::shared_ptr<const Image> generate_lattice(std::uint32_t seed);

}  // namespace tilevm::wse::testing::random_wafer
