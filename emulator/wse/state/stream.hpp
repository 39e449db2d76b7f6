#pragma once

// Vector operations. One on memory alone takes effect as it starts and then occupies the datapath. One that
// reaches the fabric or a FIFO becomes a stream, which moves an element at a time beside the main thread or
// in its place.

#include <string>

#include "tilevm/emulator/wse/state/cursor.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {

// The main thread is 0 and microthread n is n + 1. Operations that name no queue get threads beyond those.
inline constexpr std::uint8_t main_thread = 0;
inline constexpr std::uint8_t thread_count = 1 + 2 * microthread_count;

inline constexpr std::uint32_t endless = UINT32_MAX;

struct VectorOperation {
  bool operator==(const VectorOperation&) const = default;

  VectorFunction function = VectorFunction::mov16;
  // The destination is a pointer, written once at the end.
  bool writes_at_end = false;
  // The first source is the result so far.
  bool accumulates = false;
  // The third input of each element, which only multiply-adds and addc16's carry use.
  Word factor = 0;
  std::uint32_t length = 0;
  Cursor dest, first, second;
};

// What decides whether a stream has a turn. It comes first, to lie in one cache line.
struct StreamState {
  bool operator==(const StreamState&) const = default;

  // When the stream may start or, once finished, signal its task.
  Cycle ready_at = 0;
  // How many elements have moved.
  std::uint64_t done = 0;
  // The pipes of the fabric operands, or null. With two sources on the fabric, `input` is the second's.
  Pipe* input = nullptr;
  Pipe* output = nullptr;
  // How many elements of a plain stream, from the first on, may take the path of vector/routine_element.hpp.
  std::uint32_t routine_elements = 0;
  std::uint8_t thread = main_thread;
  // The stream's priority. A greater rank goes first.
  std::uint8_t rank = 0;
  // The directions in which the stream uses the ramp: ramp_in, ramp_out, both or neither.
  std::uint8_t ramps = 0;
  // What no other stream may use in a cycle in which this one moves: its ramps and, for most, issue_slot.
  std::uint8_t resources = 0;
  bool finished = false;
  // The stream moves an element a cycle, and has only scalars, mem1d operands within memory, and fabric
  // operands without flags.
  bool is_plain = false;
  // An output queue that is only two deep cannot keep up with the ramp.
  bool has_shallow_queue = false;
  std::uint64_t active_cycles = 0;
};

struct alignas(64) Stream : StreamState, VectorOperation {
  explicit Stream(const VectorOperation& operation) : VectorOperation(operation) {}
  bool operator==(const Stream&) const = default;

  // When each of a shallow queue's two places is free again, the earlier first.
  std::array<Cycle, 2> queue_free_at{};
  std::uint8_t elements_per_cycle = 1;
  // The operation is v.dfilt.
  bool drops_data = false;
  // On a colour that carries messages, an operation sends or receives one: a header, then its elements, of
  // which the last is a control wavelet.
  bool sends_message = false, receives_message = false;
  bool sends_header = false, awaits_header = false;
  bool message_has_ended = false;
  Word header = 0;
  // Where v.get leaves its element.
  std::uint8_t result_register = reg::discard;
  Completion completion = Completion::nothing;
  std::uint8_t completion_task = 0;
  OnControl on_control = OnControl::nothing;
  std::uint8_t on_control_task = 0;
  // What wavelet_index_offset puts in the high half of each wavelet.
  std::uint16_t index = 0;
  // The address of the instruction that started the stream.
  std::uint16_t address = 0;
  Cycle started_at = 0;
  // For --check: how many of a plain stream's elements have been entered (pe/ordering.hpp).
  std::uint64_t entered = 0;
  // By operand: the memory that the stream may change, and the memory that it only reads.
  std::array<Span, 3> written, read;
  // The smallest span that holds all of `written` and `read`.
  Span footprint;
};

// The bits of StreamState::ramps and StreamState::resources.
inline constexpr std::uint8_t ramp_in = 1;
inline constexpr std::uint8_t ramp_out = 2;
inline constexpr std::uint8_t issue_slot = 4;

// Microthreads of low, medium and high priority have ranks 2, 4 and 6. The main thread's priority register
// gives it a rank from 3 to 6.
constexpr std::uint8_t microthread_rank(Priority priority) { return 2 * static_cast<std::uint8_t>(priority); }
constexpr std::uint8_t main_rank(unsigned setting) { return microthread_rank(Priority::low) + 1 + setting; }

// Whether one stream may change memory that the other uses.
bool interferes(const Stream& one, const Stream& other);

// For messages, as in "3 of 20 wavelets".
std::string progress_of(const Stream& stream);

}  // namespace tilevm::wse
