#pragma once

// What an instruction can do to one context, for the length of one issue group: reach memory, jump and exit.
// issue.cpp adds the registers, and all that an observer is told.

#include "tilevm/emulator/ipu/fault_report.hpp"

namespace tilevm::ipu {

// Where a group lies.
struct GroupBounds {
  Word pc = 0;
  Word next = 0;
};

class ContextView {
 public:
  // What happens after the group.
  enum class Outcome : std::uint8_t { next, jump, exit_true, exit_false, fault };

  ContextView(Tile& tile, Context& context, const GroupBounds& position)
      : tile_(tile), context_(context), position_(position) {}

  Outcome outcome() const { return outcome_; }
  Word target() const { return target_; }

  template <class Value>
  std::optional<Value> load(Word address) {
    if (!may_access<Value>(Direction::load, address)) return std::nullopt;
    Value value;
    std::memcpy(static_cast<void*>(&value), tile_.memory.at(address), sizeof value);
    return value;
  }

  template <class Value>
  void store(Word address, Value value) {
    if (may_access<Value>(Direction::store, address))
      std::memcpy(tile_.memory.at(address), &value, sizeof value);
  }

  bool in_separate_banks(Word first, Word second) {
    return !tile_.memory.share_bank(first, second) ||
           require(tile_.memory.report_conflict(context_, position_.pc, first, second));
  }

  bool is_interleaved(Word address) {
    return tile_.memory.is_interleaved(address) ||
           require(tile_.memory.report_not_interleaved(context_, position_.pc, address));
  }

  FloatUnit& float_unit() { return context_.float_unit; }
  const Weights& weights() const { return tile_.weights; }

  const Chip& chip() const { return tile_.chip; }

  void check_float_traps() {
    if (context_.float_unit.trapped == 0) [[likely]]
      return;
    report_float_trap(context_, position_.next - instruction_bytes);
    outcome_ = Outcome::fault;
  }

  Word next_address() const { return position_.next; }

  void jump(Word target) {
    outcome_ = Outcome::jump;
    target_ = target;
  }

  void exit(Word status) { outcome_ = status != 0 ? Outcome::exit_true : Outcome::exit_false; }

  void repeat(Word count, Word bundles) {
    context_.registers.force(RegisterFile::repeat_count, count & tile_.chip.repeat_count_mask);
    context_.registers.force(RegisterFile::repeat_first, position_.next);
    context_.registers.force(RegisterFile::repeat_end, position_.next + bundles * bundle_bytes);
    if (context_.repeat_count() == 0) jump(context_.repeat_end());
  }

  // Engines look at a group before they issue it, so no operation finds itself invalid.
  void invalid_instruction() { outcome_ = Outcome::fault; }

 protected:
  bool require(bool passed) {
    if (!passed) outcome_ = Outcome::fault;
    return passed;
  }

  Tile& tile_;
  Context& context_;
  const GroupBounds& position_;

 private:
  template <class Value>
  bool may_access(Direction direction, Word address) {
    return tile_.memory.is_plain<Value>(address) ||
           require(tile_.memory.check_access(context_, position_.pc, direction, address, sizeof(Value)));
  }

  Outcome outcome_ = Outcome::next;
  Word target_ = 0;
};

// Finishes a group after which the worker's time has been counted: it stops, or goes on at `next`.
inline void retire(Tile& tile, Context& context, ContextView::Outcome outcome, Word next) {
  using Outcome = ContextView::Outcome;
  if (outcome == Outcome::exit_false) tile.consensus_until = std::min(tile.consensus_until, context.ready_at);
  if (outcome == Outcome::exit_true || outcome == Outcome::exit_false ||
      next == tile.chip.host_return_address())
    context.stop();
  else
    context.pc = next;
}

}  // namespace tilevm::ipu
