#pragma once

// What the compilers know about a program's memory accesses, and its instructions do not show. The notes lie
// in a section beside the DWARF, so they change neither the code nor its cycles. Only --check reads them.

#include <cstdint>
#include <string_view>

#include "tilevm/isa/chip.hpp"

namespace tilevm {

inline constexpr std::string_view access_notes_section = ".debug_tilevm_accesses";

// One record of the section. Addresses are as in DWARF, with the `elf_base` of their space.
struct AccessNote {
  // A reader skips the kinds that it does not know.
  enum class Kind : std::uint8_t {
    // The access belongs to the `size` bytes at the address `place`. A size of 0 is in the symbol table.
    in_global,
    // The access belongs to the `size` bytes that begin `place` bytes after the address in `frame_register`.
    in_local,
    // The access is one of C11's atomic operations.
    atomic,
    // The access is part of a copy of a whole structure or array, padding included.
    block_copy,
    // The instruction's first source is the size in bytes of a DMA that follows.
    dma_size,
  };

  std::uint32_t instruction = 0;
  Kind kind = Kind::in_global;
  // A DMA has a note for each of its two spaces.
  Space space = 0;
  std::uint16_t frame_register = 0;
  std::uint32_t place = 0;
  std::uint32_t size = 0;
};
static_assert(sizeof(AccessNote) == 16);

}  // namespace tilevm
