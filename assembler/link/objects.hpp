#pragma once

// The linker's inputs: parsed objects, and the definition that each global name resolves to.

#include <deque>
#include <map>
#include <span>

#include "tilevm/assembler/link_script.hpp"
#include "tilevm/assembler/object_records.hpp"
#include "tilevm/isa/elf.hpp"
#include "tilevm/isa/ipu/vertex.hpp"

namespace tilevm::linking {

struct Relocation {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t symbol = 0;
  std::int32_t addend = 0;
};

struct Object;

struct InputSection {
  Object* object = nullptr;
  ElfSection header;
  std::vector<Relocation> relocations;
  std::vector<Instruction> instructions;
  // In the file a patch's `place` is a reference. Here it has become an offset in this section.
  std::vector<DataPatch> patches;

  // Whether the program keeps it.
  bool live = false;
  // Set when the section is placed: its output section, as an index into Program::sections.
  std::uint32_t output = 0;
  // Debug information is not loaded, so its addresses count from the start of the joined section of that
  // name.
  std::uint32_t address = 0;

  // Whether it describes the program, and so goes into the image but not into a core's memory.
  bool is_debug() const {
    return header.name.starts_with(".debug") || header.name == ".stack_sizes" ||
           header.name == ipu::vertices_section;
  }
  // Whether it could be part of a program's memory.
  bool is_loadable() const;
};

struct Object {
  std::string name;
  std::vector<InputSection> sections;
  std::vector<ElfSymbol> symbols;
  // The words of the references section, by number; see object_records.hpp.
  std::vector<Relocation> references;
};

// A symbol, with the object that holds it.
struct SymbolRef {
  Object* object = nullptr;
  const ElfSymbol* symbol = nullptr;

  bool is_defined() const { return symbol->section != SHN_UNDEF; }
  // Null for a plain number or an undefined symbol.
  InputSection* section() const {
    return is_defined() && symbol->section != SHN_ABS ? &object->sections[symbol->section] : nullptr;
  }
};

class Inputs {
 public:
  // Takes every plain object of `files`, and the members of archives and `libraries` that define a name which
  // is wanted or undefined. The files must outlive this. Throws Error.
  Inputs(const Chip& chip, std::span<const ObjectFile> files, std::span<const ObjectFile> libraries,
         std::vector<std::string> wanted);

  std::deque<Object>& objects() { return objects_; }
  const std::map<std::string, SymbolRef, std::less<>>& globals() const { return globals_; }

  // The definition that wins, or the object's own undefined symbol.
  SymbolRef resolve(Object& object, std::uint32_t symbol) const;
  // A global symbol or, without one, every local symbol of that name.
  std::vector<SymbolRef> named(std::string_view name);

 private:
  void take(const std::string& name, ByteView contents, bool is_from_library,
            std::vector<std::string>& wanted);

  const Chip& chip_;
  std::deque<Object> objects_;
  std::map<std::string, SymbolRef, std::less<>> globals_;
};

}  // namespace tilevm::linking
