#include "tilevm/emulator/wse/memo/transition_table.hpp"

namespace tilevm::wse {
namespace {

constexpr std::size_t first_bits = 11;
// A key that is not in its first slot costs the host a mispredicted branch, so the table stays sparse.
constexpr std::size_t slots_per_entry = 6;
constexpr std::size_t most_entry_bytes = 64 << 20;

}  // namespace

TransitionTable::TransitionTable(Arena& arena) : arena_(arena), entries_(most_entry_bytes) {
  grow(first_bits);
}

void TransitionTable::put(const View& view, std::uint32_t offset) {
  std::size_t place = view.home_of(reinterpret_cast<const Entry*>(entries_.data() + offset)->key);
  while (view.slots_[place].load(std::memory_order_relaxed) != 0) ++place;
  view.slots_[place].store(offset, std::memory_order_release);
}

// The earlier transitions are mostly the commoner, and so get the first choice of slots again.
void TransitionTable::grow(std::size_t bits) {
  // A search never wraps round, so all entries and a free slot have room behind the last home.
  const std::size_t homes = std::size_t{1} << bits;
  const std::size_t slots = homes + homes / slots_per_entry + 1;
  View& view = *arena_.make<View>();
  view.slots_ = reinterpret_cast<Slot*>(arena_.allocate(slots * sizeof(Slot), alignof(Slot)));
  view.shift_ = 64 - bits;
  view.entries_ = entries_.data();
  for (std::uint32_t offset = sizeof(Entry); offset < size_; offset += sizeof(Entry)) put(view, offset);
  view_.store(&view, std::memory_order_release);
}

void TransitionTable::add(const TickKey& key, const Transition& transition) {
  if (size_ == entries_.size() || view().find(key) != nullptr) return;
  const std::size_t bits = 64 - view().shift_;
  if (slots_per_entry * (size_ / sizeof(Entry)) > std::size_t{1} << bits) grow(bits + 1);
  new (entries_.data() + size_) Entry{transition, key};
  put(view(), std::exchange(size_, size_ + sizeof(Entry)));
}

}  // namespace tilevm::wse
