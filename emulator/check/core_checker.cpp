#include "tilevm/emulator/check/core_checker.hpp"

#include <algorithm>

#include "tilevm/support/bits.hpp"

namespace tilevm::check {
namespace {

// A tile of a matrix is fetched with a DMA for each row, so a thread may hold many copies at once.
constexpr std::size_t most_fetches = 256;
constexpr Word largest_dma = 2048;
// How finely the data of DMAs is compared and followed.
constexpr Word dma_detail = sizeof(Word);

// To fill its first or last word, a DMA may take a neighbour's value along and write it back as it was.
MemoryAccess without_unchanged_ends(MemoryAccess write, ByteView data, ByteView old) {
  if (std::ranges::equal(data, old)) return write;
  if (std::ranges::equal(data.last(dma_detail), old.last(dma_detail))) write.size -= dma_detail;
  if (std::ranges::equal(data.first(dma_detail), old.first(dma_detail))) {
    write.address += dma_detail;
    write.size -= dma_detail;
  }
  return write;
}

// The object through which the atomic accesses to an address order threads.
std::uint64_t atomic_object(Space space, Word address) { return (std::uint64_t{space} + 1) << 32 | address; }

template <Word size>
jit::Cost check_read(void* context, const void* argument) noexcept {
  Thread& thread = **static_cast<Thread**>(context);
  const auto& site = *static_cast<const AccessSite*>(argument);
  if (site.loaded == 0) return 0;
  const Word address = thread.masks[passed_address];
  const Stamp now = thread.now | site.slot;
  thread.settle_loads(site);
  if (!thread.memory->try_read<size>(address, now, thread.clock)) return jit::Helper::refusal;
  thread.note_load(site, {now, address, size, site.loaded});
  return 0;
}

template <Word size>
jit::Cost check_write(void* context, const void* argument) noexcept {
  Thread& thread = **static_cast<Thread**>(context);
  const Stamp now = thread.now | static_cast<const AccessSite*>(argument)->slot;
  return thread.memory->try_write<size>(thread.masks[passed_address], now, thread.clock)
             ? 0
             : jit::Helper::refusal;
}

[[gnu::noinline]] void forget_dropped_loads(Thread& thread, Word registers, Word dropped) {
  each_bit(registers & dropped, [&](unsigned number) {
    const Thread::Load load = thread.loads[number];
    if (load.stamp == 0 || !thread.is_dropped(load, dropped)) return;
    thread.memory->forget_read(load.address, load.size, load.stamp);
    each_bit(load.registers, [&](unsigned each) { thread.loads[each] = {}; });
  });
}

}  // namespace

jit::Helper::Function access_helper(unsigned size, bool stores) {
  constexpr jit::Helper::Function reads[] = {check_read<1>, check_read<2>, check_read<4>, check_read<8>,
                                             check_read<16>};
  constexpr jit::Helper::Function writes[] = {check_write<1>, check_write<2>, check_write<4>, check_write<8>};
  return (stores ? writes : reads)[std::countr_zero(size)];
}

// Threads.

bool Thread::is_dropped(const Load& load, Word dropped) const {
  bool is_known = true;
  each_bit(load.registers, [&](unsigned number) { is_known &= loads[number] == load; });
  return is_known && (load.registers & ~dropped) == 0;
}

inline void Thread::settle_loads(const AccessSite& site) {
  const Word dropped = masks[dropped_mask] | (masks[unused_mask] & site.loaded & ~site.reads);
  if ((dropped & site.loaded) != 0) [[unlikely]]
    forget_dropped_loads(*this, site.loaded, dropped);
}

inline void Thread::note_load(const AccessSite& site, Load load) {
  each_bit(site.loaded, [&](unsigned number) { loads[number] = load; });
}

CoreChecker::CoreChecker(const ProgramFacts& facts, std::uint32_t core, FindingSink& sink, Layout layout)
    : ValueChecker(facts, core), sink_(sink), layout_(std::move(layout)) {
  shadows_.reserve(layout_.memories.size());
  for (const Memory& memory : layout_.memories)
    shadows_.emplace_back(*facts.program().chip, shadows_.size(), layout_.uninitialised, *memory.written);
  state_.threads.resize(layout_.threads);
}

void CoreChecker::attach(unsigned number, Word* masks, Word unwritten) {
  Thread& attached = thread(number);
  attached.now = one_epoch | Stamp{number} << slot_bits;
  attached.memory = shadows_.data();
  attached.masks = masks;
  attached.clock.latest[number] = UINT64_MAX;
  std::fill_n(masks, check_register_count, 0);
  masks[undefined_mask] = unwritten;
}

void CoreChecker::begin_interval() {
  checkpoint_ = state_;
  for (ShadowMemory& shadow : shadows_) shadow.begin_interval();
  is_tentative_ = true;
}

// Copying the threads back leaves them where they are, and so keeps the engine's pointers to them valid.
void CoreChecker::end_interval(bool rolls_back) {
  if (rolls_back) state_ = checkpoint_;
  for (ShadowMemory& shadow : shadows_) shadow.end_interval(rolls_back);
  is_tentative_ = false;
  cycle_to_step_ = never;
}

void CoreChecker::end_launch() {
  for (ShadowMemory& shadow : shadows_) shadow.end_launch();
  sink_.end_core(core_);
}

bool CoreChecker::may_conclude() {
  if (is_tentative_) cycle_to_step_ = std::min(cycle_to_step_, present_.cycle);
  return !is_tentative_;
}

void CoreChecker::publish(FindingKey key, Finding finding) {
  if (!may_conclude()) return;
  reported_.insert(key);
  sink_.add(std::move(finding));
}

// Instructions.

void CoreChecker::check_values(const Site& site) {
  Word* const masks = running().masks;
  follow(site, masks[undefined_mask]);
  std::tie(masks[unused_mask], masks[dropped_mask]) =
      after_tracking_loads(site, masks[unused_mask], masks[dropped_mask]);
}

void CoreChecker::drop_unused_loads() {
  Word* const masks = running().masks;
  masks[dropped_mask] |= std::exchange(masks[unused_mask], 0);
}

std::span<Taint> CoreChecker::taints(bool creates) {
  if (creates) running().taints.resize(most_registers);
  return running().taints;
}

void CoreChecker::taint(unsigned number, const Suspicion& suspicion) {
  taints(true)[number] = {~0U, suspicion};
  running().masks[undefined_mask] |= 1U << number;
}

// Order.

// Returns what the thread knows, its own work so far included, and begins its next epoch.
VectorClock CoreChecker::make_known(Thread& thread) {
  VectorClock known = thread.clock;
  known.latest[thread_of(thread.now)] = thread.now | (one_epoch - 1);
  thread.now += one_epoch;
  return known;
}

void CoreChecker::acquire(std::uint64_t object) {
  if (const auto found = state_.objects.find(object); found != state_.objects.end())
    running().clock.absorb(found->second);
}

void CoreChecker::release(std::uint64_t object) { state_.objects[object].absorb(make_known(running())); }

void CoreChecker::order(unsigned first, unsigned then) {
  thread(then).clock.absorb(make_known(thread(first)));
}

// Names.

CoreChecker::Area CoreChecker::area_of(Space space, Word address) const {
  if (space == 0 && address >= layout_.stacks.begin && address < layout_.stacks.end) return Area::stack;
  const auto holds = [&](const FreeArea& area) { return area.holds(space, address); };
  return std::ranges::any_of(layout_.uninitialised, holds) ? Area::heap : Area::data;
}

std::string CoreChecker::area_name(Space space, Word address) const {
  for (const FreeArea& area : layout_.uninitialised)
    if (area.holds(space, address)) return area.name;
  return {};
}

Object CoreChecker::object_at(Space space, Word address) const {
  auto block = state_.heap_blocks.upper_bound(address);
  if (space == 0 && block != state_.heap_blocks.begin() && address - (--block)->first < block->second)
    return {block->first, block->second, Object::Home::heap};
  return ValueChecker::object_at(space, address);
}

ByteView CoreChecker::bytes_at(MemoryAccess access) const {
  const Word origin = facts_.program().chip->spaces[access.space].origin;
  return layout_.memories[access.space].bytes.subspan(access.address - origin, access.size);
}

// Why bytes are undefined.

void CoreChecker::forget_suspicions(Word address, Word size) {
  std::map<Word, SuspectRun>& runs = state_.suspicions;
  const Word end = address + size;
  if (auto last = runs.lower_bound(end); last != runs.begin() && (--last)->second.end > end)
    runs.insert({end, last->second});
  const auto after = runs.erase(runs.lower_bound(address), runs.lower_bound(end));
  if (after != runs.begin()) std::prev(after)->second.end = std::min(std::prev(after)->second.end, address);
}

void CoreChecker::set_suspicion(Word address, Word size, const Suspicion& suspicion) {
  forget_suspicions(address, size);
  state_.suspicions[address] = {address + size, suspicion};
}

// The byte at `address` has undefined bits, and the present instruction reads it with `access`.
Suspicion CoreChecker::suspicion_at(Word address, MemoryAccess access) const {
  auto run = state_.suspicions.upper_bound(address);
  if (access.space == 0 && run != state_.suspicions.begin() && address < (--run)->second.end)
    return run->second.suspicion;
  return suspect(Suspicion::Cause::unwritten_memory, access);
}

// Loads and stores.

Suspicion CoreChecker::race_of(MemoryAccess access, const Conflict& conflict) const {
  access.address = conflict.address;
  Suspicion race = suspect(Suspicion::Cause::race, access);
  race.other = {facts_.address_of(slot_of(conflict.earlier)),
                static_cast<std::uint8_t>(thread_of(conflict.earlier)), conflict.earlier_wrote};
  return race;
}

void CoreChecker::skip_load(const Site& site, unsigned index) {
  running().settle_loads(site.accesses[index]);
  running().note_load(site.accesses[index], {});
}

UndefinedData CoreChecker::load(const Site& site, unsigned index, Trial::Access access) {
  const AccessSite& own = site.accesses[index];
  const auto [address, size, stores] = access;
  skip_load(site, index);
  UndefinedData data;
  // A load into a zero register only steps a pointer.
  if (own.loaded == 0 || !is_valid(address, size)) return data;
  const std::span<std::uint8_t> bits = data.bytes().first(size);
  if (shadows_[0].get_undefined(address, bits)) {
    const auto first = std::ranges::find_if(bits, [](std::uint8_t each) { return each != 0; });
    data.suspicion = suspicion_at(address + (first - bits.begin()), {address, size});
  }
  if (site.is_atomic) {
    acquire(atomic_object(0, address));
    return data;
  }
  running().note_load(own, {now(), address, size, own.loaded});
  for (const Conflict& conflict : shadows_[0].read(address, size, now(), running().clock)) {
    const Suspicion race = race_of({address, size}, conflict);
    if (was_reported(race.key())) continue;
    // Bytes that are undefined for another reason must not be blamed on the race.
    if (data.is_empty() || data.suspicion.cause != Suspicion::Cause::race) data = {.suspicion = race};
    std::fill_n(&bits[conflict.address - address], conflict.size, 0xff);
  }
  return data;
}

void CoreChecker::read_at_once(Word address, Word size) {
  if (!is_valid(address, size)) return;
  for (const Conflict& conflict : shadows_[0].read(address, size, now(), running().clock))
    report(race_of({address, size}, conflict));
}

// A write has met an earlier read. If the reader has yet to use the value, that becomes undefined.
void CoreChecker::meet_load(const Suspicion& race, const Conflict& conflict) {
  Thread& reader = thread(thread_of(conflict.earlier));
  const Word dropped = reader.masks[dropped_mask];
  const Word unused = reader.masks[unused_mask];
  const auto load = std::ranges::find_if(reader.loads, [&](const Thread::Load& each) {
    return each.stamp == conflict.earlier && conflict.address >= each.address &&
           conflict.address + conflict.size <= each.address + each.size;
  });
  if (load == reader.loads.end() || !reader.is_dropped(*load, dropped | unused)) return report(race);
  if (reader.is_dropped(*load, dropped) || !may_conclude()) return;
  reader.taints.resize(most_registers);
  each_bit(load->registers & unused, [&](unsigned number) { reader.taints[number] = {~0U, race}; });
  reader.masks[undefined_mask] |= load->registers & unused;
}

// The same for a read by a DMA, whose value is in the first space.
void CoreChecker::meet_fetch(const Suspicion& race, const Conflict& conflict) {
  const std::vector<Thread::Fetch>& fetches = thread(thread_of(conflict.earlier)).fetches;
  const auto fetch = std::find_if(fetches.rbegin(), fetches.rend(), [&](const Thread::Fetch& each) {
    return each.stamp == conflict.earlier && conflict.address >= each.source &&
           conflict.address + conflict.size <= each.source + each.size;
  });
  if (fetch == fetches.rend()) return report(race);
  const Word copy = fetch->destination + (conflict.address - fetch->source);
  if (shadows_[0].untouched_since(copy, conflict.size, dma_detail, fetch->stamp) !=
      std::vector<ByteRanges::Run>{{copy, copy + conflict.size}})
    return report(race);
  if (!may_conclude()) return;
  shadows_[0].fill_undefined(copy, conflict.size, 0xff);
  set_suspicion(copy, conflict.size, race);
}

void CoreChecker::write(MemoryAccess access, ByteView data) {
  const Word unit = access.is_dma ? dma_detail : 1;
  for (const Conflict& conflict :
       shadows_[access.space].write(access.address, data, bytes_at(access), unit, now(), running().clock)) {
    const Suspicion race = race_of(access, conflict);
    if (was_reported(race.key())) continue;
    if (conflict.earlier_wrote)
      report(race);
    else if (access.space == 0)
      meet_load(race, conflict);
    else
      meet_fetch(race, conflict);
  }
}

void CoreChecker::store(const Site& site, Word address, ByteView data, const UndefinedData& undefined) {
  const auto size = static_cast<Word>(data.size());
  if (!is_valid(address, size)) return;
  if (site.is_atomic)
    release(atomic_object(0, address));
  else
    write({address, size, 0, true}, data);
  if (undefined.is_empty()) return shadows_[0].fill_undefined(address, size, 0);
  shadows_[0].set_undefined(address, undefined.bytes().first(size));
  set_suspicion(address, size, undefined.suspicion);
}

// DMAs and the heap.

// A DMA is about to overwrite some bytes. What earlier ones put there, and nobody has read, was dropped.
void CoreChecker::settle_fetches(Word address, Word size) {
  std::erase_if(running().fetches, [&](const Thread::Fetch& fetch) {
    const Word begin = std::max(address, fetch.destination);
    const Word end = std::min(address + size, fetch.destination + fetch.size);
    if (begin >= end) return false;
    for (const ByteRanges::Run run : shadows_[0].untouched_since(begin, end - begin, dma_detail, fetch.stamp))
      shadows_[1].forget_read(fetch.source + (run.begin - fetch.destination), run.end - run.begin,
                              fetch.stamp);
    return true;
  });
}

// Records a DMA's read, and finds its undefined bits. Returns why they are, by offset into the transfer.
std::map<Word, CoreChecker::SuspectRun> CoreChecker::suspect_source(MemoryAccess from, Object source,
                                                                    std::span<std::uint8_t> undefined,
                                                                    bool is_atomic) {
  // Each byte gets the number of its suspicion, counted from 1. A later reason overrides an earlier.
  std::vector<Suspicion> reasons;
  std::vector<std::uint16_t> reason_of;
  const auto add = [&](Word offset, Word size, const Suspicion& suspicion) {
    if (was_reported(suspicion.key())) return false;
    reasons.push_back(suspicion);
    reason_of.resize(from.size);
    std::fill_n(&reason_of[offset], size, reasons.size());
    return true;
  };

  if (shadows_[from.space].get_undefined(from.address, undefined)) {
    for (Word offset = 0, end = 0; offset < from.size; offset = end) {
      end = offset + 1;
      if (undefined[offset] == 0) continue;
      // The run ends where the bits are defined again, or where the reason may change.
      Word limit = from.size;
      if (auto next = state_.suspicions.upper_bound(from.address + offset); from.space == 0) {
        if (next != state_.suspicions.end()) limit = std::min(limit, next->first - from.address);
        if (next != state_.suspicions.begin() && (--next)->second.end > from.address + offset)
          limit = std::min(limit, next->second.end - from.address);
      }
      while (end < limit && undefined[end] != 0) ++end;
      if (!add(offset, end - offset, suspicion_at(from.address + offset, from)))
        std::fill(&undefined[offset], undefined.data() + end, 0);
    }
  }
  const auto spoil = [&](Word offset, Word size, const Suspicion& suspicion) {
    if (add(offset, size, suspicion)) std::fill_n(&undefined[offset], size, 0xff);
  };
  if (!is_atomic)
    for (const Conflict& conflict :
         shadows_[from.space].read(from.address, from.size, now(), running().clock))
      spoil(conflict.address - from.address, conflict.size, race_of(from, conflict));
  if (const std::optional<Suspicion> overrun = overrun_of(from, source);
      overrun && !facts_.is_prefetch(present_.address)) {
    const auto offset_of = [&](std::int64_t address) {
      return static_cast<Word>(std::clamp<std::int64_t>(address - from.address, 0, from.size));
    };
    const Word begin = offset_of(source.address / dma_word * dma_word);
    const Word end = offset_of(round_up(source.address + source.size, dma_word));
    if (begin != 0) spoil(0, begin, *overrun);
    if (end != from.size) spoil(end, from.size - end, *overrun);
  }

  std::map<Word, SuspectRun> runs;
  for (Word offset = 0, end = 0; offset < reason_of.size(); offset = end) {
    for (end = offset + 1; end < from.size && reason_of[end] == reason_of[offset];) ++end;
    if (reason_of[offset] != 0) runs[offset] = {end, reasons[reason_of[offset] - 1]};
  }
  return runs;
}

void CoreChecker::check_bounds(Side side) {
  const auto& [access, named] = side;
  const Object object = named.size != 0 ? named : object_at(access.space, access.address);
  if (const std::optional<Suspicion> overrun = overrun_of(access, object)) report(*overrun);
}

void CoreChecker::transfer(Side reading, Side writing, bool is_atomic) {
  auto& [from, source] = reading;
  const MemoryAccess to = writing.access;
  if (!shadows_[from.space].holds(from.address, from.size) || !shadows_[to.space].holds(to.address, to.size))
    return;
  if (source.size == 0) source = object_at(from.space, from.address);
  check_bounds(writing);

  std::array<std::uint8_t, largest_dma> buffer;
  const std::span<std::uint8_t> undefined(buffer.data(), from.size);
  const std::map<Word, SuspectRun> runs = suspect_source(from, source, undefined, is_atomic);
  const bool is_fetch = to.space == 0;
  if (is_fetch) {
    settle_fetches(to.address, to.size);
    std::vector<Thread::Fetch>& fetches = running().fetches;
    if (fetches.size() == most_fetches) fetches.erase(fetches.begin());
    fetches.push_back({now(), from.address, to.address, to.size});
  }
  if (is_atomic) {
    is_fetch ? acquire(atomic_object(from.space, from.address))
             : release(atomic_object(to.space, to.address));
  } else {
    const MemoryAccess part = is_fetch ? to : without_unchanged_ends(to, bytes_at(from), bytes_at(to));
    write(part, bytes_at(from).subspan(part.address - to.address, part.size));
  }

  if (runs.empty()) return shadows_[to.space].fill_undefined(to.address, to.size, 0);
  // Among results, unwritten bytes may be padding, unless they are all that is moved. A log has no padding.
  const bool is_printed = !is_fetch && to.address >= layout_.log.begin && to.address < layout_.log.end;
  const bool is_result =
      !is_fetch || (to.address >= layout_.results.begin && to.address < layout_.results.end);
  const bool is_all_undefined = std::ranges::count(undefined, 0) == 0;
  for (const auto& [offset, run] : runs) {
    if (is_result &&
        (is_printed || !run.suspicion.is_unwritten() ||
         (is_all_undefined && facts_.author_of(present_.address) != ProgramFacts::Author::library))) {
      report(run.suspicion, is_printed ? "is printed" : "is stored");
      std::fill(&undefined[offset], undefined.data() + run.end, 0);
    } else if (is_fetch) {
      set_suspicion(to.address + offset, run.end - offset, run.suspicion);
    }
  }
  shadows_[to.space].set_undefined(to.address, undefined);
}

void CoreChecker::allocate(Word address, Word size) {
  if (!shadows_[0].holds(address, size)) return;
  // A thread that still uses the bytes may have run ahead, and should have found them undefined.
  if (is_tentative_ && !shadows_[0].is_covered(address, size, running().clock)) may_conclude();
  std::map<Word, Word>& blocks = state_.heap_blocks;
  if (const Object older = object_at(0, address); older.home == Object::Home::heap)
    blocks.erase(older.address);
  blocks.erase(blocks.lower_bound(address), blocks.lower_bound(address + size));
  blocks[address] = size;
  shadows_[0].fill_undefined(address, size, 0xff);
  forget_suspicions(address, size);
}

}  // namespace tilevm::check
