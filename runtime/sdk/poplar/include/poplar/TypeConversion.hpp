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

template <class T>
void convertToDeviceType(const Type& type, gccs::ArrayRef<T> source, void* destination) {
  convertToDeviceType(type, source.data(), TypeTraits::make<T>(), destination, source.size());
}

template <class T>
void convertFromDeviceType(const Type& type, const void* source, gccs::ArrayRef<T> destination) {
  convertFromDeviceType(type, source, destination.data(), TypeTraits::make<T>(), destination.size());
}

// Only QUARTER would need the metadata.
template <class T>
void convertToDeviceType(const Type& type, const QuarterMetadata&, gccs::ArrayRef<T> source,
                         void* destination) {
  convertToDeviceType(type, source, destination);
}

template <class T>
void convertFromDeviceType(const Type& type, const QuarterMetadata&, const void* source,
                           gccs::ArrayRef<T> destination) {
  convertFromDeviceType(type, source, destination);
}

}  // namespace poplar
