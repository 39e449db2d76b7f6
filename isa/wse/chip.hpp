#pragma once

// The sizes and costs of a wafer. chip.cpp says what each means, and where its value comes from.

#include <array>
#include <cstdint>

#include "tilevm/isa/chip.hpp"

namespace tilevm::wse {

inline constexpr Space data_space = 0;
inline constexpr Space code_space = 1;
// The last code address holds no instruction: jumping to it ends a task.
inline constexpr std::uint16_t end_of_task = 0xffff;
inline constexpr std::uint32_t queue_count = 8;
inline constexpr std::uint32_t microthread_count = 8;
inline constexpr std::uint32_t task_count = 64;
// The task that a PE raises when a colour is torn down or a queue is flushed.
inline constexpr std::uint32_t teardown_task = 29;

// The most wavelets that a link, or a queue with its ramp, can hold, and the most cycles that one can take.
inline constexpr std::uint32_t most_buffered_wavelets = 62;
inline constexpr std::uint32_t longest_latency = 16;

// Cycles of the main thread, which issues one instruction a cycle in order.
struct ScalarCosts {
  std::uint16_t address_arithmetic = 0, float_latency = 0, store_latency = 0, dsr_latency = 0;
  std::uint16_t jump = 0, landing = 0, comparison = 0, task_end = 0, task_start = 0;
  std::uint16_t integer_division = 0, float_division = 0, square_root = 0;
  std::uint16_t timestamp = 0, descriptor_record = 0;
};

// Cycles of memcpy's copies between the host and the wafer.
struct CopyCosts {
  std::uint32_t command_in = 0, command_out = 0;
  double channel_word = 0;
  std::uint32_t word_out = 0, word_out_per_column = 0;
};

struct Chip : tilevm::Chip {
  // 2 for WSE-2, and 3 for WSE-3.
  int generation = 2;
  std::uint32_t fabric_width = 0;
  std::uint32_t fabric_height = 0;
  std::uint32_t memory_size = 0;

  // In wavelets. A depth is 0 where there is no such queue.
  std::array<std::uint8_t, queue_count> input_depths{};
  std::array<std::uint8_t, queue_count> output_depths{};
  // The most that any queue holds with its ramp.
  std::uint8_t deepest_queue = 0;
  std::uint8_t link_depth = 0;
  std::uint8_t hop_cycles = 0;
  std::uint8_t ramp_cycles = 0;
  std::uint8_t shallow_queue_cycles = 0;

  std::uint8_t simd_bytes = 0;
  std::uint8_t multiply_lanes = 0;
  // What those two come to: the elements that each VectorFunction does in a cycle.
  std::array<std::uint8_t, 64> simd_widths{};

  ScalarCosts scalar;
  std::uint16_t stream_setup = 0;
  std::uint16_t microthread_start = 0;
  std::uint16_t microthread_finish = 0;
  std::uint32_t launch_command = 0;
  CopyCosts copy;

  // The cycles from a launch to the start of its function in column x. The command travels east along each
  // row.
  std::uint32_t launch_cycles(std::uint32_t x) const { return launch_command + x * hop_cycles; }
};

inline const Chip& as_wse(const tilevm::Chip& chip) { return static_cast<const Chip&>(chip); }

const MachineModel& machine_model();
const InstructionTable& instruction_table();

}  // namespace tilevm::wse
