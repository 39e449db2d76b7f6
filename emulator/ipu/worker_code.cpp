#include "tilevm/emulator/ipu/worker_code.hpp"

#include "tilevm/emulator/ipu/checker.hpp"
#include "tilevm/emulator/ipu/lowering.hpp"
#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/isa/ipu/operations.hpp"

namespace tilevm::ipu {
namespace {

static_assert(offsetof(Context, registers) == 0 && offsetof(Context, float_unit) == sizeof(RegisterFile));
static_assert(offsetof(Context, for_checks) == first_check_register * sizeof(Word));
static_assert(first_check_register + check::check_register_count <= jit::first_temporary);

jit::Outline outline_of(const Code& code) {
  const Chip& chip = as_ipu(*code.program().chip);
  // Hot code is mostly bundles of pace and float instructions, which are slow to interpret.
  return {.instruction_count = static_cast<std::uint32_t>(code.program().code.size()),
          .typical_time = chip.workers,
          .overrun = WorkerRunner::overrun(chip),
          .instructions_per_compiled_one = 150};
}

bool may_repeat(const Code& code, Word first, Word end) {
  for (Word address = first; address < end; address += bundle_bytes)
    if (!code.at(address).in_repeat) return false;
  return first % bundle_bytes == 0 && first < end;
}

}  // namespace

WorkerCode::WorkerCode(const Code& code) : code_(code), first_plain_address_(code.end_of_fetched_banks()) {
  for (const bool is_checked : {false, true})
    for (const bool is_stochastic : {false, true})
      programs_.emplace_back(outline_of(code), [=, this](jit::Tier tier) {
        return describe_for_jit(*this, tier, is_stochastic, is_checked);
      });
  for (Word address = code.begin(); address < code.end(); address += instruction_bytes) {
    const Group& group = code.at(address);
    holds_group_.push_back(group.size != 0 ? 1 : 0);
    if (group.size == 0 || group.operations->opcode != opcode_of<Repeat>) continue;
    const Word first = address + group.bytes();
    const Word end = first + Repeat::bundles(*group.operations) * bundle_bytes;
    if (may_repeat(code, first, end)) body_starts_[end] = first;
  }
}

std::optional<Word> WorkerCode::start_of_body_ending_at(Word end) const {
  const auto found = body_starts_.find(end);
  return found != body_starts_.end() ? std::optional(found->second) : std::nullopt;
}

WorkerRunner::WorkerRunner(const WorkerCode& code, Tile& tile, const EngineOptions& options)
    : code_(code),
      options_(options),
      running_{.tile = &tile},
      environment_{.memory = tile.memory.at(code.first_plain_address()),
                   .context = &running_,
                   .shared = &tile.weights} {}

void WorkerRunner::use_shadow(jit::Stamp* shadow, Cycle epoch) {
  environment_.shadow =
      shadow + (code_.first_plain_address() - running_.tile->chip.region0) / jit::granule_bytes;
  epoch_ = epoch;
}

void WorkerRunner::use_breakpoints(const jit::Breakpoints* breakpoints) {
  if (std::exchange(breakpoints_, breakpoints) != breakpoints) runners_ = {};
}

void WorkerRunner::run_with(decltype(&jit::Runner::run) run, Context& worker, Cycle limit) {
  const Code& code = code_.code();
  if (code.at(worker.pc).size == 0) return;
  if (worker.repeat_count() != 0) {
    const bool is_in_body = worker.pc % bundle_bytes == 0 && worker.pc >= worker.repeat_first() &&
                            worker.pc < worker.repeat_end();
    if (!is_in_body || code_.start_of_body_ending_at(worker.repeat_end()) != worker.repeat_first()) return;
  }
  const bool is_stochastic = worker.float_unit.rounds_stochastically();
  std::optional<jit::Runner>& runner = runners_[is_stochastic ? 1 : 0];
  Checker* const checker = running_.tile->checker;
  if (checker != nullptr) running_.checked = &checker->thread(worker.id());
  if (!runner) {
    const jit::Program& plain = code_.jit(is_stochastic, checker != nullptr);
    runner.emplace(breakpoints_ != nullptr ? breakpoints_->inserted_in(plain) : plain, options_,
                   environment_.log != nullptr, running_.tile->tally);
  }
  running_.worker = &worker;
  runner->set_environment(environment_);

  // Run in pieces short enough for the clock's counters (WorkerCost), until the limit or an early stop.
  for (Cycle end = worker.ready_at; end < limit && worker.ready_at >= end;) {
    end = std::min(limit, worker.ready_at + WorkerCost::longest_run * worker.round);
    const auto clock = static_cast<jit::Cost>(worker.ready_at - epoch_);
    const jit::Progress progress =
        ((*runner).*run)(reinterpret_cast<Word*>(&worker), code.index_of(worker.pc), clock, end - epoch_);
    const jit::Cost spent = progress.clock - clock;
    const std::uint64_t waiting = spent / WorkerCost::waiting_slot;
    worker.statistics.instructions += spent % WorkerCost::waiting_slot / WorkerCost::instruction;
    worker.spend_slots(jit::time_of(spent) / worker.round - waiting, waiting);
    worker.pc = code.begin() + progress.address * instruction_bytes;
  }
  environment_.log = runner->environment.log;
}

}  // namespace tilevm::ipu
