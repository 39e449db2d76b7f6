#pragma once

// A value shaped like JSON, for profiles and debug information. Asking for the wrong kind throws
// poplar_error.

#include <map>
#include <memory>
#include <poplar/StringRef.hpp>
#include <type_traits>
#include <vector>

namespace poplar {

class ProfileValue {
 public:
  enum class Type { BOOL_, STRING, NUMBER, MAP, VECTOR };
  using Boolean = bool;
  using Number = double;
  using String = std::string;
  using Vector = std::vector<ProfileValue>;
  using Map = std::map<std::string, ProfileValue>;

  ProfileValue() = default;
  ProfileValue(String text) : type_(Type::STRING), text_(std::move(text)) {}
  ProfileValue(const char* text) : ProfileValue(String(text)) {}
  ProfileValue(StringRef text) : ProfileValue(text.cloneAsString()) {}
  ProfileValue(Vector items);
  ProfileValue(Map items);
  template <class T, typename std::enable_if<std::is_arithmetic<T>::value, bool>::type = true>
  ProfileValue(T number)
      : type_(std::is_same<T, bool>::value ? Type::BOOL_ : Type::NUMBER),
        number_(static_cast<double>(number)) {}

  Type type() const { return type_; }
  const String& asString() const { return expect(Type::STRING).text_; }
  bool asBool() const { return expect(Type::BOOL_).number_ != 0; }
  double asDouble() const { return expect(Type::NUMBER).number_; }
  std::int64_t asInt() const { return static_cast<std::int64_t>(asDouble()); }
  std::uint64_t asUint() const { return static_cast<std::uint64_t>(asDouble()); }
  const Map& asMap() const { return *expect(Type::MAP).map_; }
  const Vector& asVector() const { return *expect(Type::VECTOR).vector_; }

  std::size_t size() const;
  const ProfileValue* getOrNull(StringRef key) const;
  const ProfileValue& operator[](StringRef key) const;
  const ProfileValue& operator[](std::size_t index) const;
  std::vector<std::uint64_t> toUintVector() const;
  double sumDouble() const;
  std::int64_t sumInt() const { return static_cast<std::int64_t>(sumDouble()); }
  std::uint64_t sumUint() const { return static_cast<std::uint64_t>(sumDouble()); }
  std::string toJSON(bool prettyPrint = false) const;
  std::string toCBOR() const;

 private:
  const ProfileValue& expect(Type type) const;

  Type type_ = Type::NUMBER;
  double number_ = 0;
  String text_;
  std::shared_ptr<const Vector> vector_;
  std::shared_ptr<const Map> map_;
};

inline void serializeToJSON(std::ostream& out, const ProfileValue& value, bool prettyPrint = false) {
  out << value.toJSON(prettyPrint);
}

// The tag is CBOR's 55799, which marks a file as CBOR.
inline void serializeToCBOR(std::ostream& out, const ProfileValue& value, bool withTag = true) {
  out << (withTag ? "\xd9\xd9\xf7" : "") << value.toCBOR();
}

}  // namespace poplar
