#include "tilevm/assembler/link/linker.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>
#include <utility>

#include "tilevm/assembler/link/placement.hpp"
#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/disassembler.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace linking {
namespace {

constexpr std::size_t most_errors = 20;

// What debug information gets for an address in a dropped section. In lists of ranges, 0xffffffff already has
// a meaning.
std::uint32_t tombstone_in(const InputSection& section) {
  return section.header.name == ".debug_ranges" || section.header.name == ".debug_loc" ? 0xfffffffe
                                                                                       : 0xffffffff;
}

std::vector<std::string> wanted_names(const LinkScript& script, const BuildOptions& options) {
  std::vector<std::string> names = options.kept_symbols;
  names.insert(names.begin(), {script.entry, options.entry});
  return names;
}

class Linker {
 public:
  Linker(std::span<const ObjectFile> files, const LinkScript& script, const BuildOptions& options)
      : script_(script),
        options_(options),
        table_(table_of(options.chip->target)),
        inputs_(*options.chip, files, script.libraries, wanted_names(script, options)),
        program_{options.chip} {}

  Program link() && {
    mark_live_sections();
    stop_on_errors();
    place_sections(inputs_, script_, program_);
    add_symbols();
    choose_entry();
    reserve_code();
    for (Object& object : inputs_.objects()) fill_in(object);
    stop_on_errors();
    add_debug_information();
    return std::move(program_);
  }

 private:
  void stop_on_errors() {
    errors_.resize(std::min(errors_.size(), most_errors));
    if (!errors_.empty()) throw Error(errors_);
  }

  void mark_live(InputSection* section) {
    if (section != nullptr && section->is_loadable() && !std::exchange(section->live, true))
      unvisited_.push_back(section);
  }

  bool script_defines(const std::string& name) const {
    return std::ranges::any_of(script_.sections, [&](const OutputSection& section) {
      return name == section.begin_symbol || name == section.end_symbol;
    });
  }

  // Whether the object is a library whose global symbols count as local; see LinkScript::keep_globals.
  bool hides_globals(const Object& object) const {
    return script_.keep_globals && std::ranges::count(script_.libraries, object.name, &ObjectFile::name) != 0;
  }

  std::vector<std::string> global_names() {
    std::vector<std::string> names;
    for (const auto& global : inputs_.globals()) names.push_back(global.first);
    return names;
  }

  std::vector<std::string> global_function_names() {
    std::vector<std::string> names;
    for (const auto& [name, symbol] : inputs_.globals())
      if (symbol.section() != nullptr && (symbol.section()->header.flags & SHF_EXECINSTR) != 0)
        names.push_back(name);
    return names;
  }

  // Keeps the sections that an expression refers to, and reports each undefined symbol once.
  void mark_references(const Expression& value, Object& object, const SourceLocation& where) {
    for (const Expression::Term& term : value.terms) {
      if (term.step != Expression::Step::symbol) continue;
      const SymbolRef target = inputs_.resolve(object, object.references[term.value].symbol);
      mark_live(target.section());
      const std::string& name = target.symbol->name;
      if (target.is_defined() || target.symbol->binding == STB_WEAK || name.empty() || script_defines(name))
        continue;
      if (errors_.size() == most_errors || !undefined_.insert(name).second) continue;
      std::vector<std::string> known = global_names();
      for (const ElfSymbol& symbol : object.symbols)
        if (symbol.section != SHN_UNDEF) known.push_back(symbol.name);
      errors_.push_back(
          Diagnostic::error(where, "undefined symbol '{}'", name).help("{}", suggest_spelling(name, known)));
      errors_.back().where.file = installed_path(where.file);
      for (const SymbolRef& local : inputs_.named(name))
        errors_.back().note({local.object->name}, "this file defines it, but not as a global symbol");
    }
  }

  void mark_live_sections() {
    for (const std::string& name : wanted_names(script_, options_))
      for (const SymbolRef& symbol : inputs_.named(name)) mark_live(symbol.section());
    if (script_.keep_globals)
      for (const auto& global : inputs_.globals())
        if (!hides_globals(*global.second.object)) mark_live(global.second.section());
    for (Object& object : inputs_.objects())
      for (InputSection& section : object.sections)
        if (section.is_loadable() && must_keep(section, script_)) mark_live(&section);

    while (!unvisited_.empty()) {
      const InputSection& section = *unvisited_.front();
      unvisited_.pop_front();
      for (const Instruction& instruction : section.instructions)
        for (const PendingOperand& operand : instruction.pending)
          mark_references(operand.value, *section.object, instruction.where);
      for (const DataPatch& patch : section.patches)
        mark_references(patch.value, *section.object, patch.where);
    }
  }

  // Zero for a weak symbol that nothing defines.
  std::int64_t address_of(const SymbolRef& target) const {
    if (const InputSection* section = target.section()) return section->address + target.symbol->value;
    if (target.is_defined()) return static_cast<std::int32_t>(target.symbol->value);
    const Symbol* provided =
        script_defines(target.symbol->name) ? program_.find_symbol(target.symbol->name) : nullptr;
    return provided == nullptr ? 0 : provided->address;
  }

