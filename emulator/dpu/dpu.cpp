#include "tilevm/emulator/dpu/dpu.hpp"

#include <algorithm>
#include <cstring>

#include "tilevm/emulator/dpu/checker.hpp"
#include "tilevm/emulator/dpu/iram.hpp"
#include "tilevm/emulator/dpu/launch_tally.hpp"
#include "tilevm/emulator/dpu/profiler.hpp"
#include "tilevm/emulator/profile/step_counter.hpp"
#include "tilevm/emulator/selection.hpp"
#include "tilevm/isa/dpu/symbols.hpp"

namespace tilevm::dpu {
namespace {

void load_section(DpuState& dpu, const Section& section) {
  if (section.space != wram_space && section.space != mram_space) return;
  if (section.name.starts_with(noinit_section)) return;
  const std::span<std::uint8_t> memory = section.space == wram_space ? dpu.wram : dpu.mram;
  if (!section.contents.empty())
    std::ranges::copy(section.contents, memory.begin() + section.address);
  else if (section.space == mram_space)
    dpu.memory.clear(section.address, section.address + section.size);
  else
    std::ranges::fill(memory.subspan(section.address, section.size), 0);
}

}  // namespace

Dpu::Dpu(const Chip& chip, std::uint32_t number) : state_(std::make_unique<DpuState>(chip, number)) {
  for (std::uint32_t tasklet = 0; tasklet < max_tasklets; ++tasklet)
    for (std::uint8_t constant = reg::zero; constant < reg::discard; ++constant)
      state_->tasklets[tasklet].registers[constant] = reg::constant(constant, tasklet);
}

Dpu::Dpu(Dpu&&) noexcept = default;
Dpu::~Dpu() = default;

void Dpu::load(std::shared_ptr<const Executable> executable) {
  DpuState& dpu = *state_;
  if (&executable->chip() != &dpu.chip)
    fail({}, "the program was built for a {}, and this DPU is a {}", executable->chip().name, dpu.chip.name);
  const Program& program = executable->program();
  for (const Section& section : program.sections) load_section(dpu, section);
  if (const Symbol* clock = program.find_symbol("CLOCKS_PER_SEC");
      clock != nullptr && program.lies_in(*clock, wram_space) &&
      clock->address <= dpu.wram.size() - sizeof(Word)) {
    const auto hertz = static_cast<Word>(dpu.chip.clock_hz);
    std::memcpy(&dpu.wram[clock->address], &hertz, sizeof hertz);
  }
  for (Tasklet& tasklet : dpu.tasklets) tasklet.pc = 0;
  dpu.atomic_bits = {};
  dpu.started = 0;
  dpu.written[wram_space].clear();
  dpu.fault = {};
  dpu.executable = std::move(executable);
}

const Executable* Dpu::executable() const { return state_->executable.get(); }
std::uint32_t Dpu::number() const { return state_->number; }
std::span<std::uint8_t> Dpu::wram() const { return state_->wram; }
std::span<std::uint8_t> Dpu::mram() const { return state_->mram; }
bool Dpu::faulted() const { return state_->fault.kind != FaultRegisters::Kind::none; }

void Dpu::note_written(Space space, std::uint32_t address, std::uint32_t size) {
  state_->written[space].add(address, size);
}

LaunchResult Dpu::launch(const Launch& launch, const EngineOptions& options, std::uint32_t core) {
  if (!state_->executable) fail({}, "DPU {} has no program loaded", number());
  const bool loads_code = state_->executable->loads_code();
  if (loads_code) make_code_writable(*state_);
  const bool steps = needs_stepper(options) || loads_code || state_->executable->preempts();
  std::optional<profile::StepCounter> counter;
  if (options.profile != nullptr && steps)
    counter.emplace(options, core, state_->executable->call_tree(), can_spin);
  Run run(*state_, launch, counter ? counter->options() : options, core);
  const auto checker = options.findings != nullptr ? std::make_unique<Checker>(run) : nullptr;
  run.checker = checker.get();
  const auto tally = is_counted(options) ? std::make_unique<LaunchTally>(run.executable) : nullptr;
  run.tally = tally.get();
  if (steps)
    run_stepper(run);
  else
    run_fast(run);
  if (checker) checker->end_launch();
  return run.finish();
}

}  // namespace tilevm::dpu
