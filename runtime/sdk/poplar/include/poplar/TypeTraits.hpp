#pragma once

// Describes one of the host's number types, so that the library can convert its values.

#include <cstddef>
#include <type_traits>

namespace poplar {

struct TypeTraits {
  std::size_t size;
  std::size_t align;
  bool isIntegral;
  bool isFloat;
  bool isSigned;

  template <class T>
  static constexpr bool isSimpleType() {
    return std::is_arithmetic<T>::value || std::is_enum<T>::value;
  }
  bool isSimpleType() const { return isIntegral || isFloat; }

  template <class T>
  static TypeTraits make() {
    static_assert(isSimpleType<T>(), "a value for the device must be a number or an enumerator");
    using Number = typename std::conditional<std::is_enum<T>::value, std::underlying_type<T>,
                                             std::remove_cv<T>>::type::type;
    return {sizeof(T), alignof(T), std::is_integral<Number>::value, std::is_floating_point<Number>::value,
            std::is_signed<Number>::value};
  }

  // The bits of a half, for the functions whose names end in "Half".
  static TypeTraits makeHalf() { return {2, 2, false, true, true}; }
};

}  // namespace poplar
