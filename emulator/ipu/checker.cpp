#include "tilevm/emulator/ipu/checker.hpp"

#include <fmt/format.h>

#include "tilevm/emulator/ipu/aux_helpers.hpp"
#include "tilevm/emulator/ipu/register_access.hpp"
#include "tilevm/emulator/ipu/state_view.hpp"
#include "tilevm/emulator/jit/ir/recorder.hpp"
#include "tilevm/isa/ipu/operations.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm::ipu {
namespace {

using check::Trial;

// A trial's inner registers are the accumulators, with which a FloatUnit begins.
constexpr std::size_t accumulator_bytes = offsetof(FloatUnit, control);
static_assert(accumulator_bytes == (check::most_registers - check::first_inner_register) * sizeof(Word));

// The machine on which the meanings other than Aux are tried. Reads see the registers from before the group.
struct TrialMachine : RegisterAccess<TrialMachine> {
  TrialMachine(Trial& trial, const std::array<Word, reg::count>& sources, const Chip& chip)
      : trial(trial), sources(sources), chip(chip) {}

  template <class Register>
  Register read_as(std::uint32_t number) const {
    Register value;
    std::memcpy(static_cast<void*>(&value), &sources[number], sizeof value);
    return value;
  }
  template <class Register>
  void write_as(std::uint32_t number, Register value) {
    if (reg::is_writable(number)) std::memcpy(&trial.words[number], &value, sizeof value);
  }

  template <class Stored>
  std::optional<Stored> load(Word address) {
    return trial.load<Stored>(address);
  }
  template <class Stored>
  void store(Word address, std::type_identity_t<Stored> value) {
    trial.store(address, value);
  }
  static bool in_separate_banks(Word, Word) { return true; }
  static bool is_interleaved(Word) { return true; }

  static Word next_address() { return 0; }
  void jump(Word target) { trial.decide(target); }
  void exit(Word status) { trial.decide(status); }
  void repeat(Word count, Word) { trial.decide(count & chip.repeat_count_mask); }
  void invalid_instruction() {}

  Trial& trial;
  std::array<Word, reg::count> sources;
  const Chip& chip;
};

using Handler = void (*)(TrialMachine&, const Operation&);

template <class Meaning>
constexpr Handler handler_of = &Meaning::template execute<TrialMachine>;
template <class Function>
constexpr Handler handler_of<Aux<Function>> = nullptr;

constexpr auto trial_handlers = []<class... Meanings>(OperationSet<Meanings...>) {
  return std::array<Handler, sizeof...(Meanings)>{handler_of<Meanings>...};
}(LocalOperations{});

bool is_system(const Operation& op) { return op.opcode >= LocalOperations::size; }
bool is_aux(const Operation& op) { return !is_system(op) && trial_handlers[op.opcode] == nullptr; }

std::span<const Operation> operations_of(const Group& group) { return {group.operations, group.size}; }

std::array<Word, reg::count> registers_in(const Trial& trial) {
  std::array<Word, reg::count> registers;
  std::copy_n(trial.words.begin(), registers.size(), registers.begin());
  return registers;
}

// Tries all of a group but its Aux operation. A system instruction uses whatever it reads.
void try_main_operations(TrialMachine& machine, const Group& group) {
  for (const Operation& op : operations_of(group)) {
    if (is_system(op))
      each_bit(group.footprint.reads, [&](unsigned number) { machine.trial.decide(machine.read(number)); });
    else if (!is_aux(op))
      trial_handlers[op.opcode](machine, op);
  }
}

bool uses_accumulators(const Operation& op) {
  return op.opcode == opcode_of<Aux<PutFloatControl>> ||
         (!is_system(op) && op.opcode >= LocalOperations::size - AccumulatorOperations::size);
}

check::Site survey_group(const Code& code, std::uint32_t slot) {
  const Group& group = code.at(code.begin() + slot * instruction_bytes);
  check::Site known;
  if (!group.in_worker && !group.in_supervisor) return known;
  for (const Operation& op : operations_of(group)) {
    const Footprint footprint = footprint_of(op);
    known.reads |= (footprint.reads & reg::writable) | (uses_accumulators(op) ? check::inner_registers : 0);
    known.writes |= footprint.writes & reg::writable;
    if (known.immediate == 0) known.immediate = op.imm;
  }
  return check::survey(known, slot, [&](Trial& trial) {
    TrialMachine machine{trial, registers_in(trial), as_ipu(*code.program().chip)};
    try_main_operations(machine, group);
  });
}

const check::ProgramFacts& facts_of(const WorkerCode& code) {
  return code.facts.get(code.code().program(),
                        [&](std::uint32_t slot) { return survey_group(code.code(), slot); });
}

// The rules for stacks, on plain or symbolic values.

// $sp is also an ordinary register. It counts as the stack pointer only where a constant moves it a little
// way out of the stack.
bool may_open_frame(const Operation& op) {
  return op.opcode == opcode_of<core::Binary<core::Add, core::Immediate>> && op.d == reg::stack_pointer &&
         (op.a == reg::stack_pointer || op.a == reg::worker_base);
}

// `source` is the value to which that instruction adds.
template <class Value>
Value leaves_stack(const Chip& chip, const Operation& op, Value source, Value bottom, Word bytes) {
  return compute<core::Below>(source - bottom, bytes + 1) &
         compute<core::Below>(source + op.imm - chip.region1, bottom - chip.region1);
}

// A worker's scratch space lies above its base, and may be as large as its stack.
template <class Value>
Value leaves_scratch_space(Word bytes, Value base, Value address) {
  return compute<core::NotBelow>(address - base + bytes, 2 * bytes);
}

}  // namespace