  void add_symbols() {
    for (Object& object : inputs_.objects()) {
      for (std::uint32_t index = 0; index < object.symbols.size(); ++index) {
        const ElfSymbol& own = object.symbols[index];
        const SymbolRef target = inputs_.resolve(object, index);
        const InputSection* section = target.section();
        const bool global = own.binding != STB_LOCAL && !hides_globals(object);
        const bool is_winning_definition = target.symbol == &own && target.is_defined();
        // A plain number has no section, and is kept only if it is global.
        const bool is_kept = section != nullptr ? section->live : global;
        if (!is_winning_definition || !is_kept) continue;
        if (own.type == STT_SECTION || own.name.empty() || own.name.starts_with(".L") ||
            own.name == listing_entry_symbol)
          continue;
        program_.symbols.push_back({own.name, static_cast<std::uint32_t>(address_of(target)), own.size,
                                    section != nullptr ? std::optional(section->output) : std::nullopt,
                                    symbol_kind_of(own), global});
      }
    }
  }

  void choose_entry() {
    // A misspelt entry reaches nothing, so only the linker still has the names from which to suggest one.
    if (!options_.entry.empty() && !script_.keep_globals && inputs_.named(options_.entry).empty())
      refuse_entry(options_.entry, global_function_names());
    const std::vector<SymbolRef> listed = inputs_.named(listing_entry_symbol);
    if (options_.entry.empty() && !listed.empty())
      program_.entry = address_of(listed.front());
    else if (const Symbol* symbol = program_.find_symbol(script_.entry))
      program_.entry = symbol->address;
  }

  // Sizes the program's list of operations to span all its executable sections.
  void reserve_code() {
    std::uint32_t begin = UINT32_MAX;
    std::uint32_t end = 0;
    for (const Section& section : program_.sections) {
      if (!section.executable || section.size == 0) continue;
      begin = std::min(begin, section.address - section.address % table_.slot_bytes());
      end = std::max(end, section.address + section.size);
    }
    if (begin >= end) return;
    program_.code_base = begin;
    program_.code.resize((end - begin) / table_.slot_bytes());
  }

  void fill_in(Object& object) {
    std::vector<std::int64_t> values;
    for (const Relocation& reference : object.references)
      values.push_back(address_of(inputs_.resolve(object, reference.symbol)) + reference.addend);
    for (InputSection& section : object.sections) {
      if (!section.live) continue;
      for (Instruction& instruction : section.instructions) {
        for (const PendingOperand& operand : instruction.pending)
          if (auto problem = fill_operand(table_, instruction, operand.index, operand.value.evaluate(values)))
            errors_.push_back(*problem);
        const Form& form = table_.form_of(instruction.operation);
        if (errors_.empty() && !form.allows(instruction.operation))
          fail({object.name}, "an operand of '{}' is out of range", form.signature());
        program_.code[(section.address + instruction.offset - program_.code_base) / table_.slot_bytes()] =
            instruction.operation;
      }
      for (const DataPatch& patch : section.patches) apply(patch, section, patch.value.evaluate(values));
    }
  }

  void apply(const DataPatch& patch, const InputSection& section, std::optional<std::int64_t> value) {
    if (!value)
      return errors_.push_back(Diagnostic::error(
          patch.where,
          "this value divides by zero, overflows in a division, or scales an unaligned address"));
    const unsigned bits = patch.size * 8;
    const bool fits_unsigned = bits == 64 || *value >> bits == 0;
    const bool fits_as_negative = *value >> (bits - 1) == -1;
    if (!fits_unsigned && !fits_as_negative)
      return errors_.push_back(Diagnostic::error(
          patch.where, "this value comes to {:#x}, which does not fit in {} bits", *value, bits));
    Section& output = program_.sections[section.output];
    std::memcpy(&output.contents[section.address - output.address + patch.place], &*value, patch.size);
  }

  std::uint64_t debug_value_of(Object& object, const InputSection& holder,
                               const Relocation& relocation) const {
    const SymbolRef target = inputs_.resolve(object, relocation.symbol);
    const InputSection* section = target.section();
    if (section != nullptr && !section->live && !section->is_debug()) return tombstone_in(holder);
    const bool loaded = section != nullptr && section->live;
    const std::uint32_t base =
        loaded ? program_.chip->spaces[program_.sections[section->output].space].elf_base : 0;
    return base + address_of(target) + relocation.addend;
  }

  // Joins the objects' debug sections by name, and applies their relocations.
  void add_debug_information() {
    std::map<std::string, Bytes> joined;
    for (Object& object : inputs_.objects()) {
      for (InputSection& section : object.sections) {
        if (!section.is_debug()) continue;
        Bytes& bytes = joined[section.header.name];
        section.address = bytes.size();
        bytes.insert(bytes.end(), section.header.contents.begin(), section.header.contents.end());
      }
      for (const InputSection& section : object.sections) {
        if (!section.is_debug()) continue;
        for (const Relocation& relocation : section.relocations) {
          const std::uint64_t value = debug_value_of(object, section, relocation);
          std::memcpy(joined[section.header.name].data() + section.address + relocation.offset, &value,
                      relocation.size);
        }
      }
    }
    for (auto& [name, bytes] : joined) program_.attachments.push_back({name, std::move(bytes)});
  }

  const LinkScript& script_;
  const BuildOptions& options_;
  const InstructionTable& table_;
  Inputs inputs_;
  Program program_;
  std::deque<InputSection*> unvisited_;
  std::set<std::string> undefined_;
  Diagnostics errors_;
};

}  // namespace
}  // namespace linking

Program link(std::span<const ObjectFile> inputs, const LinkScript& script, const BuildOptions& options,
             Diagnostics& warnings) {
  Program program = linking::Linker(inputs, script, options).link();
  if (const std::optional<LinkScript> revised = script.revise ? script.revise(program) : std::nullopt)
    return link(inputs, *revised, options, warnings);
  program.symbols.insert(program.symbols.end(), script.numbers.begin(), script.numbers.end());
  if (script.check != nullptr) script.check(program, warnings);
  return program;
}

}  // namespace tilevm
