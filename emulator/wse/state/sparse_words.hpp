#pragma once

#include <optional>

#include "tilevm/emulator/wse/state/arena.hpp"

namespace tilevm::wse {

// A small map of 16-bit words, for tables of which a PE uses few entries or none.
class SparseWords {
 public:
  struct Entry {
    bool operator==(const Entry&) const = default;

    std::uint16_t key, word;
  };

  std::span<const Entry> entries() const { return {entries_.data(), entries_.size()}; }

  std::optional<std::uint16_t> find(std::uint32_t key) const {
    for (const auto& [known, word] : entries_)
      if (known == key) return word;
    return std::nullopt;
  }

  void set(std::uint16_t key, std::uint16_t value, Arena& arena) {
    for (auto& [known, word] : entries_) {
      if (known != key) continue;
      word = value;
      return;
    }
    entries_.push_back({key, value}, arena);
  }

 private:
  ArenaVector<Entry> entries_;
};

}  // namespace tilevm::wse
