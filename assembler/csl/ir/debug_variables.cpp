#include "tilevm/assembler/csl/ir/debug_variables.hpp"

#include <algorithm>

#include "tilevm/assembler/csl/ir/emitter.hpp"

namespace tilevm::csl {
namespace {

// Far above the numbers of the nodes that are part of the program's text.
constexpr std::uint32_t first_noted_node = 1U << 30;
constexpr std::size_t most_described_variables = 4096;
// The value of a larger constant is not recorded. A table that run-time code reads is in memory anyway.
constexpr std::uint32_t most_recorded_bytes = 256;
constexpr std::size_t longest_recorded_text = 200;

bool has_only_a_name(const Type& type) {
  return type.is(TypeKind::string) || type.is(TypeKind::type) || type.is(TypeKind::module) ||
         type.is(TypeKind::function);
}

std::string opaque_type(const Type& type) {
  return fmt::format("!DIBasicType(name: {}, size: 8, encoding: DW_ATE_unsigned)", ir_string(type.name));
}

// Describes what has no bits, such as a string or a type, as an enumeration whose one name is its text.
std::string enumeration_of(const Value& value) {
  std::string text = spell(value);
  if (text.size() > longest_recorded_text) text = text.substr(0, longest_recorded_text) + "...";
  if (value.type->is(TypeKind::string)) text = '"' + text + '"';
  std::ranges::replace(text, '\0', ' ');
  return fmt::format(
      "!DICompositeType(tag: DW_TAG_enumeration_type, name: {}, size: 8, "
      "elements: !{{!DIEnumerator(name: {}, value: 0)}})",
      ir_string(value.type->name), ir_string(text));
}

}  // namespace

DebugVariables::DebugVariables() : nodes_(first_noted_node) {}

std::string DebugVariables::list_for(const std::string& subprogram) {
  return lists_[subprogram].first = nodes_.add("");
}

bool DebugVariables::is_full() const { return variables_.size() >= most_described_variables; }

void DebugVariables::begin_block(FunctionBuilder& builder, const ast::Span& where) {
  const std::string file = nodes_.file(*where.file);
  const std::string outer = builder.innermost_scope();
  builder.lexical_block = nodes_.next_number();
  nodes_.add(fmt::format("distinct !DILexicalBlock(scope: {}, file: {}, line: {})", outer, file,
                         ast::locate(where).line));
}

void DebugVariables::end_block(const FunctionBuilder& builder) {
  block_ends_[builder.lexical_block] = builder.instruction_count();
}

// Appends the value's leaves to the variable, and returns the node of its type. A type that exists only at
// comptime has no layout, so it gets one here.
std::string DebugVariables::lay_out(const Value& value, Variable& variable) {
  const Type& type = *value.type;
  std::uint32_t& size = variable.noted.size;
  const std::uint32_t start = size;
  if (!type.is_comptime_only || (type.is_scalar() && !type.is(TypeKind::packed))) {
    size += DebugNodes::size_of(type);
    if (size > most_recorded_bytes && value.form() != Value::Form::in_memory)
      variable.leaves.push_back({Value(), start, size - start});
    else
      for_each_leaf(value, start, [&](const Value& leaf, std::uint32_t offset) {
        if (leaf.type->size != 0) variable.leaves.push_back({leaf, offset, DebugNodes::size_of(*leaf.type)});
      });
    return nodes_.type(type);
  }
  const bool is_list = value.has_elements() && !type.is_union;
  if (is_list && start + std::max(type.count, type.size) <= most_recorded_bytes)
    return lay_out_parts(value, variable);
  ++size;
  if (!has_only_a_name(type)) {
    variable.leaves.push_back({Value(), start, 1});
    return opaque_type(type);
  }
  variable.leaves.push_back({Value(&type), start, 1});
  std::string description = enumeration_of(value);
  variable.noted.identity += description;
  return nodes_.add(std::move(description));
}

// The elements of a comptime array may differ in size, so it is described as a tuple is.
std::string DebugVariables::lay_out_parts(const Value& value, Variable& variable) {
  const Type& type = *value.type;
  const bool is_array = type.is(TypeKind::array);
  const std::uint32_t& size = variable.noted.size;
  const std::uint32_t start = size;
  std::string members;
  for (std::size_t i = 0; i < (is_array ? type.count : type.fields.size()); ++i) {
    const std::uint32_t offset = size;
    const std::string member = lay_out(value.element(i), variable);
    append_item(members, nodes_.member(is_array ? "" : type.fields[i].name, member, 8 * (offset - start),
                                       8 * (size - offset)));
  }
  return nodes_.add(
      fmt::format("!DICompositeType(tag: DW_TAG_structure_type, name: {}, size: {}, elements: !{{{}}})",
                  ir_string(type.name), 8 * (size - start), members));
}

// Hands the leaves that are not known at comptime over to LLVM.
void DebugVariables::locate_at_run_time(FunctionBuilder& builder, Variable& variable,
                                        const std::string& node) {
  const auto is_computed = [](const Leaf& leaf) { return !leaf.value.is_known(); };
  for (const Leaf& leaf : variable.leaves) {
    if (!is_computed(leaf)) continue;
    const bool is_whole = leaf.size == variable.noted.size;
    const std::string where = name_of(leaf.value.where());
    variable.noted.identity += where;
    if (variable.noted.is_address || leaf.value.form() == Value::Form::in_memory) {
      if (is_whole) builder.record(fmt::format("#dbg_declare(ptr {}, {}, !DIExpression()", where, node));
      continue;
    }
    const std::string part =
        is_whole ? "" : fmt::format("DW_OP_LLVM_fragment, {}, {}", 8 * leaf.offset, 8 * leaf.size);
    builder.record(fmt::format("#dbg_value({} {}, {}, !DIExpression({})", Emitter::ir_type(*leaf.value.type),
                               where, node, part));
  }
  // LLVM leaves a variable without a location out of an inlined function, so a constant gets a dummy one.
  if (std::erase_if(variable.leaves, is_computed) == 0)
    builder.record(fmt::format("#dbg_value(i8 0, {}, !DIExpression()", node));
}

void DebugVariables::add_local(FunctionBuilder& builder, const Subject& local) {
  Variable variable{.block = builder.lexical_block};
  NotedVariable& noted = variable.noted;
  noted.identity = fmt::format("{} {} {} {} ", builder.scope, builder.instruction_count(),
                               local.name.span.begin, static_cast<const void*>(local.type));
  std::string type;
  if (local.is_place) {
    // A comptime variable has no address, so its value will not be recorded.
    type = local.type->is_comptime_only ? opaque_type(*local.type) : nodes_.type(*local.type);
    noted.size = local.type->is_comptime_only ? 1 : local.type->size;
    noted.is_address = true;
    variable.leaves.push_back({local.value, 0, noted.size});
  } else {
    type = lay_out(local.value, variable);
  }
  if (noted.size == 0) return;
  const std::string file = nodes_.file(*local.name.span.file);
  const std::string node = nodes_.add("");
  noted.definition =
      fmt::format("{} = distinct !DILocalVariable(name: {}, arg: {}, scope: {}, file: {}, line: {}, type: {}",
                  node, ir_string(local.name.text), local.argument, builder.innermost_scope(), file,
                  ast::locate(local.name.span).line, type);
  append_item(lists_.at(builder.subprogram()).second, node);
  locate_at_run_time(builder, variable, node);
  variables_.push_back(std::move(variable));
}

void DebugVariables::add_global(const Object& global) {
  Variable variable;
  NotedVariable& noted = variable.noted;
  noted.identity = fmt::format("{} {} ", global.name, static_cast<const void*>(global.type));
  const bool is_constant = global.storage == Object::Storage::constant;
  const std::string type = is_constant ? lay_out(global.value, variable) : nodes_.type(*global.type);
  if (is_constant && noted.size == 0) return;
  const std::string file = nodes_.file(*global.declared.file);
  const std::string node = nodes_.add("");
  noted.definition = fmt::format(
      "{} = distinct !DIGlobalVariable(name: {}, scope: !0, file: {}, line: {}, type: {}, isDefinition: true",
      node, ir_string(global.name), file, ast::locate(global.declared).line, type);
  append_item(globals_,
              nodes_.add(fmt::format("!DIGlobalVariableExpression(var: {}, expr: !DIExpression())", node)));
  variables_.push_back(std::move(variable));
}

DebugNotes DebugVariables::finish(
    std::string code, const std::function<std::string(const std::shared_ptr<Object>&)>& symbol_of) {
  std::erase(code, note_mark);
  DebugNotes notes{.code = std::move(code) + nodes_.text()};
  for (const auto& entry : lists_)
    notes.code += fmt::format("{} = !{{{}}}\n", entry.second.first, entry.second.second);
  for (Variable& variable : variables_) {
    NotedVariable& noted = notes.variables.emplace_back(std::move(variable.noted));
    if (variable.block != 0) noted.identity += fmt::format(" to {}", block_ends_.at(variable.block));
    for (const Leaf& leaf : variable.leaves) {
      NotedPart& part = noted.parts.emplace_back(NotedPart{leaf.offset, leaf.size});
      if (leaf.value.type == nullptr) continue;
      const bool has_object = leaf.value.type->is_address() && leaf.value.object() != nullptr;
      if (has_object) part.symbol = symbol_of(leaf.value.object());
      if (has_object && part.symbol.empty()) continue;
      part.number = static_cast<std::uint32_t>(notes.numbers.size());
      notes.numbers.push_back({leaf.value.sample(), leaf.value.trace()});
    }
  }
  return notes;
}

}  // namespace tilevm::csl
