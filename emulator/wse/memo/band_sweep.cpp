// One cycle of a Band, which is a sweep over the PEs that are due. It takes some dozens of ticks at a time
// through two loops, which touch no Pe. The first makes their keys, and has the host fetch their transitions.
// The second follows those, and puts their effects off a little (band_effects.cpp). A tick is *unusual* if
// it is not found in this way: it has more details, a mover must pay first, or the memo lacks it.

#include "tilevm/emulator/wse/memo/band.hpp"
#include "tilevm/emulator/wse/memo/recorder.hpp"
#include "tilevm/emulator/wse/vector/host_vectors.hpp"

namespace tilevm::wse {
namespace {

constexpr unsigned west = static_cast<unsigned>(Side::west);
constexpr unsigned east = static_cast<unsigned>(Side::east);
constexpr unsigned south = static_cast<unsigned>(Side::south);
constexpr unsigned north = static_cast<unsigned>(Side::north);

// Keeps the compiler from turning a choice between this value and another into a branch.
[[gnu::always_inline]] inline auto loaded_now(auto value) {
  asm("" : "+r"(value));
  return value;
}

}  // namespace

// What the ticks of one cycle share.
struct Band::Sweep {
  // Does all of a transition but for its effects, which it adds to a list.
  [[gnu::always_inline]] void follow(std::size_t index, const Transition& transition,
                                     PendingEffects*& list_end) const {
    PackedPe& pe = packed[index];
    const Cycle since = loaded_now(pe.since);
    pe.since = __builtin_unpredictable(transition.is_idle) ? since : now;
    count_down(pe.moves_left, transition.moves);
    pe.numbers = transition.numbers;
    pe.last = &transition;
    inboxes[index] = {};
    (next_inboxes - 1)[index][east] = transition.signals[west];
    (next_inboxes + 1)[index][west] = transition.signals[east];
    next_south[index][north] = transition.signals[south];
    next_north[index][south] = transition.signals[north];
    flags.own[index] = transition.flags;
    *list_end = {index, transition.effects};
    list_end += list_end->effects != nullptr ? 1 : 0;
  }

