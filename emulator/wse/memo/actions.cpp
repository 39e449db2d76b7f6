#include "tilevm/emulator/wse/memo/actions.hpp"

#include "tilevm/emulator/wse/pe/tasks.hpp"
#include "tilevm/emulator/wse/processor/processor.hpp"
#include "tilevm/emulator/wse/vector/stream_step.hpp"

namespace tilevm::wse {
namespace {

struct ActionPerformer {
  void operator()(action::FinishStream finish) const {
    const Stream& stream = *finish.finished;
    moves.finish_stream(index, finish.seat);
    const StreamProgress& progress = moves.progress(index, finish.seat);
    const Word result = progress.values[0];
    if (stream.writes_at_end) tick.write_memory(stream.dest.address, stream.dest.size, result);
    count_finished_stream(tick, stream, progress.started_at, stream.active_cycles);
    if (stream.thread == main_thread) resume_main_thread(tick, stream, result, true);
  }

  void operator()(action::LoseCycle) const { lose_cycle_to_stream(tick); }

  // The instruction may use the memory of a stream, or change the format of its halves.
  void operator()(action::Execute) const {
    moves.pay_streams(index);
    execute_instruction(tick, Timing::on_time);
  }

  void operator()(action::Retire retire) const {
    pe.ready_at = tick.now + retire.cycles;
    retire_instruction(tick, pe.pc + 1);
  }

  void operator()(action::SetRegister set) const { pe.registers[set.number] = set.value; }

  void operator()(action::AdvanceDsr advance) const {
    Dsr& dsr = *pe.find_dsr(advance.number);
    dsr.descriptor.address = advance.address;
    dsr.position = advance.position;
  }

  void operator()(const action::StartStream& start) const {
    const Stream& stream = start.shape->stream;
    const Slot& slot = *pe.code->at(pe.pc);
    const Operation& op = slot.operation;
    const auto scalar_of = [&](const Cursor& source, std::uint8_t dsr) {
      return source.kind == Cursor::Kind::value && source.size != 0 ? pe.find_dsr(dsr)->scalar(source.size)
                                                                    : 0;
    };
    const Word first = scalar_of(stream.first, op.a);
    new (&moves.progress(index, start.seat))
        StreamProgress{.started_at = tick.now + slot.cycles + tick.chip().stream_setup,
                       .factor = pe.registers[op.c],
                       .values = {stream.accumulates ? first : 0, first, scalar_of(stream.second, op.b)},
                       .positions = start.positions};
    moves.allow_turns(index, start.seat, *start.shape->plan);
    pe.next_options = 0;
    pe.next_index = 0;
    tick.fabric.make_resident(pe, stream.footprint.end);
    tick.active_until(tick.now + stream.ready_at);
  }

  void operator()(action::TakeData take) const {
    pe.registers[0] = moves.take(index, take.colour, delivery_side);
    pe.registers[1] = pe.registers[0] >> 16;
  }

  void operator()(action::TakeCommand take) const {
    moves.take(index, take.colour, delivery_side);
    pe.registers[0] = take.command & 0xffff;
  }

  void operator()(action::StartTask start) const {
    enter_task(pe, static_cast<std::uint16_t>(start.entry));
    packed.served_tasks = start.served;
    charge_task_start(tick);
  }

  void operator()(action::SetInHostCall set) const { pe.tasks.in_host_call = set.value; }
  void operator()(action::SetSetup set) const { packed.set_setup(set.setup); }
  void operator()(action::SendDetail send) const { details[send.side] = send.detail; }

  Tick& tick;
  Pe& pe;
  std::size_t index;
  PackedPe& packed;
  DeferredMoves& moves;
  SignalDetails& details;
};

// Like std::visit, but a switch in which the actions are inlined.
template <std::size_t kind = 0>
[[gnu::always_inline]] inline void perform(const ActionPerformer& performer, const Action& action) {
  if (const auto* own = std::get_if<kind>(&action)) return performer(*own);
  if constexpr (kind + 1 < std::variant_size_v<Action>) perform<kind + 1>(performer, action);
}

}  // namespace

void perform_actions(Tick& tick, std::size_t index, PackedPe& packed, const Effects& effects,
                     DeferredMoves& moves, SignalDetails& details) {
  each_bit(effects.rerouted,
           [&](unsigned colour) { moves.pay(index, colour, effects.rerouted_moves >> colour & 1); });
  const ActionPerformer performer{tick, tick.pe, index, packed, moves, details};
  for (const Action& action : effects.actions) perform(performer, action);
  packed.wiring = effects.wiring;
}

}  // namespace tilevm::wse
