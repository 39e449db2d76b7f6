#include "tilevm/runtime/inspect/values/variables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/access_notes.hpp"
#include "tilevm/isa/debug_info.hpp"
#include "tilevm/runtime/inspect/values/catalogue.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::values {
namespace {

// What is in scope at one instruction, for one of the functions that are inlined there.
struct Sight {
  // The function that holds the code. Null without debug information.
  const Function* function = nullptr;
  // The file of the function that is looked from.
  std::string file;
  // Outermost first.
  std::vector<const Declaration*> variables;
};

// The blocks that hold an address, outermost first.
std::vector<const Block*> blocks_at(const Function& function, std::uint64_t pc) {
  std::vector<const Block*> path{&function.body};
  for (;;) {
    const std::vector<Block>& inner = path.back()->blocks;
    const auto found = std::ranges::find_if(inner, [&](const Block& block) { return block.holds(pc); });
    if (found == inner.end()) return path;
    path.push_back(&*found);
  }
}

std::uint32_t line_at(const Function& function, std::uint64_t pc) {
  const auto after = std::ranges::upper_bound(function.rows, pc, {}, &SourceRow::address);
  return after == function.rows.begin() ? 0 : after[-1].line;
}

// Whether an address is the first of a block that belongs to a line.
bool begins_line(const Function& function, const Block& block, std::uint32_t line, std::uint64_t pc) {
  const auto first = std::ranges::find_if(
      function.rows, [&](const SourceRow& row) { return row.line == line && block.holds(row.address); });
  return first != function.rows.end() && first->address == pc;
}

Sight sight_at(const Function& function, std::uint64_t pc, std::size_t inlined_calls) {
  const std::vector<const Block*> path = blocks_at(function, pc);
  std::vector<std::size_t> functions;
  for (std::size_t index = 0; index < path.size(); ++index)
    if (path[index]->function_file) functions.push_back(index);
  // As in DebugInfo::inlined_calls, the device library's inlined functions count as their caller.
  std::size_t depth = functions.size() - 1;
  while (depth > 0 && is_device_library(*path[functions[depth]]->function_file)) --depth;
  depth = std::min(depth, inlined_calls);
  const bool is_innermost = depth + 1 == functions.size();
  const std::size_t end = is_innermost ? path.size() : functions[depth + 1];
  const std::uint32_t line = is_innermost ? line_at(function, pc) : path[end]->call_line;

  Sight sight{&function, path[functions[depth]]->function_file.value_or("")};
  for (std::size_t index = functions[depth]; index < end; ++index) {
    for (const Declaration& variable : path[index]->variables) {
      // DWARF puts a local in scope for its whole block, but its memory means nothing before its declaration.
      const bool is_ahead =
          variable.line > line || (variable.line == line && begins_line(function, *path[index], line, pc));
      if (is_ahead && line != 0 && !variable.is_argument && variable.file == sight.file &&
          !variable.location.lists(pc))
        continue;
      std::erase_if(sight.variables, [&](const Declaration* outer) { return outer->name == variable.name; });
      sight.variables.push_back(&variable);
    }
  }
  return sight;
}

// Only a type's name keeps its qualifiers. A pointer's own come last.
bool is_volatile(const Type& type) {
  return type.is(Type::Kind::pointer) ? type.name.ends_with("volatile") : type.name.starts_with("volatile ");
}

// A CSL module's global is called "module.name".
std::string_view module_of(std::string_view name) { return name.substr(0, name.rfind('.') + 1); }

}  // namespace

class Variables::Reader : public Catalogue {
 public:
  explicit Reader(const Program& program) : Catalogue(program) {
    for (const AccessNote& note : access_notes_of(program))
      if (note.kind == AccessNote::Kind::deferred_store)
        deferred_stores_[note.place].push_back(
            {note.instruction, std::uint64_t{note.instruction} + note.size + 1});
  }

  const Sight& sight_of(const Frame& frame) {
    if (!frame.call) return nowhere_;
    const auto [entry, is_new] = sights_.try_emplace({frame.call->pc, frame.inlined_calls});
    const std::uint64_t pc = dwarf_address(frame.call->pc);
    if (const Function* function = is_new ? function_at(pc) : nullptr)
      entry->second = sight_at(*function, pc, frame.inlined_calls);
    return entry->second;
  }

