#pragma once

// What a machine tells an observer about an instruction, beyond the fact that it ran.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/isa/chip.hpp"

namespace tilevm {

// One thing that an instruction read from memory or changed. Each kind fills in the fields that its
// constructor takes, and leaves the others zero.
struct Effect {
  enum class Kind : std::uint8_t {
    register_write,
    memory_read,
    memory_write,
    // A change that only `text` describes: "wakes tasklet 3".
    other,
    // The core's DMA engine works on this instruction's transfer.
    transfer,
    // A wavelet leaves or enters the processor.
    send,
    receive,
  };

  // A block is a DMA: a read and then a write of equal size. An element is reached through a descriptor.
  enum class Access : std::uint8_t { scalar, block, element };

  static Effect wrote_register(std::string_view name, std::uint64_t value, std::uint32_t size = 4) {
    Effect effect{.kind = Kind::register_write, .size = size, .value = value};
    name.copy(effect.register_name_chars.data(), effect.register_name_chars.size() - 1);
    return effect;
  }

  // For these two, `kind` is `memory_read` or `memory_write`. The caller adds an element's size and value.
  static Effect block_access(Kind kind, Space space, std::uint32_t address, std::uint32_t size) {
    return {.kind = kind, .access = Access::block, .space = space, .address = address, .size = size};
  }
  static Effect element_access(Kind kind, std::uint32_t address) {
    return {.kind = kind, .access = Access::element, .address = address};
  }

  static Effect transferred(Cycle begin, Cycle end) {
    return {.kind = Kind::transfer,
            .transfer_cycles = static_cast<std::uint32_t>(end - begin),
            .transfer_begin = begin};
  }
  static Effect sent(std::uint32_t colour, std::uint32_t payload) {
    return {.kind = Kind::send, .value = payload, .colour = colour};
  }
  // The caller adds `sender` and `sent_at`.
  static Effect received(std::uint32_t colour, std::uint32_t payload) {
    return {.kind = Kind::receive, .value = payload, .colour = colour};
  }

  static Effect other(std::string text) { return {.kind = Kind::other, .text = std::move(text)}; }

  std::string_view register_name() const { return register_name_chars.data(); }
  Cycle transfer_end() const { return transfer_begin + transfer_cycles; }

  Kind kind = Kind::other;

  // The memory concerned, and how it was reached.
  Access access = Access::scalar;
  Space space = 0;
  std::uint32_t address = 0;
  // How many bytes of memory, or of a register, are concerned.
  std::uint32_t size = 0;
  // The data that moved, if it has at most 8 bytes.
  std::uint64_t value = 0;

  // A wavelet's colour, the core that sent it (UINT32_MAX for the host), and the cycle in which it did.
  std::uint32_t colour = 0;
  std::uint32_t sender = 0;
  Cycle sent_at = 0;

  // A traced run names a register for nearly every instruction, so the name is kept in place.
  std::array<char, 12> register_name_chars{};

  // For how long, and from when, the DMA engine works on a transfer.
  std::uint32_t transfer_cycles = 0;
  Cycle transfer_begin = 0;

  // Words for the user.
  std::string text;
};

// Adds a scalar access to space 0. It is built in place, since moving one costs more than the access itself.
inline void add_access(std::vector<Effect>& effects, Effect::Kind kind, std::uint32_t address,
                       std::uint32_t size, std::uint64_t value) {
  Effect& effect = effects.emplace_back();
  effect.kind = kind;
  effect.address = address;
  effect.size = size;
  effect.value = value;
}

}  // namespace tilevm
