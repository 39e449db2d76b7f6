// The ticks of a Band. A cycle is a sweep over the PEs that are due. Most follow the transition that is
// predicted for them, in a loop that has no other branch and touches no Pe. The others are postponed a
// little, so that the host can fetch their data meanwhile.

#include "tilevm/emulator/wse/memo/actions.hpp"
#include "tilevm/emulator/wse/memo/band.hpp"
#include "tilevm/emulator/wse/memo/recorder.hpp"
#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"
#include "tilevm/emulator/wse/vector/host_vectors.hpp"

namespace tilevm::wse {
namespace {

constexpr unsigned west = static_cast<unsigned>(Side::west);
constexpr unsigned east = static_cast<unsigned>(Side::east);
constexpr unsigned south = static_cast<unsigned>(Side::south);
constexpr unsigned north = static_cast<unsigned>(Side::north);

// One in this many wrong predictions is corrected. The commonest successor then prevails, and host threads
// seldom write to a transition that others are reading.
constexpr unsigned correction_period = 32;
// How many ticks ahead the host is asked for a Pe, and then for what that points to.
constexpr std::size_t first_lead = 8;
constexpr std::size_t second_lead = 4;

// For each set of flags, all PEs at those flags.
alignas(FlaggedPes) constexpr auto flag_masks = [] {
  std::array<std::array<BlockPes, 8>, 256> masks{};
  for (unsigned flags = 0; flags < masks.size(); ++flags)
    each_bit(flags, [&](unsigned flag) { masks[flags][flag] = ~BlockPes{0}; });
  return masks;
}();

[[gnu::always_inline]] inline void add_flags(FlaggedPes& flagged, const TickEnd& end, BlockPes pe) {
  flagged |= *reinterpret_cast<const FlaggedPes*>(&flag_masks[end.flags]) & pe;
}

// Returns false, having counted nothing, if some mover has no moves left.
[[gnu::always_inline]] inline bool count_moves(PackedPe& pe, const Transition& transition) {
  const MoveCounts left = pe.moves_left - transition.moves;
  if (movers_where(left < 0) != 0) return false;
  pe.moves_left = left;
  return true;
}

}  // namespace

// One cycle of the band.
struct Band::Sweep {
  [[gnu::always_inline]] void end_tick(std::size_t index, const Transition& transition,
                                       const TickEnd& end) const {
    PackedPe& pe = packed[index];
    pe.last = &transition;
    pe.since = end.is_idle ? pe.since : now;
    inboxes[index] = {};
    Signals* next = next_inboxes + index;
    next[-1][east] = end.signals[west];
    next[1][west] = end.signals[east];
    next[width][north] = end.signals[south];
    next[-width][south] = end.signals[north];
  }

