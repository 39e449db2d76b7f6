#pragma once

// A *trial* executes an instruction's meaning on a copy of its inputs, and changes nothing in the machine.
// The checker makes one to learn what an instruction is about to access, and more to learn which of its
// results depend on undefined bits. So the checker has no rules of its own for any instruction.

#include <array>
#include <cstring>

#include "tilevm/isa/core/arithmetic.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm::check {

using core::Word;

// A *register mask* has a bit for each of the first 31 registers. Its last bit stands for all the *inner*
// registers, such as accumulators, which no operand names.
inline constexpr unsigned first_inner_register = 32;
inline constexpr unsigned most_registers = 64;
inline constexpr Word inner_registers = 1U << 31;
// On every target, the registers that operands can write lie below this.
inline constexpr unsigned general_registers = 24;

inline constexpr unsigned most_accesses = 3;
inline constexpr unsigned words_per_access = 4;

struct Trial {
  struct Access {
    Word address = 0;
    std::uint8_t size = 0;
    bool stores = false;

    bool operator==(const Access&) const = default;
  };

  // The registers, and then the data of each access.
  using Words = std::array<Word, most_registers + most_accesses * words_per_access>;
  static constexpr unsigned data_of(unsigned access) { return most_registers + access * words_per_access; }

  // A trial whose registers let any instruction make its accesses.
  static Trial harmless() {
    // As one of the DPU's safe pointers, this address lies within its bound.
    constexpr Word pointer = 0x7000'0100;
    Trial trial;
    for (unsigned number = 0; number < most_registers; ++number) trial.words[number] = pointer;
    return trial;
  }

  // A load outside `memory` gives the data that is in `words` already.
  template <class Value>
  Value load(Word address) {
    void* data = &words[data_of(access_count)];
    accesses[access_count++] = {address, sizeof(Value), false};
    if (const std::uint64_t offset = address - origin; offset + sizeof(Value) <= memory.size())
      std::memcpy(data, &memory[offset], sizeof(Value));
    Value value;
    std::memcpy(static_cast<void*>(&value), data, sizeof value);
    return value;
  }

  template <class Value>
  void store(Word address, Value value) {
    std::memcpy(&words[data_of(access_count)], &value, sizeof value);
    accesses[access_count++] = {address, sizeof(Value), true};
  }

  // Notes a value that reaches beyond registers and memory, such as a jump's target or a DMA's size.
  void decide(Word value) { decisions = (decisions + value + 1) * 0x9e37'79b9'7f4a'7c15; }

  ByteView data(unsigned access) const {
    return {reinterpret_cast<const std::uint8_t*>(&words[data_of(access)]), accesses[access].size};
  }

  Words words{};
  std::array<Access, most_accesses> accesses{};
  unsigned access_count = 0;
  // A hash of what was passed to `decide`.
  std::uint64_t decisions = 0;
  // The core's memory, which begins at the address `origin`.
  ByteView memory;
  Word origin = 0;
  // The bits of a register that count as an address.
  Word address_mask = ~0U;
};

}  // namespace tilevm::check
