#pragma once

// The C++ functions that Python can call by name, and how their arguments and results travel as JSON.
// tilevm_ffi.py is the other half.

#include <any>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <stdexcept>

namespace tilevm::python {

// An argument of the wrong type or range. Python raises a TypeError.
struct BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Unwinds a call in which Python code has raised an exception. Python still holds that exception.
struct RaisedInPython {};

// A C function that Python supplies. It returns 0, or else has raised an exception.
template <class... Arguments>
struct Callback {
  int (*function)(Arguments...) = nullptr;

  // The sanitizer would read a type's signature from before the code, and ctypes' closures have none.
  [[clang::no_sanitize("function")]] bool raises(Arguments... arguments) const {
    return function(arguments...) != 0;
  }
};

// How one type is read from JSON and written to it.
template <class T, class = void>
struct Conversion : nlohmann::adl_serializer<T> {};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t,
                                  double, std::allocator, Conversion>;

// The JSON library would silently truncate a number.
template <std::unsigned_integral T>
  requires(!std::same_as<T, bool>)
struct Conversion<T> : nlohmann::adl_serializer<T> {
  static void from_json(const auto& json, T& value) {
    const auto* number = json.template get_ptr<const std::uint64_t*>();
    if (number == nullptr || *number > std::numeric_limits<T>::max())
      throw BadArgument(json.dump() + " is not a whole number from 0 to " +
                        std::to_string(std::numeric_limits<T>::max()));
    value = static_cast<T>(*number);
  }
};

// Python's `bytes` arrive as a list of numbers, since a file's name need not be UTF-8.
template <>
struct Conversion<std::string> : nlohmann::adl_serializer<std::string> {
  static void from_json(const auto& json, std::string& text) {
    if (!json.is_array()) return nlohmann::from_json(json, text);
    const auto bytes = json.template get<std::vector<std::uint8_t>>();
    text.assign(bytes.begin(), bytes.end());
  }
};

template <class T>
struct Conversion<std::optional<T>> {
  static void from_json(const auto& json, std::optional<T>& value) {
    if (!json.is_null()) value = json.template get<T>();
  }
  static void to_json(auto& json, const std::optional<T>& value) {
    if (value) json = *value;
  }
};

template <class Pointer>
Pointer pointer_in(const auto& json) {
  return reinterpret_cast<Pointer>(json.template get<std::uintptr_t>());
}

// An array stays in Python's memory, and arrives as its address and its size in bytes.
template <class T>
struct Conversion<std::span<T>> {
  static void from_json(const auto& json, std::span<T>& values) {
    values = {pointer_in<T*>(json.at(0)), json.at(1).template get<std::size_t>() / sizeof(T)};
  }
};

template <class... Arguments>
struct Conversion<Callback<Arguments...>> {
  static void from_json(const auto& json, Callback<Arguments...>& callback) {
    callback.function = pointer_in<decltype(callback.function)>(json);
  }
};

// An object travels as the address of a std::any, which Python owns until it calls tilevm_python_release.
template <class T>
struct Conversion<std::shared_ptr<T>> {
  static void from_json(const auto& json, std::shared_ptr<T>& object) {
    const auto* held = std::any_cast<std::shared_ptr<T>>(pointer_in<std::any*>(json));
    if (held == nullptr) throw BadArgument("the object has been released, or is of another class");
    object = *held;
  }
  static void to_json(auto& json, const std::shared_ptr<T>& object) {
    json = reinterpret_cast<std::uintptr_t>(new std::any(object));
  }
};

class Functions {
 public:
  void add(const std::string& name, auto function) { functions_[name] = over_json(std::function(function)); }

  Json call(const std::string& name, const Json& arguments) const { return functions_.at(name)(arguments); }

 private:
  using JsonFunction = std::function<Json(const Json&)>;

  template <class Result, class... Parameters>
  static JsonFunction over_json(std::function<Result(Parameters...)> function) {
    return [function](const Json& json) {
      std::tuple<std::remove_cvref_t<Parameters>...> arguments;
      std::size_t position = 0;
      std::apply([&](auto&... each) { (json.at(position++).get_to(each), ...); }, arguments);
      Json result;
      if constexpr (std::is_void_v<Result>)
        std::apply(function, arguments);
      else
        result = std::apply(function, arguments);
      return result;
    };
  }

  std::map<std::string, JsonFunction> functions_;
};

// What the package `tilevm` calls, and what the package `cerebras` calls.
void add_library_functions(Functions& functions);
void add_wafer_functions(Functions& functions);

}  // namespace tilevm::python