void try_meaning(const Chip& chip, const Operation& op, Trial& trial) {
  if (op.opcode == opcode_of<LoadWeights<Pair>>) trial.load<Pair>(0);
  if (op.opcode == opcode_of<LoadWeights<Quad>>) trial.load<Quad>(0);
  if (is_system(op) || is_aux(op)) return;
  TrialMachine machine{trial, registers_in(trial), chip};
  trial_handlers[op.opcode](machine, op);
}

void record_checks(jit::Recorder& recorder, const WorkerCode& code, Word address) {
  const Chip& chip = as_ipu(*code.code().program().chip);
  const Stacks& stacks = code.code().stacks();
  const Group& group = code.code().at(address);
  const jit::Value base = recorder.read(reg::worker_base);
  if (const Operation& op = *group.operations; may_open_frame(op)) {
    const jit::Value bottom = recorder.read(RegisterFile::worker_id) * stacks.worker_bytes + stacks.begin();
    recorder.leave_if(leaves_stack(chip, op, recorder.read(op.a), bottom, stacks.worker_bytes));
  }
  for (const jit::Claim& claim : recorder.claims_of_instruction()) {
    if (!claim.stores || group.operations->a != reg::worker_base) continue;
    const jit::Value target =
        jit::Value(&recorder, claim.access.base) + (claim.access.offset + code.first_plain_address());
    recorder.leave_if(leaves_scratch_space(stacks.worker_bytes, base, target));
  }
  check::instrument(recorder, facts_of(code).site_at(address),
                    {.first_register = first_check_register,
                     .tracks_loads = true,
                     .memory_origin = code.first_plain_address(),
                     .helper_for = check::access_helper});
}

// Only the stacks count as uninitialised, since a vertex may update an output that its host has not set.
Checker::Checker(Tile& tile, const WorkerCode& code, const FrameInfo& frames, check::FindingSink& sink)
    : CoreChecker(facts_of(code), tile.id, sink,
                  {.memories = {{tile.memory.bytes(), &tile.written}},
                   .uninitialised = {{"the stacks", 0, tile.code.stacks().begin(), tile.chip.memory_end}},
                   .stacks = {tile.code.stacks().begin(), tile.chip.memory_end},
                   .threads = most_workers + 1}),
      tile_(tile),
      frames_(frames) {
  static_assert(std::tuple_size_v<decltype(Context::for_checks)> == check::check_register_count);
  for (Context& each : tile.contexts)
    attach(each.id(), each.for_checks.data(), reg::writable & ~each.given_registers);
}

void Checker::prepare(Trial& trial) const {
  const auto registers = context().registers.read<std::array<Word, reg::count>>(0);
  std::ranges::copy(registers, trial.words.begin());
  std::memcpy(&trial.words[check::first_inner_register], &context().float_unit, accumulator_bytes);
  trial.memory = tile_.memory.bytes();
  trial.origin = tile_.chip.region0;
}

