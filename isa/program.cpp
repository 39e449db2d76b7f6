// The queries on a Program's symbols and code.

#include <fmt/format.h>

#include <algorithm>

#include "tilevm/isa/image.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/partial_name.hpp"

namespace tilevm {

const Symbol* Program::find_symbol(std::string_view name) const {
  const Symbol* found = nullptr;
  for (const Symbol& symbol : symbols) {
    if (symbol.name != name) continue;
    if (symbol.global) return &symbol;
    if (found == nullptr) found = &symbol;
  }
  return found;
}

const Symbol* Program::symbol_at(Space space, std::uint32_t address) const {
  // A stated size beats a bare label, then the nearest start wins, then a global name.
  const auto rank = [](const Symbol& symbol) {
    return std::tuple(symbol.size != 0, symbol.address, symbol.global);
  };
  const Symbol* best = nullptr;
  for (const Symbol& symbol : symbols) {
    if (!symbol.section || symbol.address > address) continue;
    const Section& section = sections[*symbol.section];
    if (section.space != space || address - section.address >= section.size) continue;
    if (symbol.size != 0 && address - symbol.address >= symbol.size) continue;
    if (best == nullptr || rank(symbol) > rank(*best)) best = &symbol;
  }
  return best != nullptr && address - best->address < extent_of(*best) ? best : nullptr;
}

const Symbol* Program::function_at(std::uint32_t address) const {
  for (const Symbol& symbol : symbols)
    if (symbol.kind == SymbolKind::function && address - symbol.address < symbol.size) return &symbol;
  return symbol_at(chip->code_space, address);
}

std::vector<std::string> Program::symbol_names() const {
  std::vector<std::string> names;
  for (const Symbol& symbol : symbols) names.push_back(symbol.name);
  return names;
}

std::uint32_t Program::extent_of(const Symbol& symbol) const {
  if (symbol.size != 0 || !symbol.section) return symbol.size;
  const Section& section = sections[*symbol.section];
  std::uint32_t end = std::max(section.address + section.size, symbol.address);
  for (const Symbol& other : symbols)
    if (other.section == symbol.section && other.address > symbol.address) end = std::min(end, other.address);
  return end - symbol.address;
}

std::string Program::describe(Space space, std::uint32_t address) const {
  const Symbol* symbol = symbol_at(space, address);
  if (symbol == nullptr) return fmt::format("{:#x}", address);
  return symbol->address == address ? symbol->name
                                    : fmt::format("{}+{}", symbol->name, address - symbol->address);
}

const Operation* Program::operation_at(std::uint32_t address) const {
  const std::uint32_t slot_bytes = table_of(chip->target).slot_bytes();
  const std::uint32_t offset = address - code_base;
  if (offset % slot_bytes != 0 || offset / slot_bytes >= code.size()) return nullptr;
  const Operation& op = code[offset / slot_bytes];
  return op.form == no_form ? nullptr : &op;
}

void refuse_entry(std::string_view name, const std::vector<std::string>& known) {
  throw Error(Diagnostic::error({}, "the program has no entry '{}'", name)
                  .help("{}", suggest_full_name(name, known)));
}

}  // namespace tilevm
