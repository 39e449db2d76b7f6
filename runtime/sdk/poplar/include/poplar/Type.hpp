#pragma once

// The types of a tensor's elements.

#include <functional>
#include <poplar/StringRef.hpp>

namespace poplar {

class Type {
 public:
  constexpr Type() {}
  Type(const Type&) = default;
  Type& operator=(const Type&) = default;
  // With a destructor, a variable that is never used draws no warning, as some hosts' builds require.
  ~Type() {}

  // The name in C++, such as "unsigned int".
  StringRef toString() const;
  bool isFloatingPoint() const;
  bool requiresMetadata() const;
  std::size_t hash() const { return index_; }

  bool operator==(const Type& other) const { return index_ == other.index_; }
  bool operator!=(const Type& other) const { return index_ != other.index_; }
  bool operator<(const Type& other) const { return index_ < other.index_; }

  // For the library: the type with this place in its table.
  struct Index {
    unsigned value;
  };
  constexpr explicit Type(Index index) : index_(index.value) {}

 private:
  unsigned index_ = 0;
};

inline std::ostream& operator<<(std::ostream& out, const Type& type) { return out << type.toString(); }

// These never change, but hosts bind references to them that are not const.
extern Type BOOL, CHAR, UNSIGNED_CHAR, SIGNED_CHAR, UNSIGNED_SHORT, SHORT, UNSIGNED_INT, INT, UNSIGNED_LONG,
    LONG, UNSIGNED_LONGLONG, LONGLONG, QUARTER, QUARTER_METADATA, HALF, FLOAT;

template <class T>
struct equivalent_device_type;

#define POPLAR_DEFINE_EQUIVALENT(Host, device) \
  template <>                                  \
  struct equivalent_device_type<Host> {        \
    const Type& value = device;                \
  }

POPLAR_DEFINE_EQUIVALENT(bool, BOOL);
POPLAR_DEFINE_EQUIVALENT(char, CHAR);
POPLAR_DEFINE_EQUIVALENT(unsigned char, UNSIGNED_CHAR);
POPLAR_DEFINE_EQUIVALENT(signed char, SIGNED_CHAR);
POPLAR_DEFINE_EQUIVALENT(unsigned short, UNSIGNED_SHORT);
POPLAR_DEFINE_EQUIVALENT(short, SHORT);
POPLAR_DEFINE_EQUIVALENT(unsigned, UNSIGNED_INT);
POPLAR_DEFINE_EQUIVALENT(int, INT);
POPLAR_DEFINE_EQUIVALENT(unsigned long, UNSIGNED_LONG);
POPLAR_DEFINE_EQUIVALENT(long, LONG);
POPLAR_DEFINE_EQUIVALENT(unsigned long long, UNSIGNED_LONGLONG);
POPLAR_DEFINE_EQUIVALENT(long long, LONGLONG);
POPLAR_DEFINE_EQUIVALENT(float, FLOAT);

#undef POPLAR_DEFINE_EQUIVALENT

}  // namespace poplar

namespace std {
template <>
struct hash<poplar::Type> {
  size_t operator()(const poplar::Type& type) const { return type.hash(); }
};
}  // namespace std
