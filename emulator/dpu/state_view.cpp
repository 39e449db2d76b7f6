#include "tilevm/emulator/dpu/state_view.hpp"

#include <algorithm>

#include "tilevm/emulator/unwinder.hpp"
#include "tilevm/isa/dpu/call_graph.hpp"
#include "tilevm/isa/dpu/operations.hpp"

namespace tilevm::dpu {
namespace {

// Compiled code keeps a frame pointer only in a function with blocks of variable size.
constexpr std::uint8_t frame_pointer = 21;

// A function usually saves and restores the pair d22, which is the stack pointer with the return address
// below it.
FrameAction frame_action_of(const Operation& op) {
  using enum FrameAction::Kind;
  if (const std::optional<std::int32_t> step = stack_pointer_step(op))
    return {moves_stack_pointer, static_cast<Word>(*step)};
  const bool stores_register_pair = op.opcode == opcode_of<StorePair> && (op.mode & mode::immediate) == 0;
  if (stores_register_pair && op.a == reg::stack_pointer)
    return {.kind = op.b == reg::stack_pointer ? saves_return_address : saves_pair,
            .offset = op.imm,
            .saved = op.b};
  if (op.opcode == opcode_of<LoadPair> && op.d == reg::stack_pointer) return {restores_stack_pointer};
  if (writes_stack_pointer(op) && op.a == frame_pointer) return {trims_frame};

  const FrameAction action = op.opcode == opcode_of<CallSum>
                                 ? FrameAction{call}
                                 : core_frame_action(op, reg::stack_pointer, reg::return_address);
  // The chip's own jump is a call that discards its return address.
  return action.kind == call && op.d == reg::discard ? FrameAction{jump} : action;
}

constexpr CallingConvention calling_convention{.stack_pointer = reg::stack_pointer,
                                               .return_address = reg::return_address,
                                               .preserved = r14_to_r21,
                                               .action_of = frame_action_of};

}  // namespace

std::vector<RegisterValue> registers_of(const Tasklet& tasklet) {
  std::vector<RegisterValue> values;
  for (std::uint8_t number = 0; number < reg::general_count; ++number)
    values.push_back({reg::name(number), tasklet.registers[number]});
  values.push_back({"pc", tasklet.pc});
  values.push_back({"zf", tasklet.registers[reg::last_result] == 0});
  values.push_back({"cf", tasklet.registers[reg::carry]});
  return values;
}

void set_register(Tasklet& tasklet, const RegisterValue& value) {
  std::uint8_t number = 0;
  while (number < reg::general_count && reg::name(number) != value.name) ++number;
  if (number < reg::general_count)
    tasklet.registers[number] = value.value;
  else if (value.name == "zf")
    tasklet.registers[reg::last_result] = value.value == 0 ? 1 : 0;
  else if (value.name == "cf")
    tasklet.registers[reg::carry] = value.value != 0 ? 1 : 0;
  else
    fail({}, "'{}' cannot be set: only r0 to r23, zf and cf can", value.name);
}

std::vector<CallFrame> frames_of(const DpuState& dpu, const Tasklet& tasklet, Word address,
                                 std::size_t most) {
  const Executable& executable = *dpu.executable;
  StoppedThread thread{.pc = address, .memory = dpu.wram};
  std::copy_n(tasklet.registers.begin(), reg::general_count, thread.registers.begin());
  // `ldmai` may have replaced the program's code.
  thread.instruction_at = [&](Word at) {
    return at < executable.instruction_count() ? &executable.operation_at(at) : nullptr;
  };
  return unwind(calling_convention, executable.frame_info(), thread, most);
}

std::string name_lock(const Program& program, Word index) {
  if (program.symbol_at(atomic_space, index) == nullptr) return fmt::format("atomic bit {}", index);
  return fmt::format("atomic bit {} ({})", index, program.describe(atomic_space, index));
}

std::string describe_locks(const DpuState& dpu) {
  const Program& program = dpu.executable->program();
  std::string lines;
  for (Word index = 0; index < max_atomic_bits; ++index)
    if (const AtomicBit& lock = dpu.atomic_bits[index]; lock.is_set)
      lines += fmt::format("{}: taken by tasklet {} at {}\n", name_lock(program, index), lock.holder,
                           program.describe(iram_space, lock.address));
  return lines.empty() ? "no lock is held\n" : lines;
}

}  // namespace tilevm::dpu
