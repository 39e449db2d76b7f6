#include "tilevm/isa/dwarf_file.hpp"

#include <elfutils/libdw.h>

#include <cstring>

#include "tilevm/isa/elf.hpp"

namespace tilevm {

DwarfFile::DwarfFile(std::span<const Attachment> sections, std::uint16_t machine)
    : elf_(nullptr, elf_end), dwarf_(nullptr, dwarf_end) {
  ElfFile file;
  for (const Attachment& section : sections)
    file.sections.push_back({.name = section.name, .contents = section.contents});
  bytes_ = write_elf(file);
  std::memcpy(&bytes_[offsetof(Elf32_Ehdr, e_machine)], &machine, sizeof machine);
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(reinterpret_cast<char*>(bytes_.data()), bytes_.size()));
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

}  // namespace tilevm
