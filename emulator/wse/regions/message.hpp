#pragma once

// The messages between the processes of a spread wafer. All of them run the same build of tilevm, so plain
// values travel as they lie in memory.

#include <algorithm>

#include "tilevm/support/bytes.hpp"

namespace tilevm::wse {

class MessageWriter {
 public:
  template <class Value>
  void put(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    append_record(bytes_, value);
  }

  // A string, a vector or a span of plain values.
  void put_list(const auto& values) {
    put(values.size());
    const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
    bytes_.insert(bytes_.end(), first, first + values.size() * sizeof *values.data());
  }

  bool empty() const { return bytes_.empty(); }
  // Leaves the writer empty.
  Bytes take() { return std::move(bytes_); }

 private:
  Bytes bytes_;
};

class MessageReader {
 public:
  explicit MessageReader(Bytes bytes) : bytes_(std::move(bytes)) {}

  bool at_end() const { return position_ == bytes_.size(); }
  // The next bytes, which last as long as the reader. Throws Error if the message has too few.
  ByteView get_bytes(std::size_t size);

  template <class Value>
  Value get() {
    Value value{};
    std::ranges::copy(get_bytes(sizeof value), bytes_in(value).begin());
    return value;
  }

  template <class List>
  List get_list() {
    const auto size = get<std::size_t>();
    const ByteView bytes = get_bytes(size * sizeof(typename List::value_type));
    List values(size, typename List::value_type{});
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(values.data()));
    return values;
  }

 private:
  Bytes bytes_;
  std::size_t position_ = 0;
};

}  // namespace tilevm::wse
