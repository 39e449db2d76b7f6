#pragma once

#include <memory>
#include <span>

#include "tilevm/isa/image.hpp"

struct Dwarf;
struct Elf;

namespace tilevm {

// Debug sections, copied into an ELF file in memory and opened with libdw.
class DwarfFile {
 public:
  // libdw takes the file to be for `machine`.
  explicit DwarfFile(std::span<const Attachment> sections, std::uint16_t machine = elf_machine);

  // Null if the sections hold no DWARF.
  Dwarf* get() const { return dwarf_.get(); }

 private:
  Bytes bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace tilevm