  Value value_of(const Frame& frame, const Declaration& variable) {
    Value value = variable.location.evaluate(frame, activation_of(frame), with_lengths(frame, variable.type));
    if (const auto address = variable.location.fixed_address(); address && awaits_store(frame, *address))
      value.caveat = Caveat::may_be_stale;
    return value;
  }

  const Declaration* local_named(const Frame& frame, std::string_view name) {
    for (const Declaration* variable : sight_of(frame).variables)
      if (variable->name == name) return variable;
    return nullptr;
  }

  const Declaration* global_named(const Frame& frame, std::string_view name) {
    const Sight& sight = sight_of(frame);
    if (const Declaration* own = global_of_own_module(sight, name)) return own;
    // A file's own static comes first, and another file's last.
    const auto rank = [&](const Global& global) {
      if (sight.function != nullptr && global.unit == offset_of(sight.function->unit)) return 2;
      return global.is_external ? 1 : 0;
    };
    const Global* best = nullptr;
    for (const Global& global : globals())
      if (global.declaration.name == name && (best == nullptr || rank(global) > rank(*best))) best = &global;
    return best != nullptr ? &best->declaration : nullptr;
  }

  // A symbol, or whatever else the machine knows by name. Without DWARF, data is words or bytes.
  std::optional<Value> symbol_named(const Frame& frame, std::string_view name) {
    const Symbol* symbol = outline().find_symbol(name);
    if (symbol != nullptr && !symbol->section) return constant(types().integer(32, true), symbol->address);
    if (symbol != nullptr && outline().sections[*symbol->section].executable &&
        symbol->kind != SymbolKind::object)
      return in_memory(types().function(), {outline().chip->code_space, symbol->address});
    const std::optional<Placement> place = frame.thread.locate(name);
    if (!place) return std::nullopt;
    const Address address{place->space, place->address};
    const Type* type = type_at(address);
    if (type == nullptr || type->size > place->size) {
      type = place->size % 4 == 0 ? types().integer(32, true) : types().integer(8, false);
      if (place->size > type->size) type = types().array_of(type, place->size / type->size);
    }
    return in_memory(type, address);
  }

 private:
  // Whether one of the thread's calls may have assigned to the global at an ELF address without storing it.
  bool awaits_store(const Frame& frame, std::uint64_t address) const {
    const auto found = deferred_stores_.find(address);
    if (found == deferred_stores_.end()) return false;
    for (const CallFrame& call : frame.thread.call_frames())
      for (const CodeRange& range : found->second)
        if (range.holds(dwarf_address(call.pc))) return true;
    return false;
  }

  Activation activation_of(const Frame& frame) {
    const Function* function = sight_of(frame).function;
    if (function == nullptr || !frame.call) return {};
    const std::uint64_t pc = dwarf_address(frame.call->pc);
    return {pc, function->frame_base, pc >= function->prologue_end && !frame.call->is_returning};
  }

  // Fills in the lengths of a variable-length array.
  const Type* with_lengths(const Frame& frame, const Type* type) {
    if (!type->is(Type::Kind::array) || type->size != 0) return type;
    std::optional<std::uint32_t> count = type->count;
    if (const Declaration* length = local_named(frame, type->count_variable);
        length != nullptr && length->type->is_integral()) {
      const Value value = length->location.evaluate(frame, activation_of(frame), length->type);
      try {
        count = static_cast<std::uint32_t>(read_bits(frame, value));
      } catch (const Error&) {
        count = std::nullopt;
      }
    }
    const Type* element = with_lengths(frame, type->element);
    return types().array_of(element, element->size == 0 ? std::nullopt : count);
  }

  const Declaration* global_of_own_module(const Sight& sight, std::string_view name) {
    if (sight.function == nullptr || types().language() != Language::csl) return nullptr;
    std::vector<std::string> candidates;
    const Declaration* found = nullptr;
    for (const Global& global : globals()) {
      const Declaration& variable = global.declaration;
      const std::string_view module = module_of(variable.name);
      if (variable.file != sight.file || std::string_view(variable.name).substr(module.size()) != name)
        continue;
      if (sight.function->body.function_file == sight.file && module == module_of(sight.function->name))
        return &variable;
      candidates.push_back(variable.name);
      found = &variable;
    }
    if (candidates.size() > 1)
      throw Error(Diagnostic::error({}, "'{}' could be in several instances of this module", name)
                      .help("write {}", fmt::join(candidates, " or ")));
    return found;
  }

  // By the ELF address of a global.
  std::map<std::uint64_t, std::vector<CodeRange>> deferred_stores_;
  const Sight nowhere_;
  // By the code address and the number of inlined calls.
  std::map<std::pair<std::uint32_t, std::size_t>, Sight> sights_;
};