  Cycle now;
  PackedPe* packed;
  Signals* inboxes;
  // For the next cycle, by the index of a PE: its own inbox, and those to its south and north.
  Signals* next_inboxes;
  Signals* next_south;
  Signals* next_north;
  TickFlags::View flags;
  // The first block that has not been looked at.
  std::size_t block = 0;
};

// Adds the details that do not come from the main thread's step, if the tick has any.
DetailsId Band::complete_details(DetailsId step, std::size_t index, Cycle now) {
  const PackedPe& packed = packed_[index];
  const ControlState& state = packed.control();
  const Signals signals = inboxes(now)[index];
  DetailsCache::Others others;
  if (reach_beyond_view(state, signals)) others.setup = packed.setup;
  if (others.setup == nullptr && !signals.have_detail() && state.command_seat == no_seat) return step;

  for (unsigned side = 0; side < signals.size(); ++side)
    if (signals[side].has_detail())
      others.of_signals[side] = std::bit_cast<std::uint64_t>(details(now)[index][side]);
  if (state.command_seat != no_seat) {
    const StreamProgress& progress = moves_.progress(index, state.command_seat);
    Word command = progress.values[1];
    if (packed.wiring->seated[state.command_seat]->stream->first.in_memory())
      std::memcpy(&command, pes_[index].memory + progress.positions[1].address, sizeof command);
    others.command = command;
  }
  return details_cache_.id_of(step, others);
}

// Runs a tick that the memo lacks, and returns what is left to follow.
[[gnu::noinline]] Transition Band::record(Tick& tick, std::size_t index, const TickInput& input) {
  ++work.full_ticks;
  const Cycle now = tick.now;
  auto lock = lock_if_near_edge(index);
  const FullTick done =
      run_full_tick(tick, index, packed_[index], details(now)[index], input, memo_, packer_, moves_);
  lock = {};
  send_details(index, now, done.transition.signals, done.details);
  if (done.runs_main_thread) {
    packed_[index].ready_at = never;
    if (packed_[index].control().activity == Pe::State::running) continue_main_thread(tick, index);
  }
  return done.transition;
}

TILEVM_VECTOR_CODE [[gnu::noinline]] void Band::run_unusual_tick(const Sweep& sweep, std::size_t index) {
  ++work.unusual_ticks;
  const Cycle now = sweep.now;
  PackedPe& packed = packed_[index];
  Tick tick = tick_of(index, now);
  const MainStep step = packed.ready_at == now ? choose_step(tick, *packed.wiring) : MainStep::waits;
  if ((bits_where(packed.moves_left == 0) & packed.must_pay_at_limit) != 0) moves_.renew_moves(index);
  const DetailsId details = complete_details(details_cache_.id_of_step(step, tick.pe, packed), index, now);
  const TickKey key(packed.numbers, now - packed.since, sweep.inboxes[index], details,
                    bits_where(packed.moves_left == 0));

  const Transition* transition = memo_.transitions().find(key);
  if (transition != nullptr) return sweep.follow(index, *transition, pending_end_);
  const Transition recorded = record(tick, index, {key, step});
  sweep.follow(index, recorded, pending_end_);
  packed.last = &recorded.to->arrival;
}

// Goes on through the blocks until enough PEs are due, and returns a lookup for each.
[[gnu::always_inline]] inline std::span<Band::Lookup> Band::find_due_pes(Sweep& sweep) {
  const TickFlags::View flags = sweep.flags;
  const BlockPes* timers = wheel_.due_in(sweep.now);
  const std::size_t blocks = wheel_.blocks();
  Lookup* const lookups = lookups_.data();
  Lookup* end = lookups;
  std::size_t block = sweep.block;
  for (; block < blocks && end < lookups + most_lookups; ++block) {
    BlockPes due = flags.open_block(block * block_size) | timers[block];
    // Going eight at a time writes a few too many, but the host mispredicts the loop's end less often.
    Lookup* next = std::exchange(end, end + std::popcount(due));
    while (due != 0) {
#pragma unroll
      for (int count = 0; count < 8; ++count, due &= due - 1)
        next++->index = block * block_size + std::countr_zero(due);
    }
  }
  sweep.block = block;
  while (end != lookups && end[-1].index >= pes_.size()) --end;
  return {lookups, end};
}

// The only details in these keys are those of the main thread's step.
TILEVM_VECTOR_CODE [[gnu::noinline]] void Band::begin_lookups(const Sweep& shared,
                                                              std::span<Lookup> lookups) {
  // The compiler keeps these copies in registers.
  const Sweep sweep = shared;
  const TransitionTable::View transitions = memo_.transitions();
  for (Lookup& lookup : lookups) {
    const PackedPe& pe = sweep.packed[lookup.index];
    const std::uint32_t at_limit = bits_where(pe.moves_left == 0);
    const DetailsId next_step = loaded_now(pe.next_step);
    DetailsId details = __builtin_unpredictable(pe.ready_at == sweep.now) ? next_step : 0;
    if ((at_limit & pe.must_pay_at_limit) != 0) [[unlikely]]
      details = unknown_details;
    const TickKey key(pe.numbers, sweep.now - pe.since, sweep.inboxes[lookup.index], details, at_limit);
    lookup.rest = key.rest;
    lookup.entry = &transitions.first_entry_for(key);
    prefetch_lines(lookup.entry);
  }
}

// Returns the lookups whose first entries did not fit.
TILEVM_VECTOR_CODE [[gnu::noinline]] std::span<Band::Lookup> Band::finish_lookups(const Sweep& shared,
                                                                                  std::span<Lookup> lookups) {
  const Sweep sweep = shared;
  PendingEffects* pending = pending_end_;
  Lookup* missed = lookups.data();
  for (const Lookup& lookup : lookups) {
    if (lookup.entry->key == TickKey(sweep.inboxes[lookup.index], lookup.rest)) [[likely]]
      sweep.follow(lookup.index, lookup.entry->transition, pending);
    else
      *missed++ = lookup;
  }
  pending_end_ = pending;
  return {lookups.data(), missed};
}

TILEVM_VECTOR_CODE void Band::sweep_blocks(Cycle now) {
  Sweep sweep{now,
              packed_.data(),
              inboxes(now),
              inboxes(now + 1),
              inboxes(now + 1) + width_,
              inboxes(now + 1) - width_,
              flags_.next_cycle()};
  while (sweep.block < wheel_.blocks()) {
    const std::span lookups = find_due_pes(sweep);
    work.ticks += lookups.size();
    begin_lookups(sweep, lookups);
    // A transition's key has all of its tick's details, so a key that lacks some fits no transition.
    for (const Lookup& missed : finish_lookups(sweep, lookups)) {
      if (const Transition* transition = memo_.transitions().find({sweep.inboxes[missed.index], missed.rest}))
        sweep.follow(missed.index, *transition, pending_end_);
      else
        run_unusual_tick(sweep, missed.index);
    }
    if (pending_end_ >= &pending_[most_pending]) perform_pending_effects(now);
  }
  perform_pending_effects(now);
  const std::uint8_t flags = sweep.flags.all_flags(wheel_.blocks());
  if ((flags & ~Transition::active_flag) != 0) wheel_.note_ticks_in(now + 1);
  if ((flags & Transition::active_flag) != 0)
    results_.active_until = std::max(results_.active_until, now + 1);
}

}  // namespace tilevm::wse
