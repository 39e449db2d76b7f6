// Hands a program's worker code to the JIT. An issue group is one of its instructions, so the halves of a
// bundle both see the registers from before it.

#include "tilevm/emulator/ipu/lowering.hpp"

#include "tilevm/emulator/ipu/aux_helpers.hpp"
#include "tilevm/emulator/ipu/checker.hpp"
#include "tilevm/emulator/ipu/recorded_context.hpp"
#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/isa/ipu/operations.hpp"

namespace tilevm::ipu {
namespace {

struct OperationLowering {
  template <class Meaning>
  void lower(Meaning, const Operation& op) {
    if constexpr (opcode_of<Meaning> < LocalOperations::size || std::is_same_v<Meaning, GetControl>)
      Meaning::execute(machine, op);
    else
      recorder.leave();
  }

  // The interpreter takes over where compiled code meets a rare value, and so needs the whole meaning.
  template <class Function>
  void lower(Aux<Function>, const Operation& op) {
    if constexpr (Aux<Function>::is_portable)
      if (tier == jit::Tier::compiler) return Aux<Function>::execute(machine, op);
    if (std::is_same_v<Function, PutFloatControl> && op.imm == static_cast<Word>(FloatControl::control))
      machine.float_unit().leave_if_rounding_changes(machine.read(op.a));
    recorder.call_out(aux_helper(op));
  }

  void lower(const Operation& op) {
    static constexpr auto lowerings = []<class... Meanings>(OperationSet<Meanings...>) {
      return std::array<void (*)(OperationLowering&, const Operation&), sizeof...(Meanings)>{
          [](OperationLowering& self, const Operation& each) { self.lower(Meanings{}, each); }...};
    }(Operations{});
    lowerings[op.opcode](*this, op);
  }

  jit::Recorder& recorder;
  RecordedContext machine;
  jit::Tier tier;
};

// Where indirect jumps are likely to land: at symbols, and at immediates that look like addresses of code.
std::vector<std::uint32_t> likely_entries(const Code& code) {
  std::vector<std::uint32_t> indices;
  const auto add = [&](Word address) {
    if (code.at(address).size != 0) indices.push_back(code.index_of(address));
  };
  for (const Symbol& symbol : code.program().symbols) add(symbol.address);
  for (const Operation& op : code.program().code) add(op.imm);
  return indices;
}

}  // namespace

jit::Guest describe_for_jit(const WorkerCode& worker_code, jit::Tier tier, bool is_stochastic,
                            bool is_checked) {
  const Code& code = worker_code.code();
  const std::uint32_t round = as_ipu(*code.program().chip).workers;
  jit::Guest guest{.conventions = {.memory_size = as_ipu(*code.program().chip).memory_end -
                                                  worker_code.first_plain_address(),
                                   .has_stamps = true,
                                   .stamps_every_load = is_checked,
                                   .kept_in_memory = float_registers()},
                   .instruction_count = static_cast<std::uint32_t>(code.program().code.size()),
                   .never_read = ~reg::writable,
                   .entry_points = likely_entries(code)};
  guest.conventions.kept_in_memory.set(first_check_register + check::passed_address);
  for (std::uint8_t number = 0; number < reg::count; ++number)
    if (!reg::is_writable(number) && number != reg::worker_base && number != reg::vertex_base)
      guest.constant_registers.emplace_back(number, 0);
  for (Word address = code.begin(); address < code.end(); address += instruction_bytes)
    guest.conventions.landing_costs.push_back(WorkerCost::of_landing(code.at(address), round));

  guest.record = [&, tier, is_stochastic, is_checked, round](jit::Recorder& recorder,
                                                             std::uint32_t index) -> jit::Recorded {
    const Word address = code.begin() + index * instruction_bytes;
    const Group& group = code.at(address);
    if (!group.in_worker) {
      recorder.leave();
      return {};
    }
    const Word next = address + group.bytes();
    OperationLowering lowering{recorder, {recorder, worker_code, is_stochastic, next}, tier};
    if (const auto first = worker_code.start_of_body_ending_at(next); first && group.size == 2)
      lowering.machine.count_repeat(*first);
    // Only the first operation can access memory, and only the last can call a helper.
    const std::span operations(group.operations, group.size);
    const std::size_t main_count = has(instruction_table().form_of(operations.front()), trait::aux) ? 0 : 1;
    for (const Operation& op : operations.first(main_count)) lowering.lower(op);
    if (is_checked) record_checks(recorder, worker_code, address);
    for (const Operation& op : operations.subspan(main_count)) lowering.lower(op);
    return {WorkerCost::of(group, round), group.size};
  };
  return guest;
}

}  // namespace tilevm::ipu
