#pragma once

// What a target tells the linker: where sections go, what is kept, and which libraries are linked.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tilevm/assembler/object_file.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

enum class SectionClass : std::uint8_t { code, data, zeros };

// Output sections follow one another in each space, in the script's order.
struct OutputSection {
  std::string name;
  Space space = 0;
  // Glob patterns for the names of input sections, which are placed pattern by pattern.
  std::vector<std::string> inputs;
  // Also takes the input sections of this class that no pattern of the script names.
  std::optional<SectionClass> takes_rest;
  // The section begins no lower than this, and must end by `limit` (by default the end of its space).
  std::uint32_t lowest_address = 0;
  std::optional<std::uint32_t> limit;
  std::uint32_t alignment = 1;
  // Its inputs survive although nothing refers to them.
  bool keep = false;
  // Defined at the section's bounds, unless the program defines them.
  std::string begin_symbol;
  std::string end_symbol;
};

// A target's memory map. Besides what it names, an input section called "NAME@0xADDRESS" goes to that ELF
// address as output section NAME, which is how a disassembly keeps its addresses.
struct LinkScript {
  std::vector<OutputSection> sections;
  // Optional: without such a symbol the program has no entry.
  std::string entry;
  // Whether every global symbol survives. Those of `libraries` then count as local, and may be dropped.
  bool keep_globals = false;
  // Start-up code and libraries, linked after the user's files. An object or archive member among them
  // is taken only if it defines the entry or a symbol that is still undefined.
  std::vector<ObjectFile> libraries;
  // Symbols that tell the emulator of the script's choices. The program's code cannot refer to them.
  std::vector<Symbol> numbers;
  // Optional: may replace the script, given what it has linked. The program is then linked again.
  std::function<std::optional<LinkScript>(const Program& program)> revise;
  // Optional: looks for what is doubtful in the linked program.
  void (*check)(const Program& program, Diagnostics& warnings) = nullptr;
};

}  // namespace tilevm
