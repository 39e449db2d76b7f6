#pragma once

// Converts arrays between the host's number types and the device's.

#include <poplar/Quarter.hpp>
#include <poplar/Type.hpp>
#include <poplar/TypeTraits.hpp>

namespace poplar {

void convertToDeviceType(const Type& type, const void* source, const TypeTraits& traits, void* destination,
                         std::size_t count);
void convertFromDeviceType(const Type& type, const void* source, void* destination, const TypeTraits& traits,
                           std::size_t count);

// The numbers are a gccs::ArrayRef or a container.

template <class Numbers>
void convertToDeviceType(const Type& type, const Numbers& source, void* destination) {
  convertToDeviceType(type, source.data(), TypeTraits::make<typename Numbers::value_type>(), destination,
                      source.size());
}

template <class Numbers>
void convertFromDeviceType(const Type& type, const void* source, Numbers&& destination) {
  convertFromDeviceType(type, source, destination.data(),
                        TypeTraits::make<typename std::decay<Numbers>::type::value_type>(),
                        destination.size());
}

// QUARTER needs these, and other types ignore the metadata. A number that is too large for a quarter becomes
// the largest quarter or, on request, NaN.

void convertToDeviceType(const Type& type, const QuarterMetadata& metadata, const void* source,
                         const TypeTraits& traits, void* destination, std::size_t count,
                         bool nanOnOverflow = false);
void convertFromDeviceType(const Type& type, const QuarterMetadata& metadata, const void* source,
                           void* destination, const TypeTraits& traits, std::size_t count);

template <class Numbers>
void convertToDeviceType(const Type& type, const QuarterMetadata& metadata, const Numbers& source,
                         void* destination, bool nanOnOverflow = false) {
  convertToDeviceType(type, metadata, source.data(), TypeTraits::make<typename Numbers::value_type>(),
                      destination, source.size(), nanOnOverflow);
}

template <class Numbers>
void convertFromDeviceType(const Type& type, const QuarterMetadata& metadata, const void* source,
                           Numbers&& destination) {
  convertFromDeviceType(type, metadata, source, destination.data(),
                        TypeTraits::make<typename std::decay<Numbers>::type::value_type>(),
                        destination.size());
}

}  // namespace poplar
