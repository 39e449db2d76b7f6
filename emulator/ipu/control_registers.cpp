// What `get` reads and `put` changes, in a worker and in the supervisor.

#include "tilevm/emulator/ipu/tile.hpp"

namespace tilevm::ipu {
namespace {

// Bits of $CR.
constexpr Word clear_consensus = 1;
constexpr Word set_consensus = 2;
constexpr Word zero_weights = 4;

constexpr Word first_exchange_register = 0xa0;
constexpr Word last_exchange_register = 0xab;

std::optional<Word> worker_with_base_at(const Chip& chip, Word index) {
  const Word worker = index - static_cast<Word>(SupervisorControl::worker0_base);
  return worker < chip.workers ? std::optional(worker) : std::nullopt;
}

std::optional<Word> worker_control(const Tile& tile, const Context& worker, Word index) {
  const std::uint64_t count = tile.earlier_cycles + worker.ready_at;
  switch (static_cast<WorkerControl>(index)) {
    case WorkerControl::pc: return worker.pc;
    case WorkerControl::status: return worker.id();
    case WorkerControl::vertex_base: return worker.registers.read<Word>(reg::vertex_base);
    case WorkerControl::worker_base: return worker.registers.read<Word>(reg::worker_base);
    case WorkerControl::repeat_count: return worker.repeat_count();
    case WorkerControl::repeat_first: return worker.repeat_first();
    case WorkerControl::repeat_end: return worker.repeat_end();
    case WorkerControl::count_low: return low_word(count);
    case WorkerControl::count_high: return high_word(count);
    case WorkerControl::debug_data: return tile.debug_data;
    case WorkerControl::debug_break_id: return 0;
  }
  return std::nullopt;
}

// Two bits for each context, the supervisor's first: 1 while it is active.
Word context_status(const Tile& tile, Cycle cycle) {
  Word status = 1;
  for (Word worker = 0; worker < tile.chip.workers; ++worker)
    if (tile.contexts[worker].idle_from > cycle) status |= 1U << 2 * (worker + 1);
  return status;
}

std::optional<Word> supervisor_control(const Tile& tile, const Context& supervisor, Word index) {
  if (const auto worker = worker_with_base_at(tile.chip, index))
    return tile.contexts[*worker].registers.read<Word>(reg::worker_base);
  const Cycle cycle = supervisor.ready_at;
  switch (static_cast<SupervisorControl>(index)) {
    case SupervisorControl::pc: return supervisor.pc;
    case SupervisorControl::status: return cycle < tile.consensus_until ? 1 : 0;
    case SupervisorControl::control: return 0;
    case SupervisorControl::tile_id: return tile.id_on_chip;
    case SupervisorControl::initial_float_control: return tile.initial_float_control;
    case SupervisorControl::initial_quarter_formats:
      return tile.chip.generation == Generation::mk21 ? std::optional(tile.initial_quarter_formats)
                                                      : std::nullopt;
    case SupervisorControl::initial_quarter_scale:
      return tile.chip.generation == Generation::mk21 ? std::optional(tile.initial_quarter_scale)
                                                      : std::nullopt;
    case SupervisorControl::weight_pointer: return tile.weight_pointer;
    case SupervisorControl::count_low: return low_word(tile.earlier_cycles + cycle);
    case SupervisorControl::count_high: return high_word(tile.earlier_cycles + cycle);
    case SupervisorControl::debug_data: return tile.debug_data;
    case SupervisorControl::debug_break_id: return 0;
    case SupervisorControl::context_status: return context_status(tile, cycle);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Word> Tile::get_control(Context& context, Word index) const {
  const auto value = (context.is_supervisor() ? supervisor_control : worker_control)(*this, context, index);
  if (value) return value;
  if (context.is_supervisor() && index >= first_exchange_register && index <= last_exchange_register)
    context.fail(context.pc,
                 Diagnostic::error(
                     {}, "control register {:#x} belongs to the exchange, which is not implemented", index));
  else
    context.fail(
        context.pc,
        Diagnostic::error(
            {}, "invalid operand: {} control register {:#x} does not exist on {}, or is not implemented",
            context.is_supervisor() ? "supervisor" : "worker", index, chip.name));
  return std::nullopt;
}

void Tile::put_control(Context& context, Word index, Word value) {
  if (!get_control(context, index)) return;
  if (index == static_cast<Word>(WorkerControl::debug_data)) debug_data = value;
  // The rest of a worker's are read-only, and so ignore writes.
  if (!context.is_supervisor()) return;

  if (const auto worker = worker_with_base_at(chip, index)) {
    if (contexts[*worker].idle_from > context.ready_at)
      context.fail(context.pc,
                   Diagnostic::error({}, "invalid instruction: worker {}'s base cannot change while it runs",
                                     *worker));
    else
      contexts[*worker].registers.force(reg::worker_base, value & address_bits);
    return;
  }
  switch (static_cast<SupervisorControl>(index)) {
    case SupervisorControl::control:
      if ((value & clear_consensus) != 0) consensus_until = 0;
      if ((value & set_consensus) != 0 && consensus_until <= context.ready_at) consensus_until = never;
      if ((value & zero_weights) != 0) weights = {};
      break;
    case SupervisorControl::initial_float_control: initial_float_control = value & fp::control_bits; break;
    case SupervisorControl::initial_quarter_formats:
      initial_quarter_formats = value & (fp::weights_are_143 | fp::registers_are_143);
      break;
    case SupervisorControl::initial_quarter_scale:
      initial_quarter_scale = value & fp::quarter_scale_bits;
      break;
    case SupervisorControl::weight_pointer: weight_pointer = value & address_bits; break;
    default: break;
  }
}

}  // namespace tilevm::ipu
