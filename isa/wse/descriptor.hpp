#pragma once

// Data structure descriptors as they lie in a PE's memory, and the options of the operations on them.

#include <array>
#include <cstdint>

namespace tilevm::wse {

enum class DescriptorKind : std::uint8_t { mem1d, mem4d, fabin, fabout, fifo, circbuf };
enum class SimdMode : std::uint8_t { none, simd_32, simd_64, simd_32_or_64 };
enum class Priority : std::uint8_t { unstated, low, medium, high };

// An operation of this length never ends.
inline constexpr std::uint16_t endless_extent = 0x7fff;
// In place of a fabric descriptor's queue or colour.
inline constexpr std::uint16_t unstated = 0xffff;

// The bits of Descriptor::flags.
namespace flag {
inline constexpr std::uint16_t kind_mask = 7;
inline constexpr std::uint16_t wavelet_index_offset = 1 << 3;
inline constexpr std::uint16_t control = 1 << 4;
inline constexpr std::uint16_t advance_switch = 1 << 5;
inline constexpr std::uint16_t control_transform = 1 << 6;
inline constexpr std::uint16_t zero_first_source = 1 << 7;
inline constexpr std::uint16_t zero_second_source = 1 << 8;
inline constexpr int simd_shift = 9;
inline constexpr int priority_shift = 11;
inline constexpr std::uint16_t wait_when_empty = 1 << 13;
inline constexpr std::uint16_t wait_when_full = 1 << 14;
// Two 16-bit elements share a wavelet, unless another fabric operand of the operation carries only one.
inline constexpr std::uint16_t packs_by_default = 1 << 15;
}  // namespace flag

// In memory, mem1d, fabin and fabout end after `flags`, and circbuf after the first outer extent, which is
// where it wraps.
struct Descriptor {
  struct Dimension {
    std::uint16_t extent = 1;
    std::int16_t stride = 0;
  };

  // The layout is the same for every kind, so a fabric descriptor keeps its queue in `address` and its colour
  // in `stride`. Read those through queue() and colour().
  std::uint16_t address = 0;
  std::uint16_t extent = 0;
  std::int16_t stride = 0;
  std::uint16_t flags = 0;
  std::array<Dimension, 3> outer;

  DescriptorKind kind() const { return static_cast<DescriptorKind>(flags & flag::kind_mask); }
  SimdMode simd_mode() const { return static_cast<SimdMode>(flags >> flag::simd_shift & 3); }
  Priority priority() const { return static_cast<Priority>(flags >> flag::priority_shift & 3); }
  std::uint16_t queue() const { return address; }
  std::uint16_t colour() const { return static_cast<std::uint16_t>(stride); }
};

// A FIFO's state in memory. Its `flags` lie where a Descriptor's do, so the kind tells the two apart.
struct FifoRecord {
  std::uint16_t buffer = 0;
  std::uint16_t read_length = 0;
  std::uint16_t buffer_words = 0;
  std::uint16_t flags = static_cast<std::uint16_t>(DescriptorKind::fifo);
  std::uint16_t write_length = 0;
  // The tasks that a push and a pop activate, as the id plus one, or 0 for none.
  std::uint16_t push_task = 0;
  std::uint16_t pop_task = 0;
  // The machine's own state: positions in words, and whether it has been found empty or full.
  std::uint16_t head = 0;
  std::uint16_t fill = 0;
  std::uint16_t events = 0;
};

// What an operation does at an empty or a full FIFO. The program sets these bits in FifoRecord::events. An
// operation that terminates counts as having succeeded.
namespace fifo_action {
inline constexpr std::uint16_t terminate_when_empty = 1 << 8;
inline constexpr std::uint16_t terminate_when_full = 1 << 9;
inline constexpr std::uint16_t fault_when_empty = 1 << 10;
inline constexpr std::uint16_t fault_when_full = 1 << 11;
}  // namespace fifo_action

static_assert(sizeof(Descriptor) == 20 && sizeof(FifoRecord) == 20);

// What an operation does to a task when it ends.
enum class Completion : std::uint8_t { nothing, activate, unblock };
// What an operation does when a control wavelet is next. All but `nothing` end it.
enum class OnControl : std::uint8_t { nothing, terminate, activate, unblock };

// The fields of a vector operation's word of options.
namespace option {
inline constexpr std::uint32_t async = 1;
inline constexpr int completion_shift = 1;
inline constexpr int on_control_shift = 3;
inline constexpr int priority_shift = 5;
inline constexpr std::uint32_t save_address = 1 << 7;
inline constexpr int completion_task_shift = 8;
inline constexpr int on_control_task_shift = 16;
// This field holds the microthread's id plus one, or 0 for none.
inline constexpr int microthread_shift = 24;
// Marks a DSR as an argument for @map.
inline constexpr std::uint32_t single_step = 1 << 28;
}  // namespace option

// `block` and `unblock` take this plus a microthread's id.
inline constexpr std::uint32_t first_microthread_id = 64;

}  // namespace tilevm::wse
