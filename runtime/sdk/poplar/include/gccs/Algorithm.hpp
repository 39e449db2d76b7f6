#pragma once

// Arithmetic on whole numbers that are not negative, which poplibs takes from Graphcore's common library.

#include <type_traits>
#include <utility>

namespace gccs {

template <class T, class U>
constexpr auto floordiv(T dividend, U divisor) -> decltype(dividend / divisor) {
  return dividend / divisor;
}

template <class T, class U>
constexpr auto ceildiv(T dividend, U divisor) -> decltype(dividend / divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

// Gives 0 for a dividend of 0, even if the divisor is 0 too.
template <class T, class U>
constexpr auto ceildiv0(T dividend, U divisor) -> decltype(dividend / divisor) {
  return dividend == 0 ? 0 : ceildiv(dividend, divisor);
}

template <class T, class U>
constexpr auto alignNext(T value, U multiple) -> decltype(value / multiple) {
  return ceildiv(value, multiple) * multiple;
}

template <class T, class U>
constexpr auto alignPrev(T value, U multiple) -> decltype(value / multiple) {
  return value / multiple * multiple;
}

template <class T>
constexpr unsigned ceilLog2(T value) {
  return value <= 1 ? 0 : 1 + ceilLog2(value / 2 + value % 2);
}

template <class T>
constexpr T nthTriangular(T n) {
  return n * (n + 1) / 2;
}

// Of `parts` shares of `total` that differ by at most 1: how many are the larger, and how many the smaller.
template <class T, class U>
constexpr auto balancedPartition(T total, U parts)
    -> std::pair<decltype(total % parts), decltype(total % parts)> {
  return {total % parts, parts - total % parts};
}

}  // namespace gccs
