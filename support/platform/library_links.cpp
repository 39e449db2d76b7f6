#include "tilevm/support/platform/library_links.hpp"

#include <elf.h>

#include <cstring>

namespace tilevm {
namespace {

template <class Entry>
std::vector<Entry> table_in(ByteView file, std::size_t offset, std::size_t bytes) {
  std::vector<Entry> entries(bytes / sizeof(Entry));
  std::memcpy(entries.data(), file.subspan(offset, bytes).data(), entries.size() * sizeof(Entry));
  return entries;
}

}  // namespace

LibraryLinks links_of_library(ByteView file) {
  const Elf64_Ehdr header = table_in<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr)).front();
  const auto sections = table_in<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  LibraryLinks links;
  for (const Elf64_Shdr& section : sections) {
    const auto name_at = [&](std::size_t offset) {
      return text_of(file).data() + sections[section.sh_link].sh_offset + offset;
    };
    if (section.sh_type == SHT_DYNAMIC)
      for (const Elf64_Dyn& entry : table_in<Elf64_Dyn>(file, section.sh_offset, section.sh_size))
        if (entry.d_tag == DT_NEEDED) links.needed_libraries.emplace_back(name_at(entry.d_un.d_val));
    if (section.sh_type != SHT_DYNSYM) continue;
    for (const Elf64_Sym& symbol : table_in<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      if (symbol.st_shndx == SHN_UNDEF) links.imports.emplace_back(name_at(symbol.st_name));
      if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE)
        links.unique_variables.emplace_back(name_at(symbol.st_name));
    }
  }
  return links;
}

}  // namespace tilevm
