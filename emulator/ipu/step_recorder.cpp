#include "tilevm/emulator/ipu/step_recorder.hpp"

#include "tilevm/emulator/ipu/state_view.hpp"
#include "tilevm/isa/ipu/operands.hpp"

namespace tilevm::ipu {

StepRecorder::StepRecorder(Tile& tile, const Context& context, Step& step, unsigned slots, Observer& observer)
    : context_(context), step_(step), observer_(observer), effects_(tile.effects) {
  if (!context.is_supervisor() && slots > 1) {
    step.latency = slots * context.round;
    step.work = {step.cycle + context.round, slots - 1, context.round};
  }
  effects_.clear();
  if (observer.interest.descriptions) earlier_float_unit_ = context.float_unit;
}

void StepRecorder::finish() {
  if (earlier_float_unit_) record_float_changes(*earlier_float_unit_);
  forget_discarded_loads();
  step_.effects = effects_;
  observer_.instruction(step_);
}

// Adds a register write for each accumulator and control register that differs.
void StepRecorder::record_float_changes(const FloatUnit& before) {
  const FloatUnit& after = context_.float_unit;
  for (Word number = 0; number < accumulator_count; ++number)
    if (const Word now = accumulator_bits(after, number); now != accumulator_bits(before, number))
      effects_.push_back(Effect::wrote_register(accumulator_name(number), now));
  for (const NamedValue& control : kinds().float_control.names) {
    const auto which = static_cast<FloatControl>(control.value);
    if (after.get(which) != before.get(which))
      effects_.push_back(Effect::wrote_register(control.spelling, after.get(which)));
  }
}

// A load into a zero register is the usual way to step a pointer, so it does not count as a read.
void StepRecorder::forget_discarded_loads() {
  const Operation& op = *step_.operation;
  const auto first = std::ranges::find(effects_, Effect::Kind::memory_read, &Effect::kind);
  if (first == effects_.end()) return;
  // With a store, the second operand is its source.
  const bool stores = std::ranges::count(effects_, Effect::Kind::memory_write, &Effect::kind) != 0;
  const auto second = std::ranges::find(first + 1, effects_.end(), Effect::Kind::memory_read, &Effect::kind);
  if (second != effects_.end() && !stores && !reg::is_writable(op.e)) effects_.erase(second);
  if (!reg::is_writable(op.d)) effects_.erase(first);
}

}  // namespace tilevm::ipu
