#include "tilevm/runtime/inspect/values/type_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilevm/support/text.hpp"

namespace tilevm::values {
namespace {

// No type is nested deeper, and none is larger than the largest memory.
constexpr int deepest_type = 64;
constexpr std::uint64_t largest_type = 1 << 28;

bool only_renames(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

std::optional<Dwarf_Die> without_renamings(std::optional<Dwarf_Die> entry) {
  for (int depth = 0; entry && only_renames(tag_of(*entry)); ++depth)
    entry = depth < deepest_type ? entry_of(*entry, DW_AT_type) : std::nullopt;
  return entry;
}

std::uint32_t size_of(Dwarf_Die entry) {
  return static_cast<std::uint32_t>(std::min(number_of(entry, DW_AT_byte_size).value_or(0), largest_type));
}

std::optional<std::uint32_t> count_of(Dwarf_Die extent) {
  std::optional<std::uint64_t> count = number_of(extent, DW_AT_count);
  if (const std::optional<std::uint64_t> last = number_of(extent, DW_AT_upper_bound)) count = *last + 1;
  if (!count || *count > largest_type) return std::nullopt;
  return static_cast<std::uint32_t>(*count);
}

std::uint64_t bit_offset_of(Dwarf_Die member, std::uint64_t bits) {
  if (const std::optional<std::uint64_t> offset = number_of(member, DW_AT_data_bit_offset)) return *offset;
  const std::uint64_t start = 8 * number_of(member, DW_AT_data_member_location).value_or(0);
  // DWARF 2, which UPMEM's compiler follows, counts from the top bit of the field's storage unit.
  const std::optional<std::uint64_t> from_top = number_of(member, DW_AT_bit_offset);
  return from_top ? start + std::uint64_t{8} * size_of(member) - *from_top - bits : start;
}

}  // namespace

std::string TypeReader::name_of(std::optional<Dwarf_Die> entry, int depth) const {
  if (!entry || depth == deepest_type) return "void";
  const std::string own = string_of(*entry, DW_AT_name);
  if (table_.language() == Language::csl && !own.empty()) return own;
  const auto inner = [&] { return name_of(entry_of(*entry, DW_AT_type), depth + 1); };
  const auto qualified = [&](const char* word) {
    const std::string name = inner();
    return name.ends_with('*') ? name + word : fmt::format("{} {}", word, name);
  };
  const auto tagged = [&](const char* word) {
    return fmt::format("{} {}", word, own.empty() ? "{...}" : own);
  };
  switch (tag_of(*entry)) {
    case DW_TAG_structure_type: return tagged("struct");
    case DW_TAG_union_type: return tagged("union");
    case DW_TAG_enumeration_type: return tagged("enum");
    case DW_TAG_const_type: return qualified("const");
    case DW_TAG_volatile_type: return qualified("volatile");
    case DW_TAG_restrict_type: return qualified("restrict");
    case DW_TAG_atomic_type: return qualified("_Atomic");
    case DW_TAG_subroutine_type: return inner() + " ()";
    case DW_TAG_pointer_type: {
      const std::string target = inner();
      return fmt::format("{}{}{}*",
                         number_of(*entry, DW_AT_address_class).value_or(0) != 0 ? "__mram_ptr " : "", target,
                         target.ends_with('*') ? "" : " ");
    }
    case DW_TAG_array_type: {
      std::string extents;
      for (const Dwarf_Die& extent : entries_in(*entry)) {
        const std::optional<std::uint32_t> count = count_of(extent);
        extents += count ? fmt::format("[{}]", *count) : "[]";
      }
      return inner() + extents;
    }
    default: return own.empty() ? "?" : own;
  }
}

const Type* TypeReader::read(std::optional<Dwarf_Die> entry) {
  const Type* type = read_nested(entry, 0);
  while (!unfinished_pointers_.empty()) {
    const auto [pointer, description] = unfinished_pointers_.back();
    unfinished_pointers_.pop_back();
    pointer->element = read_nested(entry_of(description, DW_AT_type), 0);
    const std::uint64_t space = number_of(description, DW_AT_address_class).value_or(0);
    if (space < chip_.spaces.size()) pointer->space = static_cast<Space>(space);
    if (pointer->element->is(Type::Kind::function)) pointer->space = chip_.code_space;
  }
  return type;
}

const Type* TypeReader::read_nested(std::optional<Dwarf_Die> entry, int depth) {
  if (!entry || depth >= deepest_type) return table_.nothing();
  if (const auto found = known_.find(offset_of(*entry)); found != known_.end()) return found->second;
  const std::optional<Dwarf_Die> plain = without_renamings(entry);
  Type type;
  switch (plain ? tag_of(*plain) : 0) {
    case DW_TAG_base_type: type = read_scalar(*plain); break;
    case DW_TAG_enumeration_type: type = read_enumeration(*plain, depth); break;
    case DW_TAG_structure_type:
    case DW_TAG_union_type: type = read_structure(*plain, depth); break;
    case DW_TAG_array_type: type = read_array(*plain, depth); break;
    case DW_TAG_pointer_type: type = *table_.pointer_to(table_.nothing(), 0); break;
    case DW_TAG_subroutine_type: type.kind = Type::Kind::function; break;
    default: break;
  }
  type.name = name_of(entry);
  Type& kept = table_.add(std::move(type));
  if (kept.is(Type::Kind::pointer)) unfinished_pointers_.emplace_back(&kept, *plain);
  return known_[offset_of(*entry)] = &kept;
}

Type TypeReader::read_scalar(Dwarf_Die entry) {
  const std::string name = string_of(entry, DW_AT_name);
  const std::uint32_t size = size_of(entry);
  // A name says what DWARF does not, such as the width of a `u3` or the format of a 16-bit float.
  if (const Type* builtin = table_.builtin(name);
      builtin != nullptr && builtin->size == size && table_.language() == Language::csl)
    return *builtin;
  Type type{.kind = Type::Kind::integer, .size = size, .bits = 8 * size};
  switch (size == 0 ? 0 : number_of(entry, DW_AT_encoding).value_or(0)) {
    case DW_ATE_boolean: return *table_.boolean();
    case DW_ATE_float:
      return size == 2 || size == 4 || size == 8 ? *table_.floating(type.bits) : Type{.size = size};
    case DW_ATE_signed:
    case DW_ATE_signed_char: type.is_signed = true; break;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char: break;
    default: return {.size = size};
  }
  if (name == "char" && size == 1) type.style = Type::Style::character;
  if (table_.language() == Language::csl && !name.empty())
    type.bits = std::min(type.bits,
                         parse_number<std::uint32_t>(std::string_view(name).substr(1)).value_or(type.bits));
  return type;
}

Type TypeReader::read_enumeration(Dwarf_Die entry, int depth) {
  const Type* integer = read_nested(entry_of(entry, DW_AT_type), depth + 1);
  const std::uint32_t size = size_of(entry);
  if (size == 0) return {};
  Type type{.kind = Type::Kind::enumeration,
            .size = size,
            .bits = integer->size == size && integer->bits != 0 ? integer->bits : 8 * size,
            .is_signed = integer->is_signed};
  for (const Dwarf_Die& each : entries_in(entry))
    type.enumerators.push_back(
        {string_of(each, DW_AT_name),
         wrapped(number_of(each, DW_AT_const_value).value_or(0), type.bits, type.is_signed)});
  return type;
}

Type TypeReader::read_structure(Dwarf_Die entry, int depth) {
  if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) return {};
  Type type{.kind = Type::Kind::structure, .size = size_of(entry)};
  for (const Dwarf_Die& each : entries_in(entry)) {
    if (tag_of(each) != DW_TAG_member) continue;
    const Type* inner = read_nested(entry_of(each, DW_AT_type), depth + 1);
    const std::uint64_t whole = std::uint64_t{8} * inner->size;
    const std::uint64_t bits = std::min(number_of(each, DW_AT_bit_size).value_or(whole), whole);
    type.members.push_back({string_of(each, DW_AT_name), inner, bit_offset_of(each, bits), bits});
  }
  return type;
}

// An array of several dimensions becomes an array of arrays.
Type TypeReader::read_array(Dwarf_Die entry, int depth) {
  std::vector<Dwarf_Die> extents = entries_in(entry);
  if (extents.empty() || depth + std::ssize(extents) >= deepest_type) return {};
  const Type* type = read_nested(entry_of(entry, DW_AT_type), depth + static_cast<int>(extents.size()));
  for (; !extents.empty(); extents.pop_back()) {
    type = table_.array_of(type, count_of(extents.back()));
    const std::optional<Dwarf_Die> variable = entry_of(extents.back(), DW_AT_count);
    if (!variable) continue;
    Type& varying = table_.add(*type);
    varying.count_variable = string_of(*variable, DW_AT_name);
    type = &varying;
  }
  return *type;
}

}  // namespace tilevm::values