  Cycle now;
  PackedPe* packed;
  Signals* inboxes;
  Signals* next_inboxes;
  std::ptrdiff_t width;
};

[[gnu::always_inline]] inline void Band::follow(const Sweep& sweep, Position position,
                                                const Transition& transition) {
  sweep.end_tick(position.index, transition, transition.end);
  add_flags(blocks_[position.block].flagged, transition.end, position.bit);
}

// Running ahead keeps away from the memory of the PE's streams, which it looks up in the Pe.
void Band::run_ahead(Tick& tick, const ControlState& state) {
  Pe& pe = tick.pe;
  if (!tick.is_fast() || pe.pc == end_of_task) return;
  const Cycle from = pe.ready_at;
  const ArenaVector<Stream*> own = std::exchange(pe.streams, ArenaVector<Stream*>::view_of(state.streams));
  wse::run_ahead(tick);
  pe.streams = own;
  if (pe.ready_at - from > short_run) work.long_run_cycles += pe.ready_at - from;
}

// The main thread must be due.
MainStep Band::choose_step(Tick& tick, const ControlState& state) {
  Pe& pe = tick.pe;
  if (const MainStep step = next_step_of(pe); step != MainStep::works_on_data) return step;
  run_ahead(tick, state);
  if (pe.ready_at > tick.now || tick.halted()) return MainStep::has_run_ahead;
  const MainStep step = next_step_of(pe);
  // After an instruction that takes no time, the next would belong to the same tick.
  return step == MainStep::works_on_data && pe.code->at(pe.pc)->cycles == 0 ? MainStep::is_unmemoisable
                                                                            : step;
}

[[gnu::always_inline]] inline void Band::complete_input(TickInput& input, std::size_t index, Cycle now) {
  Pe& pe = pes_[index];
  const Signals signals = input.occasion().signals;
  for (unsigned side = 0; signals.have_detail() && side < signals.size(); ++side)
    if (signals[side].has_detail()) input.add(std::bit_cast<std::uint64_t>(details(now)[index][side]));
  const ControlState& state = packed_[index].state();
  if (state.command_seat != no_seat) [[unlikely]] {
    const StreamProgress& progress = moves_.progress(index, state.command_seat);
    Word command = progress.values[1];
    if (state.seated[state.command_seat]->first.in_memory())
      std::memcpy(&command, pe.memory + progress.positions[1].address, sizeof command);
    input.add(command);
  }
  if (reaches_beyond_view(state, input.occasion()))
    input.add(reinterpret_cast<std::uintptr_t>(packed_[index].setup_beyond_view));
  if (input.occasion().step == MainStep::steers) input.add_instruction(pe);
}

void Band::send_details(std::size_t index, Cycle now, Signals signals, const SignalDetails& sent) {
  const auto width = static_cast<std::ptrdiff_t>(width_);
  const std::array<std::ptrdiff_t, 4> distances{-1, 1, width, -width};
  for (unsigned side = 0; side < signals.size(); ++side)
    if (signals[side].has_detail()) (details(now + 1) + index)[distances[side]][opposite(side)] = sent[side];
}

// Runs a tick that the memo lacks. Returns whether it concerns the main thread.
[[gnu::noinline]] bool Band::record(const Sweep& sweep, Position position, Tick& tick,
                                    const TickInput& input) {
  const std::size_t index = position.index;
  ++work.full_ticks;
  const auto lock = lock_if_near_edge(index);
  const FullTick done =
      run_full_tick(tick, index, packed_[index], {sweep.inboxes[index], details(tick.now)[index]}, input,
                    memo_, packer_, moves_);
  send_details(index, tick.now, done.end.signals, done.details);
  sweep.end_tick(index, *done.transition, done.end);
  // The PE's transition may be only an arrival, which does not know the sleep.
  TickEnd flags = done.end;
  if (flags.has(TickEnd::sleeps)) wheel_.add(position.block, position.bit, tick.now + flags.sleep);
  flags.flags &= ~(1U << TickEnd::sleeps);
  add_flags(blocks_[position.block].flagged, flags, position.bit);
  return done.concerns_main_thread;
}

TILEVM_VECTOR_CODE void Band::run_other_tick(const Sweep& sweep, Position position) {
  const std::size_t index = position.index;
  const Cycle now = sweep.now;
  PackedPe& packed = packed_[index];
  const KnownState& from = packed.known_state();
  Pe& pe = pes_[index];
  Tick tick{fabric_, pe, results_, now, std::min(horizon_, now + long_run), horizon_, options_};
  tick.is_memoised = true;
  const MainStep step = packed.ready_at == now ? choose_step(tick, from.control) : MainStep::waits;
  TickInput input(from.control, now - packed.since, sweep.inboxes[index], step, moves_.renew_moves(index));
  complete_input(input, index, now);

  const Transition* transition = from.find(input);
  if (transition == nullptr) [[unlikely]] {
    if (!record(sweep, position, tick, input)) return;
  } else {
    each_bit(transition->rerouted, [&](unsigned colour) { moves_.pay(index, colour); });
    packed.moves_left -= transition->moves;
    if (!transition->actions.empty()) {
      SignalDetails sent;
      perform_actions(tick, index, packed, *transition, moves_, sent);
      if (transition->end.signals.have_detail()) send_details(index, now, transition->end.signals, sent);
    }
    follow(sweep, position, *transition);
    if (!transition->concerns_main_thread) return;
  }

  ++work.main_ticks;
  packed.ready_at = never;
  if (packed.state().activity != Pe::State::running || tick.halted()) return;
  run_ahead(tick, packed.state());
  tick.active_until(pe.ready_at);
  if (!tick.halted()) set_timer(position, pe.ready_at, now);
}

// For a tick that was not predicted. Unless it is a simple one, this does nothing but say what to expect of
// it.
[[gnu::always_inline]] inline std::optional<PePrefetcher::Forecast> Band::try_simple_tick(const Sweep& sweep,
                                                                                          Position position) {
  PackedPe& pe = packed_[position.index];
  if (pe.ready_at == sweep.now) return PePrefetcher::Forecast{.runs_main_thread = true};
  const KnownState& from = pe.known_state();
  const Transition* transition =
      from.find({from.control, sweep.now - pe.since, sweep.inboxes[position.index]});
  if (transition == nullptr || !transition->is_simple || !count_moves(pe, *transition))
    return PePrefetcher::Forecast{static_cast<std::uint8_t>(movers_where(pe.moves_left == 0) >> colour_count),
                                  transition != nullptr && transition->concerns_main_thread};
  std::atomic<const Transition*>& likely = pe.last->likely_next;
  if ((position.index + sweep.now) % correction_period == 0 ||
      likely.load(std::memory_order_acquire)->to == nullptr)
    likely.store(transition, std::memory_order_release);
  follow(sweep, position, *transition);
  return std::nullopt;
}

TILEVM_VECTOR_CODE void Band::run_postponed_ticks(const Sweep& sweep) {
  const std::span ticks(postponed_.data(), std::exchange(postponed_count_, 0));
  std::size_t others = 0;
  for (const PostponedTick& tick : ticks)
    if (const auto forecast = try_simple_tick(sweep, tick.position))
      ticks[others++] = {tick.position, *forecast};
  for (std::size_t lead = 0; lead < others + first_lead; ++lead) {
    if (lead < others) prefetcher_.first_step(ticks[lead].position.index, ticks[lead].forecast);
    if (const std::size_t place = lead - (first_lead - second_lead); place < others)
      prefetcher_.second_step(ticks[place].position.index, ticks[place].forecast);
    if (lead >= first_lead) run_other_tick(sweep, ticks[lead - first_lead].position);
  }
  work.other_ticks += others;
}

TILEVM_VECTOR_CODE void Band::run_block(const Sweep& shared, std::uint32_t block, BlockPes due) {
  const std::uint32_t first = blocks_[block].first;
  // The compiler keeps this copy, which begins at the block, in registers.
  const Sweep sweep{shared.now, shared.packed + first, shared.inboxes + first, shared.next_inboxes + first,
                    shared.width};
  FlaggedPes flagged{};
  BlockPes unpredicted = 0;
  for (BlockPes left = due; left != 0; left &= left - 1) {
    const unsigned index = std::countr_zero(left);
    const BlockPes bit = left & -left;
    PackedPe& pe = sweep.packed[index];
    const Transition& likely = *pe.last->likely_next.load(std::memory_order_acquire);
    if (likely.signals == sweep.inboxes[index] &&
        std::min<Cycle>(sweep.now - pe.since, likely.longest_wait) == likely.waited &&
        pe.ready_at != sweep.now && count_moves(pe, likely)) [[likely]] {
      sweep.end_tick(index, likely, likely.end);
      add_flags(flagged, likely.end, bit);
    } else {
      unpredicted |= bit;
    }
  }

  work.ticks += std::popcount(due);
  blocks_[block].flagged = flagged;
  each_bit(unpredicted, [&](unsigned bit) {
    postponed_[postponed_count_++].position = {first + bit, block, BlockPes{1} << bit};
  });
}

// Puts the PEs that the block's ticks have signalled on the wheel, and those that need another tick. Returns
// the flags of all those ticks.
[[gnu::always_inline]] inline std::uint8_t Band::wake_after(std::uint32_t block, Cycle now) {
  const FlaggedPes& flagged = blocks_[block].flagged;
  const auto row = static_cast<std::ptrdiff_t>(blocks_per_row_);
  BlockPes* next = wheel_.due_in(now + 1) + block;
  next[0] |= flagged[west] >> 1 | flagged[east] << 1 | flagged[TickEnd::goes_on];
  next[-1] |= flagged[west] << (block_size - 1);
  next[1] |= flagged[east] >> (block_size - 1);
  next[row] |= flagged[south];
  next[-row] |= flagged[north];
  each_bit(flagged[TickEnd::sleeps], [&](unsigned bit) {
    wheel_.add(block, BlockPes{1} << bit, now + packed_[blocks_[block].first + bit].last->end.sleep);
  });
  using Flags __attribute__((ext_vector_type(8))) = bool;
  return std::bit_cast<std::uint8_t>(__builtin_convertvector(flagged != 0, Flags));
}

// Returns the flags of all the ticks.
TILEVM_VECTOR_CODE std::uint8_t Band::sweep_blocks(Cycle now) {
  const Sweep sweep{now, packed_.data(), inboxes(now), inboxes(now + 1), static_cast<std::ptrdiff_t>(width_)};
  const std::span due(wheel_.due_in(now), blocks_.size());
  std::uint8_t flags = 0;
  for (std::uint32_t block = 0; block < due.size();) {
    const std::uint32_t first = block;
    for (; block < due.size() && postponed_count_ < most_postponed; ++block)
      if (due[block] != 0) run_block(sweep, block, due[block]);
    run_postponed_ticks(sweep);
    for (std::uint32_t done = first; done < block; ++done)
      if (due[done] != 0) flags |= wake_after(done, now);
  }
  return flags;
}

void Band::run_cycle(Cycle now) {
  if (wheel_.next_tick(now) != now) return;
  const TickEnd all{.flags = sweep_blocks(now)};
  wheel_.remove(now);
  if ((all.flags & TickEnd::signal_flags) != 0 || all.has(TickEnd::goes_on)) wheel_.note_ticks_in(now + 1);
  if (all.has(TickEnd::is_active)) results_.active_until = std::max(results_.active_until, now + 1);
  work.has_long_transfer |= all.has(TickEnd::sends_long_transfer);
  work.scanned_blocks += blocks_.size();
  for (const unsigned side : {north, south}) collect_crossings(side, now);
  work.moves += std::exchange(moves_.work.moves, 0);
  work.payments += std::exchange(moves_.work.payments, 0);
  work.streams += std::exchange(moves_.work.streams, 0);
}

}  // namespace tilevm::wse
