#pragma once

// Turns values into bytes for another process that runs the same build of tilevm, and back. Plain data
// travels as it lies in memory, so it must hold no pointer. Strings, containers, optionals and shared
// pointers travel by their contents, and so does a structure for which `packed_members` is given.

#include <cstring>
#include <memory>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "tilevm/support/bytes.hpp"

namespace tilevm {

// How many members a structure has. If it gains one, the build stops until this is raised.
template <class Structure>
inline constexpr std::size_t packed_members = 0;
template <class First, class Second>
inline constexpr std::size_t packed_members<std::pair<First, Second>> = 2;

namespace packing {

template <class Value>
concept Plain = std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value> && !std::ranges::view<Value>;

template <class Value>
concept PlainArray = std::ranges::contiguous_range<Value> && Plain<std::ranges::range_value_t<Value>>;

template <class Value>
concept Nullable = requires(Value value) { value.reset(); };

template <class Value>
concept Map = requires { typename Value::mapped_type; };

template <class Structure>
void visit_members(Structure& value, const auto& visit) {
  constexpr std::size_t count = packed_members<std::remove_const_t<Structure>>;
  if constexpr (count == 2) {
    auto& [a, b] = value;
    visit(a, b);
  } else if constexpr (count == 3) {
    auto& [a, b, c] = value;
    visit(a, b, c);
  } else if constexpr (count == 4) {
    auto& [a, b, c, d] = value;
    visit(a, b, c, d);
  } else if constexpr (count == 5) {
    auto& [a, b, c, d, e] = value;
    visit(a, b, c, d, e);
  } else if constexpr (count == 6) {
    auto& [a, b, c, d, e, f] = value;
    visit(a, b, c, d, e, f);
  } else if constexpr (count == 7) {
    auto& [a, b, c, d, e, f, g] = value;
    visit(a, b, c, d, e, f, g);
  } else {
    static_assert(count == 9, "give this type's packed_members, or add a case for their number");
    auto& [a, b, c, d, e, f, g, h, i] = value;
    visit(a, b, c, d, e, f, g, h, i);
  }
}

}  // namespace packing

class Packer {
 public:
  void put(const auto&... values) { (put_one(values), ...); }

  std::size_t size() const { return bytes_.size(); }
  Bytes take() { return std::exchange(bytes_, {}); }

 private:
  template <class Value>
  void put_one(const Value& value) {
    if constexpr (packing::Plain<Value>) {
      append_record(bytes_, value);
    } else if constexpr (packing::Nullable<Value>) {
      put(static_cast<bool>(value));
      if (value) put(*value);
    } else if constexpr (packing::PlainArray<Value>) {
      put(std::uint64_t{value.size()});
      const auto* const first = reinterpret_cast<const std::uint8_t*>(value.data());
      bytes_.insert(bytes_.end(), first, first + std::span(value).size_bytes());
    } else if constexpr (packing::Map<Value>) {
      put(std::uint64_t{value.size()});
      for (const auto& [key, mapped] : value) put(key, mapped);
    } else if constexpr (std::ranges::range<Value>) {
      put(std::uint64_t{value.size()});
      for (const auto& element : value) put(element);
    } else {
      packing::visit_members(value, [this](const auto&... members) { this->put(members...); });
    }
  }

  Bytes bytes_;
};

// Reads values in the order in which they were put. A ByteView that it gives lies within the message.
class Unpacker {
 public:
  explicit Unpacker(ByteView message) : rest_(message) {}

  void get(auto&... values) { (get_one(values), ...); }

  template <class Value>
  Value next() {
    Value value{};
    get_one(value);
    return value;
  }

  bool at_end() const { return rest_.empty(); }

 private:
  template <class Value>
  void get_one(Value& value) {
    if constexpr (packing::Plain<Value>) {
      std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    } else if constexpr (std::is_same_v<Value, ByteView>) {
      value = take(length());
    } else if constexpr (packing::Nullable<Value>) {
      value.reset();
      if (next<bool>()) get_pointee(value);
    } else if constexpr (packing::PlainArray<Value>) {
      value.resize(length());
      const ByteView bytes = take(std::span(value).size_bytes());
      if (!bytes.empty()) std::memcpy(static_cast<void*>(value.data()), bytes.data(), bytes.size());
    } else if constexpr (packing::Map<Value>) {
      for (std::size_t left = length(); left != 0; --left) get(value[next<typename Value::key_type>()]);
    } else if constexpr (std::ranges::range<Value>) {
      value.resize(length());
      for (auto& element : value) get(element);
    } else {
      packing::visit_members(value, [this](auto&... members) { this->get(members...); });
    }
  }

  template <class Value>
  void get_pointee(std::optional<Value>& value) {
    value = next<Value>();
  }

  template <class Value>
  void get_pointee(std::shared_ptr<Value>& value) {
    value = std::make_shared<Value>(next<Value>());
  }

  // Every element takes at least a byte, so a length cannot exceed what is left.
  std::size_t length() {
    const auto count = next<std::uint64_t>();
    check_left(count);
    return count;
  }

  ByteView take(std::size_t size) {
    check_left(size);
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

  void check_left(std::uint64_t size) const {
    if (size > rest_.size()) throw std::runtime_error("a message from another process is cut short");
  }

  ByteView rest_;
};

Bytes pack(const auto&... values) {
  Packer packer;
  packer.put(values...);
  return packer.take();
}

template <class Value>
Value unpack(ByteView message) {
  return Unpacker(message).next<Value>();
}

}  // namespace tilevm
