#pragma once

// A *suspicion* is something wrong with one access, as plain data. That of a write becomes a finding at once.
// That of a read travels with the value, and becomes one only if the value comes to matter.

#include "tilevm/emulator/check/finding.hpp"
#include "tilevm/emulator/check/trial.hpp"
#include "tilevm/isa/chip.hpp"

namespace tilevm::check {

// A DMA moves whole words of this many bytes.
inline constexpr Word dma_word = 8;

// A variable or a heap block.
struct Object {
  enum class Home : std::uint8_t { global, stack, heap };

  Word address = 0;
  // 0 if there is no object.
  Word size = 0;
  Home home = Home::global;

  bool operator==(const Object&) const = default;
};

struct MemoryAccess {
  Word address = 0;
  Word size = 0;
  Space space = 0;
  bool writes = false;
  bool is_dma = false;

  // Such as "DMA read".
  std::string verb() const;
};

// A core reports each key once in a launch.
using FindingKey = std::uint64_t;

constexpr FindingKey key_of(Kind kind, Word address, Word other_address = 0) {
  return std::uint64_t{static_cast<std::uint8_t>(kind)} << 56 | std::uint64_t{address} << 28 | other_address;
}

struct Suspicion {
  enum class Cause : std::uint8_t { unwritten_register, unwritten_memory, race, overrun, dma_size };

  Kind kind() const;
  FindingKey key() const { return key_of(kind(), place.caller, other.address); }
  bool is_unwritten() const { return kind() == Kind::unwritten; }

  Cause cause = Cause::unwritten_register;
  Place place;
  // A register has its number as the address. A race has the first byte in conflict.
  MemoryAccess access;
  // What an overrun has left.
  Object object;
  // The earlier access of a race.
  struct {
    Word address = 0;
    std::uint8_t thread = 0;
    bool writes = false;
  } other;
};

}  // namespace tilevm::check
