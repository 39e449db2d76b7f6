#pragma once

// The messages between the debugger and its copies. Both ends are forks of one process, so plain data,
// pointers included, travels as it lies in memory.

#include <cstring>
#include <optional>
#include <ranges>
#include <tuple>

#include "tilevm/support/platform/local_socket.hpp"

namespace tilevm::debug {

// A value is plain data, an optional, a tuple, a container, a structure with a method `fields` that ties
// them, or a structure of two members.
class Message {
 public:
  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      append_record(bytes_, value);
    } else if constexpr (requires { value.has_value(); }) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (std::ranges::range<Value>) {
      put(value.size());
      if constexpr (std::is_same_v<Value, Bytes>)
        bytes_.insert(bytes_.end(), value.begin(), value.end());
      else
        for (const auto& element : value) put(element);
    } else {
      std::apply([&](const auto&... each) { (put(each), ...); }, parts_of(const_cast<Value&>(value)));
    }
  }

  template <class Value>
  void take(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      std::memcpy(static_cast<void*>(&value), &bytes_.at(taken_), sizeof value);
      taken_ += sizeof value;
    } else if constexpr (requires { value.has_value(); }) {
      if (take<bool>()) take(value.emplace());
    } else if constexpr (requires { typename Value::mapped_type; }) {
      for (auto count = take<std::size_t>(); count != 0; --count)
        take(value[take<typename Value::key_type>()]);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
      const auto size = take<std::size_t>();
      value.assign(bytes_.data() + taken_, bytes_.data() + taken_ + size);
      taken_ += size;
    } else if constexpr (std::ranges::range<Value>) {
      value.resize(take<std::size_t>());
      for (auto& element : value) take(element);
    } else {
      std::apply([&](auto&... each) { (take(each), ...); }, parts_of(value));
    }
  }

  template <class Value>
  Value take() {
    Value value{};
    take(value);
    return value;
  }

  // These two fail if the other process has gone.

  bool send(const LocalSocket& socket) {
    const std::size_t size = bytes_.size() - sizeof size;
    std::memcpy(bytes_.data(), &size, sizeof size);
    return socket.send(bytes_);
  }

  static std::optional<Message> receive(const LocalSocket& socket) {
    std::size_t size = 0;
    if (!socket.receive(bytes_in(size))) return std::nullopt;
    Message message;
    message.bytes_.resize(sizeof size + size);
    if (!socket.receive(std::span(message.bytes_).subspan(sizeof size))) return std::nullopt;
    return message;
  }

 private:
  template <class Value>
  static auto parts_of(Value& value) {
    if constexpr (requires { value.fields(); }) {
      return value.fields();
    } else if constexpr (requires { std::tuple_size<Value>::value; }) {
      return std::apply([](auto&... each) { return std::tie(each...); }, value);
    } else {
      auto& [first, second] = value;
      return std::tie(first, second);
    }
  }

  // The size of the rest comes first.
  Bytes bytes_ = Bytes(sizeof(std::size_t));
  std::size_t taken_ = sizeof(std::size_t);
};

}  // namespace tilevm::debug
