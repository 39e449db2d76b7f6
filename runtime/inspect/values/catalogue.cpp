#include "tilevm/runtime/inspect/values/catalogue.hpp"

#include <algorithm>
#include <utility>

#include "tilevm/isa/debug_annotations.hpp"

namespace tilevm::values {
namespace {

Program outline_of(const Program& program) {
  Program outline{
      .chip = program.chip, .symbols = program.symbols, .debug_address_scale = program.debug_address_scale};
  for (const Section& section : program.sections)
    outline.sections.push_back(
        {section.name, section.space, section.address, section.size, {}, section.executable});
  return outline;
}

std::vector<Dwarf_Die> units_of(Dwarf* dwarf) {
  std::vector<Dwarf_Die> units;
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr;
       dwarf != nullptr && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;)
    if (entry.addr != nullptr) units.push_back(entry);
  return units;
}

Language language_of(const std::vector<Dwarf_Die>& units) {
  const auto is_csl = [](const Dwarf_Die& unit) {
    return string_of(unit, DW_AT_producer) == annotation::csl_producer;
  };
  return std::ranges::any_of(units, is_csl) ? Language::csl : Language::c;
}

// Both compilers base a frame on a register.
std::optional<std::uint64_t> frame_base_of(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&function, DW_AT_frame_base, &attribute), &steps, &count) != 0 ||
      count != 1 || steps->atom < DW_OP_reg0 || steps->atom > DW_OP_reg31)
    return std::nullopt;
  return steps->atom - DW_OP_reg0;
}

const Declaration* find_declaration(const Block& block, const auto& matches) {
  for (const Declaration& variable : block.variables)
    if (matches(variable)) return &variable;
  for (const Block& inner : block.blocks)
    if (const Declaration* found = find_declaration(inner, matches)) return found;
  return nullptr;
}

}  // namespace

Catalogue::Catalogue(const Program& program)
    : outline_(outline_of(program)),
      dwarf_(program.attachments),
      units_(units_of(dwarf_.get())),
      types_(language_of(units_)),
      type_reader_(types_, *program.chip) {
  for (const Dwarf_Die& unit : units_) {
    for (Dwarf_Die& entry : entries_in(unit)) {
      if (tag_of(entry) != DW_TAG_subprogram) continue;
      // Clang describes a function's calls only when it optimises.
      const bool is_optimised = types_.language() == Language::csl ||
                                dwarf_hasattr(&entry, DW_AT_GNU_all_call_sites) != 0 ||
                                dwarf_hasattr(&entry, DW_AT_call_all_calls) != 0;
      if (std::vector<CodeRange> ranges = ranges_of(entry); !ranges.empty())
        functions_.push_back({entry, unit, std::move(ranges), is_optimised});
    }
  }
}

std::uint64_t Catalogue::dwarf_address(std::uint32_t code_address) const {
  const Chip& chip = *outline_.chip;
  return chip.spaces[chip.code_space].elf_base + std::uint64_t{code_address} * outline_.debug_address_scale;
}

void Catalogue::read(Function& function) {
  if (std::exchange(function.is_read, true)) return;
  function.name = string_of(function.entry, DW_AT_name);
  function.body = read_function(function.entry, type_reader_, outline_);
  function.frame_base = frame_base_of(function.entry);
  std::optional<std::uint64_t> prologue_end;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&function.unit, &lines, &count) != 0) count = 0;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    Dwarf_Addr address = 0;
    int number = 0;
    bool ends_sequence = false;
    bool ends_prologue = false;
    dwarf_lineaddr(line, &address);
    dwarf_lineno(line, &number);
    dwarf_lineendsequence(line, &ends_sequence);
    dwarf_lineprologueend(line, &ends_prologue);
    if (ends_sequence || !function.body.holds(address)) continue;
    if (ends_prologue && !prologue_end) prologue_end = address;
    if (number != 0) function.rows.push_back({address, static_cast<std::uint32_t>(number)});
  }
  function.prologue_end = prologue_end.value_or(function.ranges.front().begin);
}

const Function* Catalogue::function_at(std::uint64_t pc) {
  for (Function& function : functions_) {
    if (std::ranges::none_of(function.ranges, [&](const CodeRange& range) { return range.holds(pc); }))
      continue;
    read(function);
    return &function;
  }
  return nullptr;
}

const std::vector<Global>& Catalogue::globals() {
  if (globals_) return *globals_;
  std::vector<Global>& found = globals_.emplace();
  for (const Dwarf_Die& unit : units_) {
    for (Dwarf_Die& entry : entries_in(unit)) {
      if (tag_of(entry) != DW_TAG_variable || dwarf_hasattr(&entry, DW_AT_declaration) != 0) continue;
      Declaration variable = read_declaration(entry, type_reader_, outline_);
      if (!variable.name.empty())
        found.push_back({std::move(variable), offset_of(unit), dwarf_hasattr(&entry, DW_AT_external) != 0});
    }
  }
  return found;
}

const Type* Catalogue::type_at(Address address) {
  const std::uint64_t wanted =
      std::uint64_t{outline_.chip->spaces.at(address.space).elf_base} + address.offset;
  const auto is_there = [&](const Declaration& variable) {
    return variable.location.fixed_address() == wanted;
  };
  for (const Global& global : globals())
    if (is_there(global.declaration)) return global.declaration.type;
  for (Function& function : functions_) {
    read(function);
    if (const Declaration* found = find_declaration(function.body, is_there)) return found->type;
  }
  return nullptr;
}

void Catalogue::find_types_in(Dwarf_Die parent, int depth) {
  for (Dwarf_Die& entry : entries_in(parent)) {
    const int tag = tag_of(entry);
    if (depth < deepest_entry) find_types_in(entry, depth + 1);
    const bool is_named_kind = tag == DW_TAG_typedef || tag == DW_TAG_structure_type ||
                               tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
                               tag == DW_TAG_base_type;
    if (!is_named_kind || dwarf_hasattr(&entry, DW_AT_declaration) != 0) continue;
    named_types_.try_emplace(type_reader_.name_of(entry), entry);
    if (tag != DW_TAG_enumeration_type) continue;
    const Type* type = type_reader_.read(entry);
    const bool is_qualified = types_.language() == Language::csl && type->name != "direction";
    // An enumeration without an integer type stands for a comptime value that has no bits, such as a string.
    if (is_qualified && !entry_of(entry, DW_AT_type)) continue;
    for (const Enumerator& each : type->enumerators)
      enumerators_.try_emplace(is_qualified ? type->name + '.' + each.name : each.name,
                               constant(type, each.value));
  }
}

void Catalogue::find_types() {
  if (std::exchange(has_found_types_, true)) return;
  for (const Dwarf_Die& unit : units_) find_types_in(unit, 0);
}

const Type* Catalogue::type_named(std::string_view name) {
  find_types();
  const auto found = named_types_.find(name);
  return found == named_types_.end() ? nullptr : type_reader_.read(found->second);
}

const std::map<std::string, Value, std::less<>>& Catalogue::enumerators() {
  find_types();
  return enumerators_;
}

}  // namespace tilevm::values
