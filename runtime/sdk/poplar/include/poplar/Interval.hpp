#pragma once

// A range of indices, which includes its beginning but not its end.

// poplibs counts on getting <cassert>, <map> and <vector> here.
#include <cassert>
#include <cstddef>
#include <map>
#include <ostream>
#include <tuple>
#include <vector>

namespace poplar {

template <class T>
struct GenericInterval {
  GenericInterval() = default;
  GenericInterval(T first, T last) : begin_(first), end_(last) {}

  const T& begin() const { return begin_; }
  const T& end() const { return end_; }
  const T& lower() const { return begin_; }
  const T& upper() const { return end_; }
  T size() const { return end_ - begin_; }

  friend bool operator==(const GenericInterval& a, const GenericInterval& b) {
    return a.begin_ == b.begin_ && a.end_ == b.end_;
  }
  friend bool operator<(const GenericInterval& a, const GenericInterval& b) {
    return std::tie(a.begin_, a.end_) < std::tie(b.begin_, b.end_);
  }
  friend bool operator!=(const GenericInterval& a, const GenericInterval& b) { return !(a == b); }
  friend bool operator>(const GenericInterval& a, const GenericInterval& b) { return b < a; }
  friend bool operator<=(const GenericInterval& a, const GenericInterval& b) { return !(b < a); }
  friend bool operator>=(const GenericInterval& a, const GenericInterval& b) { return !(a < b); }
  friend std::ostream& operator<<(std::ostream& out, const GenericInterval& interval) {
    return out << '[' << interval.begin_ << ", " << interval.end_ << ')';
  }

 private:
  T begin_ = T();
  T end_ = T();
};

using Interval = GenericInterval<std::size_t>;

}  // namespace poplar
