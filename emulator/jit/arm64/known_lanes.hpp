#pragma once

// Finds the lanes of vectors whose values are known before the code runs. A NEON register holds only half of
// a vector, and most vectors use four lanes or fewer. A half that is known takes no instruction.

#include "tilevm/emulator/jit/ir/functions.hpp"

namespace tilevm::jit::arm64 {

// A bit for each lane.
using LaneSet = std::uint8_t;
inline constexpr LaneSet every_lane = 0xff;

enum Half : std::uint8_t { low, high };
inline constexpr unsigned lanes_in_half = core::vector_lanes / 2;

constexpr LaneSet lanes_of(Half half) { return half == low ? 0x0f : 0xf0; }

struct KnownLanes {
  // A vector whose first lanes are unknown, and whose others are zero.
  static KnownLanes zero_from(unsigned lane) { return {{}, static_cast<LaneSet>(every_lane << lane)}; }

  bool has(LaneSet wanted) const { return (lanes & wanted) == wanted; }
  // The lanes that are known to hold the value.
  LaneSet equal_to(Word value) const;
  bool all_equal(LaneSet wanted, Word value) const { return (equal_to(value) & wanted) == wanted; }
  core::FourWords values_in(Half half) const { return half == low ? values.low : values.high; }

  // Only the known lanes of this mean anything.
  Vector values;
  LaneSet lanes = 0;
};

// What is known of the result of a function that gives a vector.
KnownLanes known_result(Function applied, const std::array<KnownLanes, 3>& sources);

}  // namespace tilevm::jit::arm64
