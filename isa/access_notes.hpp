#pragma once

// What the compilers know about a program's memory accesses, and its instructions do not show. The notes lie
// in a section beside the DWARF, so they change neither the code nor its cycles. --check and the debugger
// read them.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "tilevm/isa/image.hpp"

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
    // From this instruction to the one `size` addresses later, the code may have assigned to the variable at
    // the address `place` without storing it yet.
    deferred_store,
  };

  std::uint32_t instruction = 0;
  Kind kind = Kind::in_global;
  // A DMA has a note for each of its two spaces.
  Space space = 0;
  std::uint8_t frame_register = 0;
  // On a call of one of the DPU's block functions, the pointer argument that is meant, counted from 1.
  std::uint8_t argument = 0;
  std::uint32_t place = 0;
  std::uint32_t size = 0;
};
static_assert(sizeof(AccessNote) == 16);

// The notes on code that the linker has dropped have addresses outside the program.
inline std::vector<AccessNote> access_notes_of(const Program& program) {
  const auto section = std::ranges::find(program.attachments, access_notes_section, &Attachment::name);
  if (section == program.attachments.end()) return {};
  std::vector<AccessNote> notes(section->contents.size() / sizeof(AccessNote));
  if (!notes.empty()) std::memcpy(notes.data(), section->contents.data(), notes.size() * sizeof(AccessNote));
  return notes;
}

}  // namespace tilevm
