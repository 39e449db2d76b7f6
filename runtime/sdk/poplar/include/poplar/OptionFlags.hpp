#pragma once

// Options as pairs of a name and a value, both text.

#include <istream>
#include <iterator>
#include <map>
#include <poplar/ProfileValue.hpp>

namespace poplar {

class OptionFlags {
  using Values = std::map<std::string, std::string>;

 public:
  using OptionFlag = Values::value_type;
  using initializer_list = std::initializer_list<OptionFlag>;
  using iterator = Values::const_iterator;
  using const_iterator = iterator;

  OptionFlags() {}
  OptionFlags(initializer_list options) { set(options); }

  void set(StringRef option, StringRef value) { values_[option] = value.cloneAsString(); }
  void set(initializer_list options) {
    for (const OptionFlag& option : options) values_[option.first] = option.second;
  }
  // Throws invalid_option if the option has not been set.
  StringRef at(StringRef option) const;
  iterator find(StringRef option) const { return values_.find(option); }
  iterator begin() const { return values_.begin(); }
  iterator end() const { return values_.end(); }
  std::size_t size() const { return values_.size(); }
  void clear() { values_.clear(); }

  bool operator==(const OptionFlags& other) const { return values_ == other.values_; }
  bool operator!=(const OptionFlags& other) const { return values_ != other.values_; }
  bool operator<(const OptionFlags& other) const { return values_ < other.values_; }

 private:
  Values values_;
};

inline ProfileValue getAsProfileValue(const OptionFlags& flags) {
  return ProfileValue::Map(flags.begin(), flags.end());
}

inline std::ostream& operator<<(std::ostream& out, const OptionFlags& flags) {
  return out << getAsProfileValue(flags).toJSON();
}

// These add the members of a JSON object to `flags`, and throw parse_error for anything else.
void readJSON(StringRef text, OptionFlags& flags);
void readJSONFromEnv(StringRef variable, OptionFlags& flags);
inline void readJSON(std::istream& in, OptionFlags& flags) {
  readJSON(std::string(std::istreambuf_iterator<char>(in), std::istreambuf_iterator<char>()), flags);
}

}  // namespace poplar
