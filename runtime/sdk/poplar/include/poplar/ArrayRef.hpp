#pragma once

// A read-only view of elements, for parameters. A list in braces lives until the call has returned.

#include <algorithm>
#include <gccs/ArrayRef.hpp>
#include <initializer_list>
#include <poplar/Core.hpp>

namespace poplar {

template <class T>
class ArrayRef : public gccs::ArrayRef<const T> {
  using Base = gccs::ArrayRef<const T>;

 public:
  constexpr ArrayRef() {}
  constexpr ArrayRef(const T* first, std::size_t count) : Base(first, count) {}
  constexpr ArrayRef(const std::initializer_list<T>& items) : Base(items.begin(), items.size()) {}
  template <class Allocator>
  ArrayRef(const std::vector<T, Allocator>& items) : Base(items) {}
  template <std::size_t N>
  ArrayRef(const std::array<T, N>& items) : Base(items) {}
  template <std::size_t N>
  constexpr ArrayRef(const T (&items)[N]) : Base(items, N) {}
  constexpr ArrayRef(const gccs::ArrayRef<T>& items) : Base(items) {}

  friend bool operator==(const ArrayRef& a, const ArrayRef& b) {
    return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin());
  }
  friend bool operator!=(const ArrayRef& a, const ArrayRef& b) { return !(a == b); }
};

}  // namespace poplar
