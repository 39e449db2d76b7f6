#include "tilevm/emulator/wse/memo/memo.hpp"

namespace tilevm::wse {
namespace {

// Hashes need not cover every field, since the tables compare whole values.
class Hasher {
 public:
  Hasher& numbers(auto... values) {
    (mix(static_cast<std::uint64_t>(values)), ...);
    return *this;
  }

  template <class Value>
  Hasher& list(std::span<const Value> values) {
    static_assert(std::has_unique_object_representations_v<Value>);
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return numbers(std::hash<std::string_view>()(bytes));
  }

  std::size_t result() const { return hash_; }

 private:
  void mix(std::uint64_t value) { hash_ = (std::rotl(hash_, 23) ^ value) * 0x9e37'79b9'7f4a'7c15; }

  std::uint64_t hash_ = 0;
};

template <class Value>
std::size_t bytes_held_by(const std::vector<Value>& values) {
  return values.size() * sizeof(Value);
}

// What the host's allocator and a hash table add to each value, roughly.
constexpr std::size_t node_overhead = 96;

template <class Value>
std::span<const Value> copy_into(Arena& arena, std::span<const Value> values) {
  auto* copy = arena.allocate<Value>(values.size());
  std::uninitialized_copy(values.begin(), values.end(), copy);
  return {copy, values.size()};
}

void put_into(TransitionTable& table, const Transition& transition) {
  std::uint32_t hash = transition.hash;
  while (table.slot(hash).load(std::memory_order_relaxed) != nullptr) ++hash;
  table.slot(hash).store(&transition, std::memory_order_release);
  ++table.used;
}

}  // namespace

std::size_t Memo::Hash::operator()(const Setup& setup) const {
  return Hasher()
      .numbers(reinterpret_cast<std::uintptr_t>(setup.code), setup.outward_sides, setup.has_host_call,
               setup.blocked_microthreads, setup.warned)
      .list(std::span<const std::uint8_t>(setup.queues.colours))
      .list(std::span(setup.lanes))
      .result();
}

std::size_t Memo::Hash::operator()(const Stream& stream) const {
  Hasher hasher;
  hasher.numbers(stream.address, stream.done, stream.length, stream.ready_at, stream.queue_free_at[0],
                 stream.queue_free_at[1], stream.index, stream.completion_task);
  for (const Cursor* cursor : {&stream.dest, &stream.first, &stream.second})
    hasher.numbers(cursor->descriptor.address, cursor->descriptor.stride, cursor->colour);
  return hasher.result();
}

std::size_t Memo::Hash::operator()(const ControlState& state) const {
  const TaskState& tasks = state.tasks;
  Hasher hasher;
  for (const QueuedWavelet& wavelet : state.wavelets)
    hasher.numbers(wavelet.colour | wavelet.side << 8 | wavelet.arrival << 16 |
                   std::uint64_t{wavelet.command} << 32);
  for (const Stream* stream : state.streams) hasher.numbers(reinterpret_cast<std::uintptr_t>(stream));
  for (const LinkLoad load : state.link_loads)
    hasher.numbers(load.side | load.colour << 8 | load.wavelets << 16);
  return hasher
      .numbers(reinterpret_cast<std::uintptr_t>(state.setup), state.activity, state.first_colour,
               state.colours_in_play, state.datapath_from.has_value(), tasks.activated, tasks.blocked,
               tasks.served, tasks.handlers_due, tasks.high_priority)
      .result();
}

Memo::Memo() : empty_table_(make_table(1)) {}

const Setup* Memo::intern(const Setup& setup) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = setups_.insert(setup);
  if (is_new)
    interned_bytes_ +=
        node_overhead + sizeof setup + bytes_held_by(setup.lanes) + bytes_held_by(setup.other_entries);
  return &*place;
}

Stream* Memo::intern(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = streams_.insert(stream);
  if (is_new) interned_bytes_ += node_overhead + sizeof stream;
  // Running ahead reads a state's streams through Pe::streams, whose type allows changes.
  return const_cast<Stream*>(&*place);
}

const KnownState& Memo::intern(const ControlState& state) {
  const std::lock_guard lock(mutex_);
  if (const auto known = states_.find(state); known != states_.end()) return *known;
  const KnownState& added = *states_.emplace(state).first;
  added.table = empty_table_;
  interned_bytes_ += 2 * node_overhead + sizeof added + bytes_held_by(state.wavelets);
  return added;
}

TransitionTable* Memo::make_table(std::uint32_t slot_count) {
  const std::size_t size = sizeof(TransitionTable) + slot_count * sizeof(TransitionTable::TableSlot);
  auto* table = new (arena_.allocate(size, alignof(TransitionTable))) TransitionTable{slot_count};
  for (std::uint32_t hash = 0; hash < slot_count; ++hash) std::construct_at(&table->slot(hash), nullptr);
  return table;
}

Transition& Memo::make_transition(const KnownState& to) {
  return *new (arena_.allocate(sizeof(Transition), alignof(Transition)))
      Transition{.likely_next = &never_fits_, .to = &to};
}

const Transition& Memo::arrival_at(const KnownState& state) {
  const std::lock_guard lock(mutex_);
  if (state.arrival == nullptr) state.arrival = &make_transition(state);
  return *state.arrival;
}

// A table is kept at most half full. Other threads may still be reading one that has been replaced.
void Memo::enter(const KnownState& from, const Transition& transition) {
  TransitionTable* table = from.table.load(std::memory_order_relaxed);
  if (2 * (table->used + 1) > table->slot_count) {
    const TransitionTable& old = *std::exchange(table, make_table(4 * table->slot_count));
    for (std::uint32_t hash = 0; hash < old.slot_count; ++hash)
      if (const Transition* known = old.slot(hash).load(std::memory_order_relaxed)) put_into(*table, *known);
  }
  put_into(*table, transition);
  from.table.store(table, std::memory_order_release);
}

// Two threads may record the same tick at once. Either transition is then as good as the other.
const Transition& Memo::add(const KnownState& from, const TickInput& input, const Recording& recording,
                            const KnownState& to) {
  const std::lock_guard lock(mutex_);
  const Occasion& occasion = input.occasion();
  Transition& transition = make_transition(to);
  std::memcpy(&transition.moves, recording.moves.data(), sizeof transition.moves);
  transition.signals = occasion.signals;
  transition.waited = occasion.waited;
  transition.longest_wait = from.control.longest_wait;
  transition.end = recording.end;
  transition.details = copy_into(arena_, input.details());
  transition.actions = copy_into(arena_, std::span(recording.actions));
  transition.occasion = occasion;
  transition.hash = input.hash();
  transition.rerouted = recording.rerouted;
  transition.concerns_main_thread = recording.concerns_main_thread;
  transition.is_simple = occasion.step == MainStep::waits && occasion.last_turns == 0 &&
                         input.details().empty() && recording.actions.empty() && recording.rerouted == 0;
  enter(from, transition);
  return transition;
}

}  // namespace tilevm::wse
