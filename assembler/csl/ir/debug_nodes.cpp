#include "tilevm/assembler/csl/ir/debug_nodes.hpp"

#include <filesystem>

#include "tilevm/assembler/csl/ir/program.hpp"

namespace tilevm::csl {
namespace {

const char* encoding_of(const Type& type) {
  if (type.is(TypeKind::boolean)) return "boolean";
  if (type.is(TypeKind::floating)) return "float";
  return type.is_signed || type.is(TypeKind::comptime_int) ? "signed" : "unsigned";
}

std::string enumerators_of(const Type& type) {
  std::string list;
  const auto add = [&](std::string_view name, const Integer& number) {
    append_item(list, fmt::format("!DIEnumerator(name: {}, value: {}, isUnsigned: {})", ir_string(name),
                                  number.to_string(), !type.is_signed));
  };
  for (const Field& field : type.fields) add(field.name, field.value.value_or(0));
  if (type.is(TypeKind::handle))
    for (std::size_t i = 0; i < direction_names.size(); ++i)
      add(direction_names[i], static_cast<std::int64_t>(i));
  return list;
}

}  // namespace

void append_item(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

std::string DebugNodes::add(std::string node) {
  nodes_.push_back(std::move(node));
  return fmt::format("!{}", next_number() - 1);
}

std::string DebugNodes::file(const SourceFile& source) {
  std::string& made = made_[&source];
  if (made.empty())
    made = add(fmt::format("!DIFile(filename: {}, directory: \"\")",
                           ir_string(std::filesystem::absolute(source.path).lexically_normal().string())));
  return made;
}

std::string DebugNodes::type(const Type& described) {
  if (const auto found = made_.find(&described); found != made_.end()) return found->second;
  // The type gets its number before its fields are described, since a field may point back to it.
  const std::size_t index = nodes_.size();
  std::string node = made_[&described] = add("");
  std::string description = describe(described);
  nodes_[index] = std::move(description);
  return node;
}

std::string DebugNodes::member(std::string_view name, const std::string& type, std::uint32_t offset,
                               std::uint32_t size, bool is_bit_field) {
  return add(fmt::format("!DIDerivedType(tag: DW_TAG_member, name: {}, baseType: {}, size: {}, offset: {}{})",
                         ir_string(name), type, size, offset,
                         is_bit_field ? ", flags: DIFlagBitField, extraData: i64 0" : ""));
}

std::uint32_t DebugNodes::size_of(const Type& type) {
  return type.is_scalar() && type.is_comptime_only && type.bits == 0 ? 8 : type.size;
}

std::string DebugNodes::members(const Type& container) {
  std::string list;
  for (const Field& field : container.fields) {
    if (!container.is(TypeKind::packed))
      append_item(list, member(field.name, type(*field.type), 8 * field.offset, 8 * field.type->size));
    else if (field.type->bits != 0)
      append_item(list, member(field.name, type(*field.type), field.offset, field.type->bits, true));
  }
  return list;
}

std::string DebugNodes::describe_array(const Type& array) {
  std::string ranges;
  for (const std::uint32_t dimension : array.dimensions)
    append_item(ranges, fmt::format("!DISubrange(count: {})", dimension));
  return fmt::format(
      "!DICompositeType(tag: DW_TAG_array_type, name: {}, baseType: {}, size: {}, elements: !{{{}}})",
      ir_string(array.name), type(*array.element), 8 * array.size, ranges);
}

std::string DebugNodes::describe(const Type& described) {
  const std::string name = ir_string(described.name);
  const std::uint32_t bits = 8 * size_of(described);
  if (described.is(TypeKind::function)) return "!DISubroutineType(types: !{})";
  if (described.is_address()) {
    const Type* target = described.element;
    const bool has_target =
        target != nullptr && (!target->is_comptime_only || target->is(TypeKind::function));
    return fmt::format("!DIDerivedType(tag: DW_TAG_pointer_type, name: {}, baseType: {}, size: 16)", name,
                       has_target ? type(*target) : "null");
  }
  if (described.is(TypeKind::array)) return describe_array(described);
  if (described.is_aggregate() || described.is(TypeKind::packed))
    return fmt::format("!DICompositeType(tag: DW_TAG_{}_type, name: {}, size: {}, elements: !{{{}}})",
                       described.is_union ? "union" : "structure", name, bits, members(described));
  const bool is_direction = described.is(TypeKind::handle) && described.name == "direction";
  if (described.is(TypeKind::enumeration) || is_direction)
    return fmt::format(
        "!DICompositeType(tag: DW_TAG_enumeration_type, name: {}, baseType: {}, size: {}, elements: !{{{}}})",
        name,
        is_direction ? "!DIBasicType(name: \"u16\", size: 16, encoding: DW_ATE_unsigned)"
                     : type(*described.element),
        bits, enumerators_of(described));
  return fmt::format("!DIBasicType(name: {}, size: {}, encoding: DW_ATE_{})", name, bits,
                     encoding_of(described));
}

std::string DebugNodes::text() const {
  std::string text;
  for (std::size_t i = 0; i < nodes_.size(); ++i)
    if (!nodes_[i].empty()) text += fmt::format("!{} = {}\n", first_ + i, nodes_[i]);
  return text;
}

}  // namespace tilevm::csl
