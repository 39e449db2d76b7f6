#pragma once

// What --check keeps for one PE. A wafer has too many PEs for a shadow of their memories. But only the stack
// can be unwritten, and only microthreads can race, so a bit for each byte of stack and a short list of the
// microthreads' accesses are enough.

#include <bitset>
#include <optional>

#include "tilevm/emulator/check/suspicion.hpp"
#include "tilevm/emulator/wse/state/arena.hpp"
#include "tilevm/emulator/wse/state/cursor.hpp"

namespace tilevm::check {
struct Taint;
}

namespace tilevm::wse {

// Pieces of memory of one size, evenly spaced upwards. Pieces that touch are always joined into one.
struct Elements {
  static Elements of(Span bytes) { return {bytes.begin, bytes.end - bytes.begin, bytes.end - bytes.begin}; }
  // `count` elements from `address` on, in either direction. They must lie within memory.
  static Elements walk(int address, int size, int step, std::uint32_t count);

  Span span() const { return {first, first + (count - 1) * step + size}; }
  std::optional<int> first_byte_shared_with(Elements other) const;
  // Takes in the others, if the result is evenly spaced too.
  bool extend_by(Elements next);
  bool operator==(const Elements&) const = default;

  int first = 0;
  int size = 0;
  int step = 0;
  int count = 1;
};

// An access that some thread of the PE does not yet know to have happened.
struct OpenAccess {
  Elements elements;
  // The instruction's address.
  std::uint16_t address = 0;
  std::uint8_t thread = 0;
  bool writes = false;
  // The threads that know of it, and the objects to which one of them has released. pe/ordering.hpp numbers
  // both.
  std::bitset<128> known_to;
};

struct PeChecks {
  // Offsets count from the start of the stack.
  bool is_written(int offset) const {
    return offset / 8 < static_cast<int>(stack_written.size()) &&
           (stack_written[offset / 8] >> offset % 8 & 1) != 0;
  }
  void set_written(Span offsets, bool is_now_written, Arena& arena);

  // A bit for each byte, as far as the stack has been used.
  ArenaVector<std::uint8_t> stack_written;
  // Oldest first.
  ArenaVector<OpenAccess> open_accesses;
  ArenaVector<check::FindingKey> reported;
  // The variables that descriptors have been made from. DSRs and cursors have room only for an index.
  ArenaVector<check::Object> variables;
  // One for each general register, once there has been any.
  check::Taint* taints = nullptr;
};

}  // namespace tilevm::wse
