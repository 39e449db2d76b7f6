#pragma once

// Compares structures by a list of their members. This needs C++17, as poplibs does.

#include <tuple>

namespace gccs {

template <class... Members>
class StructHelper {
 public:
  constexpr StructHelper(Members... members) : members_(members...) {}

  template <class T>
  constexpr bool lt(const T& a, const T& b) const {
    return tie(a) < tie(b);
  }
  template <class T>
  constexpr bool eq(const T& a, const T& b) const {
    return tie(a) == tie(b);
  }

 private:
  template <class T>
  constexpr auto tie(const T& object) const {
    return std::apply([&object](auto... members) { return std::tie(object.*members...); }, members_);
  }

  std::tuple<Members...> members_;
};

template <class... Members>
constexpr StructHelper<Members...> makeStructHelper(Members... members) {
  return {members...};
}

}  // namespace gccs
