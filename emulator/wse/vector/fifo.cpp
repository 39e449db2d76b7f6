#include "tilevm/emulator/wse/vector/fifo.hpp"

#include "tilevm/emulator/wse/pe/tasks.hpp"

namespace tilevm::wse {
namespace {

constexpr std::size_t buffer_field = offsetof(FifoRecord, buffer);
constexpr std::size_t capacity_field = offsetof(FifoRecord, buffer_words);
constexpr std::size_t head_field = offsetof(FifoRecord, head);
constexpr std::size_t fill_field = offsetof(FifoRecord, fill);
constexpr std::size_t events_field = offsetof(FifoRecord, events);

// Shifts within FifoRecord::events. An event is the two-bit number of words that the refused operation
// needed.
constexpr int empty_event = 0;
constexpr int full_event = 2;

}  // namespace

bool Fifo::can_pop() { return suffices(get(fill_field), empty_event); }

bool Fifo::can_push() {
  return suffices(get(capacity_field) - std::min(get(fill_field), get(capacity_field)), full_event);
}

Word Fifo::pop() {
  const unsigned first = get(head_field);
  Word value = 0;
  for (unsigned word = 0; word < words_; ++word) value |= load(address_of(first + word)) << 16 * word;
  set(head_field, (first + words_) % std::max(get(capacity_field), 1U));
  set(fill_field, get(fill_field) - words_);
  end_event(get(capacity_field) - get(fill_field), full_event, offsetof(FifoRecord, pop_task));
  return value;
}

void Fifo::push(Word value) {
  const unsigned tail = get(head_field) + get(fill_field);
  for (unsigned word = 0; word < words_; ++word) store(address_of(tail + word), value >> 16 * word);
  set(fill_field, get(fill_field) + words_);
  end_event(get(fill_field), empty_event, offsetof(FifoRecord, push_task));
}

void Fifo::set_length(bool of_writes, std::uint32_t length) {
  set(of_writes ? offsetof(FifoRecord, write_length) : offsetof(FifoRecord, read_length), length);
}

Word Fifo::load(std::uint16_t address) {
  std::vector<Effect>* effects = std::exchange(tick_.effects, nullptr);
  const Word value = tick_.load(address, 2);
  tick_.effects = effects;
  return value;
}

void Fifo::store(std::uint16_t address, Word value) {
  std::vector<Effect>* effects = std::exchange(tick_.effects, nullptr);
  tick_.store(address, 2, value);
  tick_.effects = effects;
}

std::uint16_t Fifo::address_of(unsigned position) {
  return static_cast<std::uint16_t>(get(buffer_field) + 2 * (position % std::max(get(capacity_field), 1U)));
}

bool Fifo::suffices(unsigned available, int event_shift) {
  if (available >= words_) return true;
  set(events_field, (get(events_field) & ~(3U << event_shift)) | words_ << event_shift);
  return false;
}

void Fifo::end_event(unsigned available, int event_shift, std::size_t task_field) {
  const unsigned needed = get(events_field) >> event_shift & 3;
  if (needed == 0 || available < needed) return;
  set(events_field, get(events_field) & ~(3U << event_shift));
  if (const unsigned task = get(task_field)) activate(tick_, task - 1);
}

}  // namespace tilevm::wse