void Checker::try_aux(Trial& trial, const Operation& op) const {
  for (unsigned number = reg::a0; number < reg::count; ++number)
    spare_.registers.force(number, trial.words[number]);
  spare_.float_unit = context().float_unit;
  spare_.float_unit.control &= ~fp::exceptions;
  std::memcpy(static_cast<void*>(&spare_.float_unit), &trial.words[check::first_inner_register],
              accumulator_bytes);
  RunningWorker running{.tile = &tile_, .worker = &spare_};
  aux_helper(op).function(&running, &op);
  for (unsigned number = reg::a0; number < reg::count; ++number)
    trial.words[number] = spare_.registers.read<Word>(number);
  std::memcpy(&trial.words[check::first_inner_register], &spare_.float_unit, accumulator_bytes);
}

// A trial with the tile's memory is made only for its accesses, so it needs no Aux operation.
void Checker::execute(Trial& trial) const {
  const Group& group = tile_.code.at(present_.address);
  TrialMachine machine{trial, registers_in(trial), tile_.chip};
  if (const Operation& last = operations_of(group).back(); trial.memory.empty() && is_aux(last))
    try_aux(trial, last);
  try_main_operations(machine, group);
}

std::vector<Word> Checker::backtrace() const {
  return addresses_of(frames_of(tile_, frames_, context(), SIZE_MAX));
}

// Workers take fixed turns, so their order is the same in every run. Graphcore's own library relies on it.
Severity Checker::severity_of_race(unsigned thread, unsigned other) const {
  return thread == supervisor_id || other == supervisor_id ? Severity::error : Severity::warning;
}

void Checker::inspect(const Context& issuing) {
  const Group& group = tile_.code.at(issuing.pc);
  const Operation& op = *group.operations;
  present_ = {issuing.ready_at, issuing.pc, issuing.pc, static_cast<std::uint8_t>(issuing.id())};
  if (may_open_frame(op) || op.a == reg::worker_base) check_stack(group);
  check_values(facts_.site_at(issuing.pc));
  if (is_system(op)) return follow_system_operation(op);
  if (op.opcode >= opcode_of<Exit<core::Equal>> && op.opcode <= opcode_of<Exit<core::NotLess>>)
    drop_unused_loads();
}

void Checker::check_stack(const Group& group) {
  Trial trial;
  prepare(trial);
  const Operation& op = *group.operations;
  const bool is_supervisor = context().is_supervisor();
  const Word base = is_supervisor ? tile_.chip.memory_end : trial.words[reg::worker_base];
  const Stacks& stacks = tile_.code.stacks();
  const Word bytes = is_supervisor ? stacks.supervisor_bytes : stacks.worker_bytes;
  Word overflows = 0;
  if (may_open_frame(op))
    overflows = leaves_stack(tile_.chip, op, trial.words[op.a], tile_.stack_of(present_.thread), bytes);
  execute(trial);
  for (const Trial::Access& access : trial.accesses)
    if (access.stores && op.a == reg::worker_base)
      overflows |= leaves_scratch_space(bytes, base, access.address);
  if (overflows != 0)
    report(check::Kind::stack, Severity::error,
           fmt::format("stack overflow: this thread's stack has {} bytes", bytes));
}

void Checker::follow_system_operation(const Operation& op) {
  switch (op.opcode) {
    case opcode_of<Run>:
      // The supervisor has a turn only while some worker is idle.
      return order(supervisor_id, std::ranges::find_if(tile_.workers(), [this](const Context& worker) {
                                    return worker.idle_from <= present_.cycle;
                                  })->id());
    case opcode_of<RunAll>:
      for (const Context& worker : tile_.workers()) order(supervisor_id, worker.id());
      return;
    case opcode_of<Sync>:
      for (const Context& worker : tile_.workers()) order(worker.id(), supervisor_id);
      return;
    case opcode_of<LoadWeights<Pair>>: return read_at_once(tile_.weight_pointer, sizeof(Pair));
    case opcode_of<LoadWeights<Quad>>: return read_at_once(tile_.weight_pointer, sizeof(Quad));
    default: return;
  }
}

}  // namespace tilevm::ipu
