#include "tilevm/runtime/inspect/debug/code_map.hpp"

#include <algorithm>

#include "tilevm/isa/table.hpp"

namespace tilevm::debug {
namespace {

bool is_users(const Site& site) { return !site.in_library && !site.where.file.empty(); }

bool is_same_line(const SourceLocation& a, const SourceLocation& b) {
  return a.line == b.line && a.file == b.file;
}

bool is_code(const Program& program, const Symbol& symbol) {
  return symbol.section && program.sections[*symbol.section].executable &&
         program.operation_at(symbol.address) != nullptr;
}

// Whether the symbol is `name`, or `name.2` as LLVM numbers the instances of a generic function.
bool is_instance_of(std::string_view symbol, std::string_view name) {
  if (!symbol.starts_with(name)) return false;
  const std::string_view suffix = symbol.substr(name.size());
  return suffix.empty() || (suffix.size() > 1 && suffix.front() == '.' &&
                            suffix.find_first_not_of("0123456789", 1) == std::string_view::npos);
}

// The functions and labels of that name. Each source file may have a static one.
std::vector<const Symbol*> find_code(const Program& program, const std::string& name) {
  std::vector<const Symbol*> found;
  for (const Symbol& symbol : program.symbols)
    if (is_instance_of(symbol.name, name) && is_code(program, symbol)) found.push_back(&symbol);
  if (!found.empty()) return found;
  const Symbol* alias = program.find_symbol(std::string(exported_function_prefix) + name);
  if (alias != nullptr && is_code(program, *alias)) found.push_back(alias);
  return found;
}

std::optional<std::uint32_t> jump_target(const InstructionTable& table, const Operation& op) {
  if (op.form == no_form) return std::nullopt;
  for (const OperandSlot& operand : table.form_of(op).operands)
    if (operand.kind->numbers && operand.kind->numbers->style == NumberStyle::code_address)
      return get(op, operand.field);
  return std::nullopt;
}

}  // namespace

std::vector<CodeMap::Entrance> CodeMap::find_entrances() {
  const Program& program = code_.program();
  const InstructionTable& table = table_of(program.chip->target);
  std::vector<Entrance> entrances(program.code.size());
  for (std::uint32_t slot = 0; slot < entrances.size(); ++slot) {
    const std::optional<std::uint32_t> target = jump_target(table, program.code[slot]);
    const std::uint32_t to = target ? code_.slot_of(*target) : UINT32_MAX;
    if (to >= entrances.size() || to == slot + 1) continue;
    entrances[to].is_join = true;
    entrances[to].begins_line |=
        to <= slot || !is_same_line(code_.site_in_slot(slot).where, code_.site_in_slot(to).where);
  }
  for (const Symbol& symbol : program.symbols)
    if (symbol.kind == SymbolKind::function && is_code(program, symbol))
      entrances[code_.slot_of(symbol.address)] = {true, true};
  return entrances;
}

const std::vector<const Site*>& CodeMap::line_starts() {
  if (line_starts_) return *line_starts_;
  std::vector<const Site*>& starts = line_starts_.emplace();
  const Program& program = code_.program();
  std::vector<Entrance> entrances = find_entrances();
  std::vector<bool> is_prologue(entrances.size());
  for (const Symbol& symbol : program.symbols) {
    if (symbol.kind != SymbolKind::function || !is_code(program, symbol)) continue;
    const std::uint32_t first = code_.slot_of(symbol.address);
    const std::uint32_t body = code_.slot_of(variables_.after_prologue(symbol.address));
    if (body < first || body >= entrances.size()) continue;
    std::fill(is_prologue.begin() + first, is_prologue.begin() + body, true);
    entrances[body] = {true, true};
  }

  std::set<std::pair<std::string_view, std::uint32_t>> begun;
  const Site* previous = nullptr;
  for (std::uint32_t slot = 0; slot < entrances.size(); ++slot) {
    const Site& site = code_.site_in_slot(slot);
    const Entrance entrance = entrances[slot];
    if (entrance.is_join) begun.clear();
    if (is_prologue[slot] || program.code[slot].form == no_form || !is_users(site)) continue;
    const bool is_new = begun.emplace(site.where.file, site.where.line).second;
    const bool follows_on = previous != nullptr && is_same_line(previous->where, site.where);
    if (is_new && (entrance.begins_line || !follows_on)) starts.push_back(&site);
    previous = &site;
  }
  return starts;
}

std::set<std::string> CodeMap::files() {
  std::set<std::string> names;
  for (const Site* site : line_starts()) names.insert(site->where.file);
  return names;
}

std::uint32_t CodeMap::line_with_code(const std::string& file, std::uint32_t line) {
  std::uint32_t best = 0;
  for (const Site* site : line_starts())
    if (site->where.line >= line && (best == 0 || site->where.line < best) && site->where.file == file)
      best = site->where.line;
  return best;
}

Addresses CodeMap::starts_of(const SourceLocation& line) {
  Addresses addresses;
  for (const Site* site : line_starts())
    if (is_same_line(site->where, line)) addresses.push_back(site->address);
  return addresses;
}

const Addresses& CodeMap::entries_of(const std::string& name) {
  const auto [entry, is_new] = entries_.try_emplace(name);
  Addresses& addresses = entry->second;
  if (!is_new) return addresses;
  for (const Symbol* symbol : find_code(code_.program(), name)) {
    const Symbol* function = code_.program().function_at(symbol->address);
    const bool is_function = function != nullptr && function->address == symbol->address;
    addresses.push_back(is_function ? variables_.after_prologue(symbol->address) : symbol->address);
  }
  for (std::uint32_t slot = 0; slot < code_.program().code.size(); ++slot) {
    const Site& site = code_.site_in_slot(slot);
    for (const InlinedCall& call : site.inlined)
      if (call.entry == site.address && call.function == name) addresses.push_back(site.address);
  }
  return addresses;
}

CodeMap& CodeMaps::on(std::uint32_t core) {
  AnnotatedProgram& code = debuggee_.code_on(core);
  return maps_.try_emplace(&code, code, debuggee_.variables_on(core)).first->second;
}

const std::map<const Program*, CodeMap*>& CodeMaps::all() {
  if (!all_.empty()) return all_;
  const Machine& machine = debuggee_.machine();
  for (std::uint32_t core = 0; core < machine.core_count(); ++core)
    if (CodeMap*& map = all_[&machine.program(core)]; map == nullptr) map = &on(core);
  return all_;
}

}  // namespace tilevm::debug
