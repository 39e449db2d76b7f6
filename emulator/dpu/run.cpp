#include "tilevm/emulator/dpu/run.hpp"

#include <algorithm>

#include "tilevm/emulator/dpu/fault_report.hpp"
#include "tilevm/emulator/dpu/launch_tally.hpp"
#include "tilevm/isa/dpu/operands.hpp"
#include "tilevm/isa/dpu/symbols.hpp"

namespace tilevm::dpu {
namespace {

constexpr std::size_t argument_registers = 8;
constexpr Word default_stack_bytes = 1024;

Word entry_of(const Executable& executable, const std::string& name) {
  const Program& program = executable.program();
  if (name.empty()) {
    if (!program.entry || *program.entry >= executable.instruction_count())
      fail({}, "the program has no entry: define main or __bootstrap, or name one with --entry");
    return *program.entry;
  }
  const Symbol* symbol = program.find_symbol(name);
  if (symbol == nullptr) {
    std::vector<std::string> labels;
    for (const Symbol& each : program.symbols)
      if (program.lies_in(each, iram_space)) labels.push_back(each.name);
    refuse_entry(name, labels);
  }
  if (!program.lies_in(*symbol, iram_space) || symbol->address >= executable.instruction_count())
    fail({}, "cannot start at '{}', which is not code", name);
  return symbol->address;
}

void set_at_launch(Run& run, std::uint32_t tasklet, std::uint32_t number, Word value) {
  run.dpu.tasklets[tasklet].registers[number] = value;
  run.given_registers[tasklet] |= bit(number);
}

// Sets each tasklet's stack pointer and return address. Start-up code does that for itself, but a function
// that is launched directly expects them.
void prepare_call(Run& run) {
  const Symbol* heap = run.executable.program().find_symbol(wram_heap_symbol);
  for (std::uint32_t tasklet = 0; tasklet < run.dpu.chip.tasklets; ++tasklet) {
    const Symbol* stack = run.executable.stack_of(tasklet);
    const Word above_data = (heap != nullptr ? heap->address : 0) + tasklet * default_stack_bytes;
    set_at_launch(run, tasklet, reg::stack_pointer, stack != nullptr ? stack->address : above_data);
    set_at_launch(run, tasklet, reg::return_address, host_return_address);
  }
}

void set_registers(Run& run, const Launch& launch) {
  if (launch.arguments.size() > argument_registers)
    fail({}, "a DPU launch takes at most {} arguments, in r0 to r7", argument_registers);
  for (std::uint32_t number = 0; number < launch.arguments.size(); ++number)
    set_at_launch(run, 0, number, launch.arguments[number]);
  for (const auto& [name, value] : launch.registers) {
    const auto number = operand_kinds().work_register.value_of(name.substr(name.starts_with('$') ? 1 : 0));
    if (!number) fail({}, "cannot set '{}': a DPU's registers are r0 to r23", name);
    set_at_launch(run, 0, *number, value);
  }
}

FaultRegisters fault_registers_of(const FaultRecord& fault) {
  const auto tasklet = static_cast<std::uint8_t>(fault.tasklet);
  switch (fault.kind) {
    case FaultRecord::Kind::code: return {FaultRegisters::Kind::instruction, tasklet, fault.code};
    case FaultRecord::Kind::dma_code:
    case FaultRecord::Kind::dma_read:
    case FaultRecord::Kind::dma_write: return {FaultRegisters::Kind::dma, tasklet};
    case FaultRecord::Kind::load:
    case FaultRecord::Kind::store:
    case FaultRecord::Kind::bound: return {FaultRegisters::Kind::memory, tasklet};
    default: return {FaultRegisters::Kind::other, tasklet};
  }
}

Elapsed elapsed_at(const Run& run, Cycle cycle) {
  Elapsed now{cycle};
  for (const TaskletStatus& status : run.statuses) now.instructions += status.instructions;
  return now;
}

}  // namespace

Run::Run(DpuState& state, const Launch& launch, const EngineOptions& engine_options,
         std::uint32_t core_number)
    : dpu(state),
      executable(*state.executable),
      options(engine_options),
      core(core_number),
      revolver_cycles(state.chip.revolver_cycles),
      first_forbidden_cycle(std::max<Cycle>(options.max_cycles, revolver_cycles - 1) - (revolver_cycles - 1)),
      atomic_bit_mask(state.chip.size_of(atomic_space) - 1),
      guards_stacks(!executable.stack_guards().is_empty()),
      entry(entry_of(executable, launch.entry)) {
  const Symbol* start_up = executable.program().find_symbol(start_up_symbol);
  is_direct_call = start_up == nullptr || start_up->address != entry;
  if (is_direct_call) prepare_call(*this);
  for (std::uint32_t tasklet = 0; tasklet < max_tasklets; ++tasklet)
    dpu.tasklets[tasklet].registers[reg::stack_end] = executable.stack_guards().end_of_stack(tasklet);
  set_registers(*this, launch);
  dpu.tasklets[0].pc = entry;
  seating = {revolver_cycles, bit(revolver_cycles) - 1};
  running = dpu.started = bit(0);
  wake_queue.add(0, 0);
}

bool Run::spins_on_lock(std::uint32_t tasklet) const {
  return executable.operation_at(dpu.tasklets[tasklet].pc).opcode == opcode_of<Acquire>;
}

bool Run::every_spin_is_blocked() const {
  for (Mask rest = spinning; rest != 0; rest &= rest - 1) {
    const std::uint32_t tasklet = std::countr_zero(rest);
    const std::uint32_t operand = statuses[tasklet].sync_operand;
    if (spins_on_lock(tasklet) ? !dpu.atomic_bits[operand].is_set : (running & bit(operand)) == 0)
      return false;
  }
  return true;
}

// Bit 0 of the configuration resets the counter. The mode is in the two bits above it, or in three on a v1B.
Word Run::configure_counter(Word configuration, Cycle cycle) {
  const Elapsed now = elapsed_at(*this, cycle);
  const Word reading = dpu.counters.read(now);
  const Word mode = (configuration >> 1) & (dpu.chip.has_second_counter ? 7 : 3);
  dpu.counters.configure(static_cast<Counters::Mode>(mode), (configuration & 1) != 0, now);
  return reading;
}

LaunchResult Run::finish() {
  LaunchResult result;
  Statistics& statistics = result.statistics;
  statistics.cycles = fault ? fault->cycle : end;
  for (std::uint32_t tasklet = 0; tasklet < max_tasklets; ++tasklet) {
    TaskletStatus& status = statuses[tasklet];
    if (status.phase == TaskletStatus::not_started) continue;
    if (((running | leaving) & bit(tasklet)) != 0)
      status.enter(status.phase, std::max(status.since, statistics.cycles));
    statistics.instructions += status.instructions;
    statistics.threads.push_back(
        {tasklet, status.instructions, status.cycles[TaskletStatus::issuing],
         status.cycles[TaskletStatus::dma],
         status.cycles[TaskletStatus::spinning] + status.cycles[TaskletStatus::stopped]});
  }
  if (tally != nullptr) result.counts = tally->finish(*this, statistics);
  dpu.counters.end_launch(elapsed_at(*this, statistics.cycles));
  dpu.fault = fault ? fault_registers_of(*fault) : FaultRegisters{};
  if (fault) result.fault_origin = {core, fault->tasklet, fault->cycle};
  if (fault)
    result.fault = explain_fault(*this);
  else if (auto warning = explain_abandoned_tasklets(*this))
    result.warnings.push_back(std::move(*warning));
  if (!fault && overflows.furthest.top != 0) result.warnings.push_back(explain_harmless_overflow(*this));
  return result;
}

}  // namespace tilevm::dpu
