// Hands a DPU program to the JIT, which runs the meanings of isa/dpu on symbolic values.

#include "tilevm/emulator/dpu/lowering.hpp"

#include "tilevm/emulator/dpu/checker.hpp"
#include "tilevm/emulator/dpu/executable.hpp"
#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/isa/dpu/operations.hpp"

namespace tilevm::dpu {
namespace {

// The operations that the JIT runs. They come first among the DPU's opcodes, and the rest are events.
using Lowered = Join<core::Operations, PrivateOperations>;

// The machine on which the meaning of `release` is recorded. It lets a tasklet run past the release of
// `reg::held_lock`, as lowering.hpp explains.
struct ReleaseRecorder {
  jit::Value read(std::uint8_t number) const { return recorder.read(number); }
  void write(std::uint8_t number, jit::Value value) const { recorder.write(number, value); }

  // The usual release jumps to the next instruction, which need not end its block.
  void jump_if(jit::Value truth, Word target) const {
    if (target != address + 1 || target == executable.instruction_count()) recorder.jump_if(truth, target);
  }

  jit::Value release(jit::Value index) const {
    const jit::Value lock = index & (executable.chip().size_of(atomic_space) - 1);
    recorder.leave_if(jit::compute<core::NotEqual>(read(reg::held_lock), lock + 1U));
    write(reg::held_lock, 0U);
    write(reg::release_time, recorder.read_time());
    return 1U;
  }

  jit::Recorder& recorder;
  const Executable& executable;
  std::uint32_t address;
};

void record_instruction(jit::Recorder& recorder, const Executable& executable, std::uint32_t address,
                        bool is_checked) {
  const Operation& op = executable.operation_at(address);
  if (const StackGuard guard = executable.stack_guards().at(address); guard.kind != StackGuard::Kind::none)
    recorder.leave_if(guard.applies(recorder));
  const bool is_quick_custom =
      is_custom(op) && custom_instruction(op.form).cycles <= executable.chip().revolver_cycles;
  if (op.opcode < Lowered::size || is_quick_custom) {
    if (is_quick_custom)
      core::Custom::execute(recorder, op);
    else
      Lowered::handlers<jit::Recorder>[op.opcode](recorder, op);
    if (is_checked) record_checks(recorder, executable, address);
    return;
  }
  if (op.opcode != opcode_of<Release> || is_checked) return recorder.leave();
  const ReleaseRecorder machine{recorder, executable, address};
  Release::execute(machine, op);
}

// Where indirect jumps are likely to land, besides the instructions after jumps, which the JIT finds by
// itself.
std::vector<std::uint32_t> likely_entries(const Executable& executable) {
  std::vector<std::uint32_t> addresses;
  for (const Symbol& symbol : executable.program().symbols)
    if (executable.program().lies_in(symbol, iram_space) && symbol.address < executable.instruction_count())
      addresses.push_back(symbol.address);
  // A jump by an offset from a label enters a row of steps, as division does with one for each bit.
  constexpr Word reach = 32;
  for (const Operation& op : executable.program().code) {
    const bool is_indirect =
        op.opcode == opcode_of<core::JumpIndirect> || op.opcode == opcode_of<core::CallIndirect>;
    if (!is_indirect || op.target == 0) continue;
    for (Word address = op.target - reach; address != op.target + reach; ++address)
      if (address < executable.instruction_count()) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace

jit::Guest describe_for_jit(const Executable& executable, bool is_checked) {
  jit::Guest guest{.conventions = {.memory_size = executable.chip().size_of(wram_space),
                                   .has_stamps = true,
                                   .stamps_every_load = is_checked},
                   .instruction_count = executable.instruction_count(),
                   .flags = {reg::last_result, reg::carry},
                   .flag_lifetime = Executable::flag_lifetime,
                   .entry_points = likely_entries(executable)};
  guest.record = [&executable, is_checked](jit::Recorder& recorder, std::uint32_t address) {
    record_instruction(recorder, executable, address, is_checked);
    return jit::Recorded{Executable::instruction_time};
  };
  for (const std::uint8_t number : {reg::zero, reg::one, reg::lneg, reg::mneg})
    guest.constant_registers.emplace_back(number, reg::constant(number, 0));
  guest.never_read.set(reg::discard);
  guest.conventions.kept_in_memory.set(reg::held_lock).set(reg::release_time);
  guest.conventions.kept_in_memory.set(reg::first_for_checks + check::passed_address);
  return guest;
}

}  // namespace tilevm::dpu
