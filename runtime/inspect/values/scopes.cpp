#include "tilevm/runtime/inspect/values/scopes.hpp"

#include <algorithm>

namespace tilevm::values {
namespace {

bool is_variable(const Dwarf_Die& entry) {
  return tag_of(entry) == DW_TAG_variable || tag_of(entry) == DW_TAG_formal_parameter;
}

// UPMEM's linker gives a variable that it drops the address 0, at which another may really be.
bool was_dropped(const Declaration& variable, const Program& program) {
  return variable.location.fixed_address() == std::uint64_t{0} &&
         std::ranges::none_of(program.symbols, [&](const Symbol& symbol) {
           return symbol.address == 0 && program.lies_in(symbol, 0) &&
                  symbol.name.find(variable.name) != std::string::npos;
         });
}

// An inlined copy of a function lists only the variables that still have a location. The others are in the
// function's *abstract* entry, to which the copy's entries refer.
class FunctionReader {
 public:
  FunctionReader(TypeReader& types, const Program& program) : types_(types), program_(program) {}

  Block read(Dwarf_Die entry, int depth) {
    Block block{ranges_of(entry)};
    std::optional<Dwarf_Die> abstract;
    if (tag_of(entry) != DW_TAG_lexical_block) {
      block.function_file = file_of(entry);
      block.call_line = static_cast<std::uint32_t>(number_of(entry, DW_AT_call_line).value_or(0));
      abstract = entry_of(entry, DW_AT_abstract_origin);
      if (abstract && !parents_.contains(offset_of(*abstract))) note_parents(*abstract, *abstract, 0);
    }
    std::map<Dwarf_Off, Dwarf_Die> copies;
    std::vector<Dwarf_Die> own;
    for (const Dwarf_Die& child : entries_in(entry)) {
      const int tag = tag_of(child);
      if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && depth < deepest_entry)
        block.blocks.push_back(read(child, depth + 1));
      if (!is_variable(child)) continue;
      const std::optional<Dwarf_Die> origin = entry_of(child, DW_AT_abstract_origin);
      const auto parent = origin ? parents_.find(offset_of(*origin)) : parents_.end();
      if (parent != parents_.end() && !abstract) abstract = parent->second;
      if (parent != parents_.end() && offset_of(parent->second) == offset_of(*abstract))
        copies.emplace(offset_of(*origin), child);
      else
        own.push_back(child);
    }
    for (const Dwarf_Die& origin : abstract ? entries_in(*abstract) : std::vector<Dwarf_Die>()) {
      const auto found = copies.find(offset_of(origin));
      if (is_variable(origin)) add(block, found != copies.end() ? found->second : origin);
    }
    for (const Dwarf_Die& variable : own) add(block, variable);
    // LLVM lists locals in the order in which they get a location.
    std::ranges::stable_sort(block.variables, {},
                             [](const Declaration& each) { return each.is_argument ? 0 : each.line; });
    return block;
  }

 private:
  void add(Block& block, Dwarf_Die variable) {
    Declaration declaration = read_declaration(variable, types_, program_);
    if (!declaration.name.empty()) block.variables.push_back(std::move(declaration));
  }

  void note_parents(Dwarf_Die entry, Dwarf_Die parent, int depth) {
    parents_.emplace(offset_of(entry), parent);
    if (depth == deepest_entry) return;
    for (const Dwarf_Die& child : entries_in(entry)) note_parents(child, entry, depth + 1);
  }

  TypeReader& types_;
  const Program& program_;
  // For the entries within abstract functions.
  std::map<Dwarf_Off, Dwarf_Die> parents_;
};

}  // namespace

bool Block::holds(std::uint64_t pc) const {
  return std::ranges::any_of(ranges, [&](const CodeRange& range) { return range.holds(pc); });
}

std::vector<CodeRange> ranges_of(Dwarf_Die entry) {
  std::vector<CodeRange> ranges;
  Dwarf_Addr base = 0;
  CodeRange range;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &range.begin, &range.end)) > 0;)
    ranges.push_back(range);
  return ranges;
}

Declaration read_declaration(Dwarf_Die entry, TypeReader& types, const Program& program) {
  Declaration variable{.name = string_of(entry, DW_AT_name),
                       .type = types.read(entry_of(entry, DW_AT_type)),
                       .location = Location(entry),
                       .file = file_of(entry),
                       .line = static_cast<std::uint32_t>(number_of(entry, DW_AT_decl_line).value_or(0)),
                       .is_argument = tag_of(entry) == DW_TAG_formal_parameter,
                       .is_artificial = dwarf_hasattr_integrate(&entry, DW_AT_artificial) != 0};
  if (was_dropped(variable, program)) variable.location = {};
  return variable;
}

Block read_function(Dwarf_Die entry, TypeReader& types, const Program& program) {
  return FunctionReader(types, program).read(entry, 0);
}

}  // namespace tilevm::values
