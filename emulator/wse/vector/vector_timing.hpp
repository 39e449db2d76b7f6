#pragma once

// The timing model of vector operations on memory: SIMD widths, strides and bank conflicts.

#include <algorithm>
#include <climits>

#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/isa/wse/vector.hpp"

namespace tilevm::wse {

// Consecutive 16-bit words lie in eight consecutive banks.
inline constexpr int bank_bytes = 2;
// The bytes after which the banks repeat.
inline constexpr int bank_cycle = 8 * bank_bytes;

// How an operand walks through the banks. A scalar is not in memory, and has stride 0.
struct BankAccess {
  bool in_memory = false;
  int address = 0;
  int stride = 0;
  // The elements of a mem4d operand's innermost loop. The SIMD lanes start afresh with each round of it.
  std::uint32_t row_length = UINT32_MAX;
};

// The most elements that a cycle reads or writes, or UINT_MAX if the stride sets no limit. The rule of the
// vendor's manual goes by the stride modulo the eight banks.
constexpr unsigned widest_for(int stride) {
  constexpr unsigned widths[] = {1, 2, UINT_MAX, UINT_MAX, 2, UINT_MAX, UINT_MAX, 2};
  return stride == 0 || stride == 1 ? UINT_MAX : widths[stride & 7];
}

// Whether each element needs the result of the one before.
constexpr bool is_reduction(BankAccess dest, BankAccess first, BankAccess second) {
  const auto is_dest = [&](BankAccess source) {
    return source.in_memory && source.stride == 0 && source.address == dest.address;
  };
  return dest.stride == 0 && (!dest.in_memory || is_dest(first) || is_dest(second));
}

// How many bytes apart two sources lie, going the short way round the banks.
constexpr unsigned bank_distance(const VectorShape& shape, BankAccess first, BankAccess second) {
  // Sources that are not in step drift through all distances, and are given the average.
  if ((first.stride * shape.first - second.stride * shape.second) % bank_cycle != 0) return bank_cycle / 4;
  const unsigned ahead = static_cast<unsigned>(first.address - second.address) % bank_cycle;
  return std::min(ahead, bank_cycle - ahead);
}

// Two reads of this many bytes take turns if they start in the same bank, or share more than one.
constexpr bool banks_conflict(unsigned distance, unsigned bytes) {
  return distance == 0 || distance + bank_bytes < bytes;
}

// How long an operation on memory holds the datapath.
[[gnu::always_inline]] inline std::uint32_t datapath_cycles(const Chip& chip, VectorFunction function,
                                                            std::uint32_t length, BankAccess dest,
                                                            BankAccess first, BankAccess second) {
  if (is_reduction(dest, first, second)) [[unlikely]]
    return length * (is_float_arithmetic(function) ? chip.scalar.float_latency : 1);
  const VectorShape& shape = shape_of(function);
  const unsigned width = std::min(
      std::min<unsigned>(chip.simd_widths[static_cast<std::size_t>(function)], widest_for(dest.stride)),
      std::min(widest_for(first.stride), widest_for(second.stride)));
  // A lone source in memory gets a distance at which nothing conflicts.
  const unsigned distance =
      first.in_memory && second.in_memory ? bank_distance(shape, first, second) : INT_MAX;
  const auto group_cycles = [&](unsigned elements) {
    return banks_conflict(distance, elements * shape.first) ? 2U : 1U;
  };
  // Widths are powers of two.
  const auto row_cycles = [&](std::uint32_t elements) __attribute__((always_inline)) {
    const unsigned rest = elements & (width - 1);
    return (elements >> std::countr_zero(width)) * group_cycles(width) + (rest == 0 ? 0 : group_cycles(rest));
  };
  const std::uint32_t row = std::min(dest.row_length, std::min(first.row_length, second.row_length));
  return row >= length ? row_cycles(length) : length / row * row_cycles(row) + row_cycles(length % row);
}

}  // namespace tilevm::wse
