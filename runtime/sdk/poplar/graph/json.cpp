// Options and profile values, and their JSON.

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <poplar/DebugContext.hpp>
#include <poplar/OptionFlags.hpp>

#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace poplar {
namespace {

nlohmann::json json_of(const ProfileValue& value) {
  nlohmann::json json;
  switch (value.type()) {
    case ProfileValue::Type::BOOL_: return value.asBool();
    case ProfileValue::Type::STRING: return value.asString();
    case ProfileValue::Type::NUMBER: {
      const double number = value.asDouble();
      const bool is_whole = std::trunc(number) == number && std::abs(number) < 0x1p53;
      return is_whole ? nlohmann::json(value.asInt()) : nlohmann::json(number);
    }
    case ProfileValue::Type::MAP:
      json = nlohmann::json::object();
      for (const auto& [key, item] : value.asMap()) json[key] = json_of(item);
      break;
    case ProfileValue::Type::VECTOR:
      json = nlohmann::json::array();
      for (const ProfileValue& item : value.asVector()) json.push_back(json_of(item));
      break;
  }
  return json;
}

}  // namespace

ProfileValue::ProfileValue(Vector items)
    : type_(Type::VECTOR), vector_(std::make_shared<Vector>(std::move(items))) {}
ProfileValue::ProfileValue(Map items) : type_(Type::MAP), map_(std::make_shared<Map>(std::move(items))) {}

const ProfileValue& ProfileValue::expect(Type type) const {
  constexpr const char* names[] = {"a bool", "a string", "a number", "a map", "a vector"};
  if (type != type_)
    core::refuse("this ProfileValue is {}, not {}", names[static_cast<int>(type_)],
                 names[static_cast<int>(type)]);
  return *this;
}

std::size_t ProfileValue::size() const { return type_ == Type::MAP ? map_->size() : asVector().size(); }

const ProfileValue* ProfileValue::getOrNull(StringRef key) const {
  const auto found = asMap().find(key);
  return found != map_->end() ? &found->second : nullptr;
}

const ProfileValue& ProfileValue::operator[](StringRef key) const {
  const ProfileValue* value = getOrNull(key);
  if (value == nullptr)
    core::refuse<missing_profile_data>("this ProfileValue has no member '{}'", key.cloneAsString());
  return *value;
}

const ProfileValue& ProfileValue::operator[](std::size_t index) const {
  if (index >= asVector().size())
    core::refuse<index_error>("this ProfileValue has no item {}: it has {}", index, size());
  return (*vector_)[index];
}

std::vector<std::uint64_t> ProfileValue::toUintVector() const {
  std::vector<std::uint64_t> numbers;
  for (const ProfileValue& item : asVector()) numbers.push_back(item.asUint());
  return numbers;
}

double ProfileValue::sumDouble() const {
  double sum = 0;
  for (const ProfileValue& item : asVector()) sum += item.asDouble();
  return sum;
}

std::string ProfileValue::toJSON(bool prettyPrint) const {
  return json_of(*this).dump(prettyPrint ? 2 : -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string ProfileValue::toCBOR() const {
  std::string bytes;
  nlohmann::json::to_cbor(json_of(*this), bytes);
  return bytes;
}

StringRef OptionFlags::at(StringRef option) const {
  const iterator found = find(option);
  if (found == end())
    core::refuse<invalid_option>("the option '{}' has not been set", option.cloneAsString());
  return found->second;
}

void readJSON(StringRef text, OptionFlags& flags) {
  const auto json = nlohmann::json::parse(text.begin(), text.end(), nullptr, false);
  if (!json.is_object())
    core::refuse<parse_error>("options must be a JSON object, and this is not one: {}", text.cloneAsString());
  for (const auto& [key, value] : json.items())
    flags.set(key, value.is_string() ? value.get<std::string>() : value.dump());
}

void readJSONFromEnv(StringRef variable, OptionFlags& flags) {
  const char* text = std::getenv(variable.cloneAsString().c_str());
  if (text == nullptr || *text == 0) return;
  try {
    readJSON(text, flags);
  } catch (const parse_error& error) {
    core::refuse<parse_error>("{}: {}", variable.cloneAsString(), error.what());
  }
}

DebugInfo::DebugInfo(const DebugContext& context, std::string) : path_(context.getPathName()) {
  static std::atomic<DebugId> count = 0;
  id_ = ++count;
}

}  // namespace poplar
