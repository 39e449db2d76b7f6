#include "tilevm/emulator/ipu/state_view.hpp"

#include "tilevm/emulator/unwinder.hpp"
#include "tilevm/isa/ipu/operands.hpp"
#include "tilevm/isa/ipu/operations.hpp"

namespace tilevm::ipu {
namespace {

FrameAction frame_action_of(const Operation& op) {
  const bool has_constant_offset = op.b == reg::mzero && op.c == reg::mzero;
  if (op.opcode == opcode_of<Store<Word, Offset>> && op.e == reg::return_address &&
      op.a == reg::stack_pointer && has_constant_offset)
    return {FrameAction::Kind::saves_return_address, op.imm * Word{sizeof(Word)}};
  FrameAction action = core_frame_action(op, reg::stack_pointer, reg::return_address);
  // A call in a bundle returns to the instruction after the whole bundle.
  action.slots = opens_bundle(op) ? 2 : 1;
  return action;
}

constexpr CallingConvention calling_convention{
    .stack_pointer = reg::stack_pointer, .return_address = reg::return_address, .action_of = frame_action_of};

}  // namespace

std::string accumulator_name(Word number) { return fmt::format("$AACC[{}]", number); }

Word accumulator_bits(const FloatUnit& unit, Word number) {
  return bits_of((number % 2 == 0 ? unit.even : unit.odd)[number / 2]);
}

std::vector<RegisterValue> registers_of(const Context& context) {
  std::vector<RegisterValue> registers;
  for (std::uint32_t number = 0; number < (context.is_supervisor() ? reg::a0 : reg::count); ++number)
    registers.push_back({reg::name(number), context.registers.read<Word>(number)});
  registers.push_back({"$PC", context.pc});
  if (context.is_supervisor()) return registers;
  registers.push_back({"$REPEAT_COUNT", context.repeat_count()});
  for (const NamedValue& control : kinds().float_control.names)
    registers.push_back({control.spelling, context.float_unit.get(static_cast<FloatControl>(control.value))});
  for (Word number = 0; number < accumulator_count; ++number)
    registers.push_back({accumulator_name(number), accumulator_bits(context.float_unit, number)});
  return registers;
}

void set_register(Context& context, const RegisterValue& value) {
  FloatUnit& unit = context.float_unit;
  for (Word number = 0; number < reg::count; ++number)
    if (reg::is_writable(number) && reg::name(number) == value.name)
      return context.registers.write(number, value.value);
  for (Word number = 0; number < accumulator_count; ++number) {
    if (accumulator_name(number) != value.name) continue;
    (number % 2 == 0 ? unit.even : unit.odd)[number / 2] = std::bit_cast<float>(value.value);
    return;
  }
  const std::optional<Word> control = kinds().float_control.value_of(value.name);
  if (!control || static_cast<FloatControl>(*control) == FloatControl::status)
    fail({}, "'{}' cannot be set", value.name);
  unit.put(static_cast<FloatControl>(*control), value.value);
}

std::vector<CallFrame> frames_of(const Tile& tile, const FrameInfo& frames, const Context& context,
                                 std::size_t most) {
  if (context.pc == 0) return {};
  StoppedThread thread{.pc = context.pc, .memory = tile.memory.bytes(), .memory_origin = tile.chip.region0};
  for (Word number = 0; number < reg::count; ++number)
    thread.registers[number] = context.registers.read<Word>(number);
  return unwind(calling_convention, frames, thread, most);
}

}  // namespace tilevm::ipu
