// What the ticks of a Band do to its PEs' data: the effects of their transitions, and running the main thread
// ahead. Many ticks' effects are done in one go, so that the host can fetch each PE's data in good time.

#include "tilevm/emulator/wse/memo/actions.hpp"
#include "tilevm/emulator/wse/memo/band.hpp"
#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"

namespace tilevm::wse {
namespace {

// How many ticks ahead the host is asked for a Pe, and then for what that points to.
constexpr std::size_t first_lead = 6;
constexpr std::size_t second_lead = 3;

}  // namespace

// Running ahead keeps away from the memory of the PE's streams, which it looks up in the Pe.
[[gnu::always_inline]] inline void Band::run_ahead(Tick& tick, const Wiring& wiring) {
  Pe& pe = tick.pe;
  if (!tick.is_fast() || pe.pc == end_of_task) return;
  const Cycle from = pe.ready_at;
  const ArenaVector<Stream*> own = std::exchange(pe.streams, ArenaVector<Stream*>::view_of(wiring.streams));
  wse::run_ahead(tick);
  pe.streams = own;
  if (pe.ready_at - from > short_run) work.long_run_cycles += pe.ready_at - from;
}

// The main thread must be due.
MainStep Band::choose_step(Tick& tick, const Wiring& wiring) {
  Pe& pe = tick.pe;
  if (const MainStep step = next_step_of(pe); step != MainStep::works_on_data) return step;
  run_ahead(tick, wiring);
  if (pe.ready_at > tick.now || tick.halted()) return MainStep::has_run_ahead;
  const MainStep step = next_step_of(pe);
  // After an instruction that takes no time, the next would belong to the same tick.
  return step == MainStep::works_on_data && pe.code->at(pe.pc)->cycles == 0 ? MainStep::is_unmemoisable
                                                                            : step;
}

// Runs the main thread ahead, and sets its timer. Only the main thread changes its own operands, so the step
// at which it stops is already known. But one that works on data may be able to run ahead once it is due.
void Band::continue_main_thread(Tick& tick, std::size_t index) {
  Pe& pe = tick.pe;
  PackedPe& packed = packed_[index];
  ++work.main_ticks;
  packed.ready_at = never;
  if (tick.halted()) return;
  run_ahead(tick, *packed.wiring);
  tick.active_until(pe.ready_at);
  if (tick.halted()) return;
  set_timer(index, pe.ready_at, tick.now);
  const MainStep step = pe.pc == end_of_task ? MainStep::ends_task : next_step_of(pe);
  packed.next_step =
      step == MainStep::works_on_data ? unknown_details : details_cache_.id_of_step(step, pe, packed);
}

void Band::send_details(std::size_t index, Cycle now, Signals signals, const SignalDetails& sent) {
  const auto width = static_cast<std::ptrdiff_t>(width_);
  const std::array<std::ptrdiff_t, 4> distances{-1, 1, width, -width};
  for (unsigned side = 0; side < signals.size(); ++side)
    if (signals[side].has_detail()) (details(now + 1) + index)[distances[side]][opposite(side)] = sent[side];
}

[[gnu::noinline]] void Band::perform_effects(PendingEffects pending, Cycle now) {
  const std::size_t index = pending.index;
  const Effects& effects = *pending.effects;
  Tick tick = tick_of(index, now);
  SignalDetails sent;
  [[clang::always_inline]] perform_actions(tick, index, packed_[index], effects, moves_, sent);
  if (const Signals signals = packed_[index].last->signals; signals.have_detail())
    send_details(index, now, signals, sent);
  if (effects.runs_main_thread) [[clang::always_inline]]
    continue_main_thread(tick, index);
}

void Band::perform_pending_effects(Cycle now) {
  const std::span ticks(pending_.data(), std::exchange(pending_end_, pending_.data()));
  const auto prefetch = [&](std::size_t first, std::size_t second) __attribute__((always_inline)) {
    if (first < ticks.size()) prefetcher_.first_step(ticks[first].index, *ticks[first].effects);
    if (second < ticks.size()) prefetcher_.second_step(ticks[second].index, *ticks[second].effects);
  };
  for (std::size_t lead = 0; lead < ticks.size() + first_lead; ++lead) {
    prefetch(lead, lead - (first_lead - second_lead));
    if (lead >= first_lead) perform_effects(ticks[lead - first_lead], now);
  }
  work.effect_ticks += ticks.size();
}

}  // namespace tilevm::wse
