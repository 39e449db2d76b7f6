#pragma once

// What a program's DWARF declares: its functions, globals, types and enumerators. Each is read when it is
// first needed.

#include "tilevm/isa/dwarf_file.hpp"
#include "tilevm/runtime/inspect/values/scopes.hpp"

namespace tilevm::values {

struct SourceRow {
  std::uint64_t address = 0;
  std::uint32_t line = 0;
};

struct Function {
  Dwarf_Die entry{};
  Dwarf_Die unit{};
  std::vector<CodeRange> ranges;
  bool is_optimised = false;

  // The rest is filled in by Catalogue::function_at.
  bool is_read = false;
  std::string name;
  Block body;
  std::optional<std::uint64_t> frame_base;
  std::uint64_t prologue_end = 0;
  // Its part of the line table, in order.
  std::vector<SourceRow> rows;
};

struct Global {
  Declaration declaration;
  Dwarf_Off unit = 0;
  bool is_external = false;
};

class Catalogue {
 public:
  explicit Catalogue(const Program& program);

  const Program& outline() const { return outline_; }
  TypeTable& types() { return types_; }
  std::uint64_t dwarf_address(std::uint32_t code_address) const;

  // Null outside all functions.
  const Function* function_at(std::uint64_t pc);
  const std::vector<Global>& globals();
  // The type of the global or static local at an address, or null.
  const Type* type_at(Address address);
  const Type* type_named(std::string_view name);
  // In CSL an enumerator's name begins with that of its type.
  const std::map<std::string, Value, std::less<>>& enumerators();

 private:
  void read(Function& function);
  void find_types();
  void find_types_in(Dwarf_Die parent, int depth);

  Program outline_;
  DwarfFile dwarf_;
  std::vector<Dwarf_Die> units_;
  TypeTable types_;
  TypeReader type_reader_;
  std::vector<Function> functions_;
  std::optional<std::vector<Global>> globals_;
  bool has_found_types_ = false;
  std::map<std::string, Dwarf_Die, std::less<>> named_types_;
  std::map<std::string, Value, std::less<>> enumerators_;
};

}  // namespace tilevm::values
