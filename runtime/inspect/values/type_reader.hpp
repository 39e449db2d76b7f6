#pragma once

#include "tilevm/runtime/inspect/values/dwarf.hpp"
#include "tilevm/runtime/inspect/values/type.hpp"

namespace tilevm::values {

// Turns DWARF's types into ours. What it cannot understand becomes an opaque type.
class TypeReader {
 public:
  TypeReader(TypeTable& table, const Chip& chip) : table_(table), chip_(chip) {}

  // Without an entry the type is `void`.
  const Type* read(std::optional<Dwarf_Die> entry);
  // As the language writes it.
  std::string name_of(std::optional<Dwarf_Die> entry, int depth = 0) const;

 private:
  const Type* read_nested(std::optional<Dwarf_Die> entry, int depth);
  Type read_scalar(Dwarf_Die entry);
  Type read_enumeration(Dwarf_Die entry, int depth);
  Type read_structure(Dwarf_Die entry, int depth);
  Type read_array(Dwarf_Die entry, int depth);

  TypeTable& table_;
  const Chip& chip_;
  std::map<Dwarf_Off, const Type*> known_;
  // Pointers get their targets last, since a structure may point to itself.
  std::vector<std::pair<Type*, Dwarf_Die>> unfinished_pointers_;
};

}  // namespace tilevm::values
