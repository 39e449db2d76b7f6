#pragma once

// A view of elements that lie one after another, which does not own them.

#include <array>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <vector>

namespace gccs {

template <class T>
class ArrayRef {
  // Adding const is allowed, but a view of base classes would step wrongly.
  template <class U>
  using IfViewable = typename std::enable_if<std::is_convertible<U (*)[], T (*)[]>::value, bool>::type;

 public:
  using value_type = typename std::remove_const<T>::type;
  using size_type = std::size_t;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using const_iterator = const T*;

  constexpr ArrayRef() {}
  constexpr ArrayRef(T* first, std::size_t count) : data_(first), size_(count) {}
  template <class U, class Allocator, IfViewable<U> = true>
  ArrayRef(std::vector<U, Allocator>& items) : ArrayRef(items.data(), items.size()) {}
  template <class U, class Allocator, IfViewable<const U> = true>
  ArrayRef(const std::vector<U, Allocator>& items) : ArrayRef(items.data(), items.size()) {}
  template <class U, std::size_t N, IfViewable<U> = true>
  ArrayRef(std::array<U, N>& items) : ArrayRef(items.data(), N) {}
  template <class U, std::size_t N, IfViewable<const U> = true>
  ArrayRef(const std::array<U, N>& items) : ArrayRef(items.data(), N) {}
  template <std::size_t N>
  constexpr ArrayRef(T (&items)[N]) : ArrayRef(items, N) {}
  template <class U, IfViewable<U> = true>
  constexpr ArrayRef(const ArrayRef<U>& other) : ArrayRef(other.data(), other.size()) {}

  constexpr T* data() const { return data_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T& operator[](std::size_t index) const { return data_[index]; }
  constexpr T& front() const { return data_[0]; }
  constexpr T& back() const { return data_[size_ - 1]; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
  std::reverse_iterator<T*> rbegin() const { return std::reverse_iterator<T*>(end()); }
  std::reverse_iterator<T*> rend() const { return std::reverse_iterator<T*>(begin()); }
  std::vector<value_type> cloneAsVector() const { return std::vector<value_type>(begin(), end()); }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

#if __cplusplus >= 201703L
template <class T, class Allocator>
ArrayRef(std::vector<T, Allocator>&) -> ArrayRef<T>;
template <class T, class Allocator>
ArrayRef(const std::vector<T, Allocator>&) -> ArrayRef<const T>;
template <class T, std::size_t N>
ArrayRef(std::array<T, N>&) -> ArrayRef<T>;
template <class T, std::size_t N>
ArrayRef(const std::array<T, N>&) -> ArrayRef<const T>;
#endif

}  // namespace gccs
