#pragma once

// A view of text, for parameters.

#include <cstring>
#include <ostream>
#include <poplar/ArrayRef.hpp>
#include <string>

namespace poplar {

class StringRef : public ArrayRef<char> {
 public:
  constexpr StringRef() {}
  constexpr StringRef(const char* text, std::size_t length) : ArrayRef(text, length) {}
  StringRef(const char* text) : ArrayRef(text, text != nullptr ? std::strlen(text) : 0) {}
  StringRef(const std::string& text) : ArrayRef(text.data(), text.size()) {}

  std::string cloneAsString() const { return std::string(begin(), end()); }
  operator std::string() const { return cloneAsString(); }

  friend bool operator==(const StringRef& a, const StringRef& b) {
    return a.cloneAsString() == b.cloneAsString();
  }
  friend bool operator!=(const StringRef& a, const StringRef& b) { return !(a == b); }
  friend bool operator<(const StringRef& a, const StringRef& b) {
    return a.cloneAsString() < b.cloneAsString();
  }
  friend std::string operator+(const StringRef& a, const StringRef& b) {
    return a.cloneAsString() + b.cloneAsString();
  }
  friend std::ostream& operator<<(std::ostream& out, const StringRef& text) {
    return out << text.cloneAsString();
  }
};

}  // namespace poplar
