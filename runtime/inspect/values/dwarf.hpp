#pragma once

// Small readers of DWARF entries, for this folder's sources only. Each also looks in an entry's abstract
// origin, and gives nothing for what is missing or damaged.

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilevm::values {

// Bounds walks over DWARF, which a damaged image can make circular.
inline constexpr int deepest_entry = 200;

inline std::optional<std::uint64_t> number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

inline std::string string_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

inline std::optional<Dwarf_Die> entry_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &target) == nullptr)
    return std::nullopt;
  return target;
}

inline std::vector<Dwarf_Die> entries_in(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die die;
  for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die))
    children.push_back(die);
  return children;
}

inline int tag_of(Dwarf_Die die) { return dwarf_tag(&die); }
inline Dwarf_Off offset_of(Dwarf_Die die) { return dwarf_dieoffset(&die); }

// The file in which the entry is declared. libdw's own function aborts on some damaged line tables.
inline std::string file_of(Dwarf_Die die) {
  Dwarf_Die declaration = entry_of(die, DW_AT_abstract_origin).value_or(die);
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  const std::uint64_t number = number_of(die, DW_AT_decl_file).value_or(0);
  if (number == 0 || dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
    return "";
  const char* file = dwarf_filesrc(files, number, nullptr, nullptr);
  return file != nullptr ? file : "";
}

}  // namespace tilevm::values
