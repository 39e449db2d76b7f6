#pragma once

// A function's tree of lexical blocks and inlined calls, with their variables.

#include "tilevm/runtime/inspect/values/location.hpp"
#include "tilevm/runtime/inspect/values/type_reader.hpp"

namespace tilevm::values {

struct Declaration {
  std::string name;
  const Type* type = nullptr;
  Location location;
  std::string file;
  std::uint32_t line = 0;
  bool is_argument = false;
  // The compiler made it up.
  bool is_artificial = false;
};

struct Block {
  std::vector<CodeRange> ranges;
  std::vector<Declaration> variables;
  std::vector<Block> blocks;
  // For a function, inlined or not: the file that defines it.
  std::optional<std::string> function_file;
  // For an inlined function: the line of the call.
  std::uint32_t call_line = 0;

  bool holds(std::uint64_t pc) const;
};

std::vector<CodeRange> ranges_of(Dwarf_Die entry);
Declaration read_declaration(Dwarf_Die entry, TypeReader& types, const Program& program);
Block read_function(Dwarf_Die entry, TypeReader& types, const Program& program);

}  // namespace tilevm::values
