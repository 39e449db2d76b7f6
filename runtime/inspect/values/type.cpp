#include "tilevm/runtime/inspect/values/type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "tilevm/isa/wse/half_format.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::values {
namespace {

wse::HalfFormat half_format_of(const Type& type) {
  return wse::HalfFormat::numbered(type.style == Type::Style::cb16   ? 1
                                   : type.style == Type::Style::bf16 ? 2
                                                                     : 0);
}

std::string c_integer_name(std::uint32_t bits, bool is_signed) {
  const std::string sign = is_signed ? "" : "unsigned ";
  switch (bits) {
    case 8: return is_signed ? "signed char" : "unsigned char";
    case 16: return sign + "short";
    case 32: return sign + "int";
    case 64: return sign + "long";
    default: return fmt::format("{}_BitInt({})", sign, bits);
  }
}

// The width of an integer type of C that is written in keywords, in any order. 0 if it is not one.
std::uint32_t width_of_keywords(const std::vector<std::string>& words) {
  std::uint32_t bits = 32;
  for (const std::string& word : words) {
    if (word == "char")
      bits = 8;
    else if (word == "short")
      bits = 16;
    else if (word == "long")
      bits = 64;
    else if (word != "int" && word != "signed" && word != "unsigned")
      return 0;
  }
  return bits;
}

// The number in a name such as "u16" or "int8_t", or 0.
std::uint32_t width_between(std::string_view name, std::string_view prefix, std::string_view suffix) {
  if (name.size() <= prefix.size() + suffix.size() || !name.starts_with(prefix) || !name.ends_with(suffix))
    return 0;
  name = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
  const std::uint32_t bits = parse_number<std::uint32_t>(name).value_or(0);
  return bits <= 64 ? bits : 0;
}

}  // namespace

std::uint64_t wrapped(std::uint64_t number, std::uint64_t bits, bool is_signed) {
  if (bits == 0 || bits >= 64) return bits == 0 ? 0 : number;
  const std::uint64_t top = number << (64 - bits);
  return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(top) >> (64 - bits))
                   : top >> (64 - bits);
}

double decode_float(const Type& type, std::uint64_t bits) {
  const auto word = static_cast<std::uint32_t>(bits);
  if (type.bits == 64) return std::bit_cast<double>(bits);
  return type.bits == 32 ? std::bit_cast<float>(word) : half_format_of(type).decode(word & 0xffff);
}

std::uint64_t encode_float(const Type& type, double value) {
  if (type.bits == 64) return std::bit_cast<std::uint64_t>(value);
  return type.bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                         : half_format_of(type).encode(value);
}

const Type* TypeTable::intern(Type type) {
  const Type*& made = interned_[{type.name, type.element, type.space}];
  if (made == nullptr) made = &add(std::move(type));
  return made;
}

const Type* TypeTable::nothing() { return intern({.name = "void"}); }

const Type* TypeTable::function() { return intern({.kind = Type::Kind::function, .name = "function"}); }

const Type* TypeTable::boolean() {
  return intern({.kind = Type::Kind::boolean, .name = "bool", .size = 1, .bits = 1});
}

const Type* TypeTable::integer(std::uint32_t bits, bool is_signed) {
  const Type*& made = integers_[is_signed ? 1 : 0].at(bits);
  if (made == nullptr)
    made = &add({.kind = Type::Kind::integer,
                 .name = language_ == Language::c ? c_integer_name(bits, is_signed)
                                                  : fmt::format("{}{}", is_signed ? 'i' : 'u', bits),
                 .size = std::bit_ceil((bits + 7) / 8),
                 .bits = bits,
                 .is_signed = is_signed});
  return made;
}

const Type* TypeTable::floating(std::uint32_t bits, Type::Style style) {
  std::string name = fmt::format("f{}", bits);
  if (style != Type::Style::plain) name = style == Type::Style::cb16 ? "cb16" : "bf16";
  if (language_ == Language::c && bits >= 32) name = bits == 32 ? "float" : "double";
  return intern({.kind = Type::Kind::floating, .name = name, .size = bits / 8, .bits = bits, .style = style});
}

const Type* TypeTable::comptime_int() {
  return intern({.kind = Type::Kind::integer,
                 .name = "comptime_int",
                 .size = 8,
                 .bits = 64,
                 .is_signed = true,
                 .is_comptime = true});
}

const Type* TypeTable::comptime_float() {
  return intern(
      {.kind = Type::Kind::floating, .name = "comptime_float", .size = 8, .bits = 64, .is_comptime = true});
}

const Type* TypeTable::element(ElementType type) {
  const std::uint32_t bits = 8 * type.bytes;
  if (type.kind == ElementType::Kind::floating) return floating(bits);
  if (type.kind != ElementType::Kind::hex)
    return integer(bits, type.kind == ElementType::Kind::signed_integer);
  return intern({.kind = Type::Kind::integer,
                 .name = type.name(),
                 .size = type.bytes,
                 .bits = bits,
                 .style = Type::Style::hex});
}

const Type* TypeTable::pointer_to(const Type* target, Space space, bool is_many) {
  const bool is_c = language_ == Language::c;
  const bool is_far = space != 0 && !target->is(Type::Kind::function);
  return intern({.kind = Type::Kind::pointer,
                 .name = is_c ? fmt::format("{}{} *", is_far ? "__mram_ptr " : "", target->name)
                              : (is_many ? "[*]" : "*") + target->name,
                 .size = is_c ? 4U : 2U,
                 .bits = is_c ? 32U : 16U,
                 .element = target,
                 .space = space});
}

const Type* TypeTable::array_of(const Type* element, std::optional<std::uint32_t> count) {
  const std::string extent = count ? fmt::format("[{}]", *count) : "[]";
  std::string name = element->name;
  name.insert(language_ == Language::c ? std::min(name.find('['), name.size()) : 0, extent);
  const std::uint64_t size = std::uint64_t{element->size} * count.value_or(0);
  return intern({.kind = Type::Kind::array,
                 .name = name,
                 .size = static_cast<std::uint32_t>(std::min<std::uint64_t>(size, UINT32_MAX)),
                 .element = element,
                 .count = count});
}

const Type* TypeTable::builtin(std::string_view name) {
  if (name == "void" || name == "anyopaque") return nothing();
  if (name == "bool" || name == "_Bool") return boolean();
  if (name == "f16" || name == "_Float16") return floating(16);
  if (name == "f32" || name == "float") return floating(32);
  if (name == "f64" || name == "double" || name == "long double") return floating(64);
  if (language_ == Language::csl) {
    if (name == "comptime_int") return comptime_int();
    if (name == "comptime_float") return comptime_float();
    if (name == "cb16" || name == "bf16")
      return floating(16, name == "cb16" ? Type::Style::cb16 : Type::Style::bf16);
    for (const char* sign : {"i", "u"})
      if (const std::uint32_t bits = width_between(name, sign, "")) return integer(bits, *sign == 'i');
    return nullptr;
  }
  if (name == "char")
    return intern({.kind = Type::Kind::integer,
                   .name = "char",
                   .size = 1,
                   .bits = 8,
                   .is_signed = true,
                   .style = Type::Style::character});
  if (name == "size_t" || name == "uintptr_t") return integer(32, false);
  for (const char* sign : {"int", "uint"})
    if (const std::uint32_t bits = width_between(name, sign, "_t")) return integer(bits, *sign == 'i');
  const std::vector<std::string> words = split(name, " ");
  const std::uint32_t bits = width_of_keywords(words);
  return bits == 0 ? nullptr : integer(bits, std::ranges::count(words, "unsigned") == 0);
}

}  // namespace tilevm::values
