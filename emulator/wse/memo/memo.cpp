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

// A state gets this number once the others have run out. None of its transitions is kept.
constexpr std::uint32_t no_number = 1;
constexpr std::uint32_t first_number = no_number + 1 + UINT16_MAX;

std::string_view bytes_of(const Action& action) {
  const auto bytes = []<class Kind>(const Kind& own) {
    static_assert(std::is_empty_v<Kind> || std::has_unique_object_representations_v<Kind>);
    return std::string_view(reinterpret_cast<const char*>(&own), std::is_empty_v<Kind> ? 0 : sizeof own);
  };
  return std::visit(bytes, action);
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

std::size_t Memo::Hash::operator()(const Wiring& wiring) const {
  return Hasher()
      .list(std::span<const Forwarding>(wiring.forwardings))
      .list(std::span<Stream* const>(wiring.streams))
      .result();
}

std::size_t Memo::Hash::operator()(const Effects& effects) const {
  Hasher hasher;
  for (const Action& action : effects.actions)
    hasher.numbers(action.index()).list(std::span<const char>(bytes_of(action)));
  return hasher.numbers(reinterpret_cast<std::uintptr_t>(effects.wiring), effects.rerouted).result();
}

bool Memo::Same::operator()(const Effects& one, const Effects& other) const {
  const auto is_same = [](const Action& own, const Action& others) {
    return own.index() == others.index() && bytes_of(own) == bytes_of(others);
  };
  return one.wiring == other.wiring && one.rerouted == other.rerouted &&
         one.rerouted_moves == other.rerouted_moves && one.runs_main_thread == other.runs_main_thread &&
         std::ranges::equal(one.actions, other.actions, is_same);
}

std::size_t Memo::Hash::operator()(const ControlState& state) const {
  const TaskState& tasks = state.tasks;
  Hasher hasher;
  for (const QueuedWavelet& wavelet : state.wavelets)
    hasher.numbers(wavelet.colour | wavelet.side << 8 | wavelet.arrival << 16 |
                   std::uint64_t{wavelet.command} << 32);
  for (const StreamShape* shape : state.streams) hasher.numbers(reinterpret_cast<std::uintptr_t>(shape));
  for (const LinkLoad load : state.link_loads)
    hasher.numbers(load.side | load.colour << 8 | load.wavelets << 16);
  return hasher
      .numbers(reinterpret_cast<std::uintptr_t>(state.setup), state.activity, state.first_colour,
               state.colours_in_play, state.datapath_from.has_value(), tasks.activated, tasks.blocked,
               tasks.served, tasks.handlers_due, tasks.high_priority)
      .result();
}

const Setup* Memo::intern(const Setup& setup) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = setups_.insert(setup);
  if (is_new)
    interned_bytes_ +=
        node_overhead + sizeof setup + bytes_held_by(setup.lanes) + bytes_held_by(setup.other_entries);
  return &*place;
}

// Streams that differ only in their times share a plan, which belongs to the shape without times.
const StreamShape& Memo::shape_of(const Stream& stream) {
  if (const auto known = shapes_.find(stream); known != shapes_.end()) return *known;
  interned_bytes_ += node_overhead + sizeof(StreamShape);
  // The plan plays no part in finding a shape, and Pe::streams cannot show a stream that is const.
  auto& added = const_cast<StreamShape&>(*shapes_.insert({stream}).first);
  if (stream.finished) return added;
  Stream timeless = stream;
  timeless.ready_at = 0;
  timeless.queue_free_at = {};
  added.plan = timeless == stream ? arena_.make<StreamPlan>(added.stream) : shape_of(timeless).plan;
  return added;
}

const StreamShape* Memo::intern(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  return &shape_of(stream);
}

const Wiring* Memo::intern(const Wiring& wiring) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = wirings_.insert(wiring);
  if (is_new) interned_bytes_ += node_overhead + sizeof wiring + bytes_held_by(wiring.streams);
  return &*place;
}

const Effects* Memo::intern(const Effects& effects) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = effects_.insert(effects);
  if (is_new) interned_bytes_ += node_overhead + sizeof effects + bytes_held_by(effects.actions);
  return &*place;
}

const KnownState& Memo::intern(const ControlState& state) {
  const std::lock_guard lock(mutex_);
  if (const auto known = states_.find(state); known != states_.end()) return *known;
  // The arrival plays no part in finding a state.
  auto& added = const_cast<KnownState&>(*states_.insert({state}).first);
  const std::uint64_t first = first_number + state_numbers_;
  state_numbers_ += state.longest_wait + 1;
  const bool has_room = first_number + state_numbers_ <= UINT32_MAX;
  added.arrival = {.to = &added,
                   .numbers = {has_room ? static_cast<std::uint32_t>(first) : no_number, state.longest_wait}};
  interned_bytes_ += 2 * node_overhead + sizeof added + bytes_held_by(state.wavelets);
  return added;
}

KnownDetails Memo::intern(std::span<const std::uint64_t> details) {
  const auto bytes_at = [&](const std::uint64_t* words) {
    return std::string_view(reinterpret_cast<const char*>(words), details.size_bytes());
  };
  const std::lock_guard lock(mutex_);
  auto known = details_.find(bytes_at(details.data()));
  if (known == details_.end()) {
    auto* copy = arena_.allocate<std::uint64_t>(details.size());
    std::ranges::copy(details, copy);
    const std::size_t id = std::min<std::size_t>(first_details + details_.size(), unknown_details);
    known = details_.emplace(bytes_at(copy), id).first;
    interned_bytes_ += node_overhead;
  }
  return {reinterpret_cast<const std::uint64_t*>(known->first.data()),
          static_cast<std::uint32_t>(details.size()), known->second};
}

// Two threads may record the same tick at once. Either transition is then as good as the other.
void Memo::add(const TickKey& key, const Transition& transition) {
  if (key.state_number() < first_number || key.details() == unknown_details) return;
  const std::lock_guard lock(mutex_);
  transitions_.add(key, transition);
}

}  // namespace tilevm::wse