Variables::Variables(const Program& program) : reader_(std::make_unique<Reader>(program)) {}
Variables::Variables(Variables&&) noexcept = default;
Variables::~Variables() = default;

Language Variables::language() const { return reader_->types().language(); }
TypeTable& Variables::types() const { return reader_->types(); }
const Program& Variables::outline() const { return reader_->outline(); }

std::vector<NamedValue> Variables::in_scope(const Frame& frame, Scope scope) const {
  std::vector<const Declaration*> chosen;
  if (scope == Scope::globals) {
    for (const Global& global : reader_->globals())
      if (!is_device_library(global.declaration.file) && !global.declaration.name.starts_with("__"))
        chosen.push_back(&global.declaration);
    std::ranges::stable_sort(chosen, {},
                             [](const Declaration* each) { return std::tie(each->file, each->line); });
  } else {
    for (const Declaration* variable : reader_->sight_of(frame).variables)
      if (!variable->is_artificial && variable->is_argument == (scope == Scope::arguments))
        chosen.push_back(variable);
  }
  std::vector<NamedValue> found;
  for (const Declaration* variable : chosen)
    found.push_back({variable->name, reader_->value_of(frame, *variable)});
  return found;
}

std::optional<Value> Variables::find(const Frame& frame, std::string_view name) const {
  if (const Declaration* local = reader_->local_named(frame, name)) return reader_->value_of(frame, *local);
  if (const Declaration* global = reader_->global_named(frame, name))
    return reader_->value_of(frame, *global);
  const auto& enumerators = reader_->enumerators();
  if (const auto found = enumerators.find(name); found != enumerators.end()) return found->second;
  return reader_->symbol_named(frame, name);
}

std::vector<std::string> Variables::names(const Frame& frame) const {
  std::vector<std::string> names = outline().symbol_names();
  const Sight& sight = reader_->sight_of(frame);
  for (const Declaration* variable : sight.variables)
    if (!variable->is_artificial) names.push_back(variable->name);
  for (const Global& global : reader_->globals()) {
    const std::string& name = global.declaration.name;
    names.push_back(name);
    if (global.declaration.file == sight.file) names.push_back(name.substr(module_of(name).size()));
  }
  for (const auto& enumerator : reader_->enumerators()) names.push_back(enumerator.first);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// A function that has yet to run its first instruction holds no copies.
Caveat Variables::caveat_of_setting(const Frame& frame, const Value& target) const {
  if (is_volatile(*target.type)) return Caveat::none;
  for (const CallFrame& call : frame.thread.call_frames()) {
    const std::uint64_t pc = reader_->dwarf_address(call.pc);
    const Function* function = reader_->function_at(pc);
    if (function != nullptr && function->is_optimised && pc != function->ranges.front().begin)
      return Caveat::may_be_ignored;
  }
  return Caveat::none;
}

const Type* Variables::find_type(std::string_view name) const {
  const Type* builtin = types().builtin(name);
  return builtin != nullptr ? builtin : reader_->type_named(name);
}

std::uint32_t Variables::after_prologue(std::uint32_t code_address) const {
  const Function* function = reader_->function_at(reader_->dwarf_address(code_address));
  if (function == nullptr) return code_address;
  return guest_address(outline(), function->prologue_end).value_or(Address{0, code_address}).offset;
}

std::optional<Value> find_register(const Frame& frame, std::string_view name) {
  const auto bare = [](std::string_view text) { return text.substr(text.starts_with('$') ? 1 : 0); };
  const Type* word = frame.variables.types().integer(32, true);
  const bool is_outer = frame.call && !frame.call->is_innermost;
  const bool is_pc = equal_ignoring_case(bare(name), "pc");
  const std::vector<RegisterValue> registers = frame.thread.registers();
  const auto found = std::ranges::find_if(
      registers, [&](const RegisterValue& each) { return equal_ignoring_case(bare(each.name), bare(name)); });
  if (is_pc && frame.call && (is_outer || found == registers.end())) return constant(word, frame.call->pc);
  if (found == registers.end()) return std::nullopt;
  const auto index = static_cast<std::uint64_t>(found - registers.begin());
  Piece piece = is_outer ? register_piece(frame, index) : Piece{Piece::Kind::in_register, 32, index};
  piece.bits = 32;
  return Value{word, {piece}};
}

}  // namespace tilevm::values
