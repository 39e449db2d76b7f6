#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

#include <algorithm>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {
namespace {

struct TypeRow {
  std::string_view name;
  ElementType element;
};

constexpr auto signed_kind = ElementType::Kind::signed_integer;
constexpr auto unsigned_kind = ElementType::Kind::unsigned_integer;
constexpr auto float_kind = ElementType::Kind::floating;

// A Type is an index into this. On a tile, char is signed and long has 32 bits.
constexpr TypeRow type_table[] = {{"<no type>", {}},
                                  {"bool", {unsigned_kind, 1}},
                                  {"char", {signed_kind, 1}},
                                  {"unsigned char", {unsigned_kind, 1}},
                                  {"signed char", {signed_kind, 1}},
                                  {"unsigned short", {unsigned_kind, 2}},
                                  {"short", {signed_kind, 2}},
                                  {"unsigned int", {unsigned_kind, 4}},
                                  {"int", {signed_kind, 4}},
                                  {"unsigned long", {unsigned_kind, 4}},
                                  {"long", {signed_kind, 4}},
                                  {"unsigned long long", {unsigned_kind, 8}},
                                  {"long long", {signed_kind, 8}},
                                  {"quarter", {float_kind, 1}},
                                  {"quarter_metadata", {unsigned_kind, 1}},
                                  {"half", {float_kind, 2}},
                                  {"float", {float_kind, 4}}};

constexpr poplar::Type::Index index_of_type(std::string_view name) {
  return {static_cast<unsigned>(std::ranges::find(type_table, name, &TypeRow::name) - type_table)};
}

void convert(ElementType from, const void* source, ElementType to, void* destination, std::size_t count,
             bool to_bool) {
  if (from == element_of(poplar::QUARTER) || to == element_of(poplar::QUARTER))
    refuse<poplar::tensor_metadata_error>("quarters cannot be converted without their metadata");
  const auto* in = static_cast<const std::uint8_t*>(source);
  auto* out = static_cast<std::uint8_t*>(destination);
  if (from == to && !to_bool) {
    std::copy_n(in, count * from.bytes, out);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    const Number value = load_element(from, in + index * from.bytes);
    store_element(to, to_bool ? Number::whole(value.real != 0 ? 1 : 0) : value, out + index * to.bytes);
  }
}

}  // namespace

ElementType element_of(const poplar::Type& type) {
  if (type == poplar::Type()) refuse<poplar::type_error>("this Type has not been given a value");
  return type_table[type.hash()].element;
}

ElementType element_of(const poplar::TypeTraits& traits) {
  if (traits.size > sizeof(double))
    refuse<poplar::type_error>("the device has no numbers of {} bytes", traits.size);
  return {traits.isFloat    ? float_kind
          : traits.isSigned ? signed_kind
                            : unsigned_kind,
          static_cast<std::uint32_t>(traits.size)};
}

std::string_view name_of(const poplar::Type& type) { return type_table[type.hash()].name; }

std::optional<poplar::Type> type_named(std::string_view name) {
  const poplar::Type::Index index = index_of_type(name);
  return index.value < std::size(type_table) ? std::optional(poplar::Type(index)) : std::nullopt;
}

Bytes to_device(const poplar::Type& type, const void* values, const poplar::TypeTraits& traits,
                std::size_t count) {
  Bytes bytes(count * size_of(type));
  poplar::convertToDeviceType(type, values, traits, bytes.data(), count);
  return bytes;
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

constinit Type BOOL(core::index_of_type("bool")), CHAR(core::index_of_type("char")),
    UNSIGNED_CHAR(core::index_of_type("unsigned char")), SIGNED_CHAR(core::index_of_type("signed char")),
    UNSIGNED_SHORT(core::index_of_type("unsigned short")), SHORT(core::index_of_type("short")),
    UNSIGNED_INT(core::index_of_type("unsigned int")), INT(core::index_of_type("int")),
    UNSIGNED_LONG(core::index_of_type("unsigned long")), LONG(core::index_of_type("long")),
    UNSIGNED_LONGLONG(core::index_of_type("unsigned long long")), LONGLONG(core::index_of_type("long long")),
    QUARTER(core::index_of_type("quarter")), QUARTER_METADATA(core::index_of_type("quarter_metadata")),
    HALF(core::index_of_type("half")), FLOAT(core::index_of_type("float"));

StringRef Type::toString() const { return core::name_of(*this).data(); }
bool Type::isFloatingPoint() const { return core::element_of(*this).kind == core::float_kind; }
bool Type::requiresMetadata() const { return *this == QUARTER; }

// A byte becomes a bool with its bits as they are, as in Poplar.
void convertToDeviceType(const Type& type, const void* source, const TypeTraits& traits, void* destination,
                         std::size_t count) {
  core::convert(core::element_of(traits), source, core::element_of(type), destination, count,
                type == BOOL && traits.size != 1);
}

void convertFromDeviceType(const Type& type, const void* source, void* destination, const TypeTraits& traits,
                           std::size_t count) {
  core::convert(core::element_of(type), source, core::element_of(traits), destination, count, false);
}

}  // namespace poplar
