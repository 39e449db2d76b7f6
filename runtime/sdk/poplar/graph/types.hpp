#pragma once

// The sizes and names of element types, and converting numbers to and from them.

#include <optional>
#include <poplar/TypeConversion.hpp>
#include <string_view>

#include "tilevm/runtime/data/values.hpp"

namespace tilevm::ipu::sdk {

// Throws type_error for a Type that has never been set.
ElementType element_of(const poplar::Type& type);
ElementType element_of(const poplar::TypeTraits& traits);
inline std::uint32_t size_of(const poplar::Type& type) { return element_of(type).bytes; }

std::string_view name_of(const poplar::Type& type);
std::optional<poplar::Type> type_named(std::string_view name);

Bytes to_device(const poplar::Type& type, const void* values, const poplar::TypeTraits& traits,
                std::size_t count);

}  // namespace tilevm::ipu::sdk
