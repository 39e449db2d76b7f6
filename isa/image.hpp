#pragma once

// A linked program as the emulator loads it. docs/formats.md describes the file. Addresses here are the
// guest's.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilevm/isa/chip.hpp"
#include "tilevm/isa/operation.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm {

inline constexpr std::uint32_t format_version = 2;
// ELF's e_machine, from the unassigned range.
inline constexpr std::uint16_t elf_machine = 0x7654;

struct Section {
  std::string name;
  Space space = 0;
  std::uint32_t address = 0;
  std::uint32_t size = 0;
  // Empty when the section is all zeros.
  Bytes contents;
  bool executable = false;
};

enum class SymbolKind : std::uint8_t { label, function, object };

// A symbol that begins with this is an alias, under which a host launches a function.
inline constexpr std::string_view exported_function_prefix = "__export_fn.";

struct Symbol {
  std::string name;
  std::uint32_t address = 0;
  std::uint32_t size = 0;
  // An index into Program::sections; none for a plain number.
  std::optional<std::uint32_t> section;
  SymbolKind kind = SymbolKind::label;
  bool global = false;
};

// A section that is not loaded, such as DWARF.
struct Attachment {
  std::string name;
  Bytes contents;
};

// What one core runs.
struct Program {
  const Chip* chip = nullptr;
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  std::vector<Attachment> attachments;
  // One operation for each instruction slot from `code_base` on. Slots without code hold a default Operation.
  std::vector<Operation> code;
  std::uint32_t code_base = 0;
  std::optional<std::uint32_t> entry;
  // How many of DWARF's code addresses make one of the guest's: 8 in a binary from UPMEM's compiler.
  std::uint32_t debug_address_scale = 1;

  // Prefers a global symbol to a local one of the same name.
  const Symbol* find_symbol(std::string_view name) const;
  // The symbol whose extent holds the address.
  const Symbol* symbol_at(Space space, std::uint32_t address) const;
  // The function of stated size that holds a code address or, without one, the symbol that does.
  const Symbol* function_at(std::uint32_t address) const;
  // False for a plain number.
  bool lies_in(const Symbol& symbol, Space space) const {
    return symbol.section && sections[*symbol.section].space == space;
  }
  std::vector<std::string> symbol_names() const;
  // A symbol's stated size or, without one, the distance to the next symbol or its section's end.
  std::uint32_t extent_of(const Symbol& symbol) const;
  // "name+12", or the bare number when no symbol holds the address.
  std::string describe(Space space, std::uint32_t address) const;
  // Null where there is no instruction.
  const Operation* operation_at(std::uint32_t address) const;
};

// Throws the Error for an entry that a program lacks, with the nearest of the names that it has.
[[noreturn]] void refuse_entry(std::string_view name, const std::vector<std::string>& known);

struct Image {
  const Chip* chip = nullptr;
  // Exactly one, except on a wafer.
  std::vector<Program> programs;
  // A wafer's placement and routes, in the encoding of isa/wse.
  Bytes layout;
};

Bytes write_image(const Image& image);

// Reads one of our images, or a DPU program from UPMEM's compiler. Checks that sections lie within the chip
// and every operand within its form's range. Throws Error, naming `file`.
Image read_image(ByteView bytes, const std::string& file);

bool is_image(ByteView bytes);

}  // namespace tilevm
