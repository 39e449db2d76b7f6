// The host's view of some DPUs: their memory, and launches.

#include <algorithm>

#include "tilevm/emulator/dpu/log.hpp"
#include "tilevm/emulator/dpu/profiler.hpp"
#include "tilevm/emulator/dpu/state_view.hpp"
#include "tilevm/emulator/parallel.hpp"
#include "tilevm/emulator/selection.hpp"
#include "tilevm/emulator/targets.hpp"
#include "tilevm/isa/dpu/symbols.hpp"

namespace tilevm::dpu {
namespace {

class DpuMachine : public MachinePart {
 public:
  explicit DpuMachine(std::vector<Dpu*> dpus) : dpus_(std::move(dpus)) {}

  DpuMachine(std::shared_ptr<const Image> image, std::uint32_t first, std::uint32_t cores) {
    const Chip& chip = as_dpu(*image->chip);
    const auto executable = make_executable(std::move(image));
    owned_.reserve(cores);
    for (std::uint32_t number = first; number < first + cores; ++number) {
      dpus_.push_back(&owned_.emplace_back(chip, number));
      dpus_.back()->load(executable);
    }
  }

  std::uint32_t core_count() const override { return static_cast<std::uint32_t>(dpus_.size()); }
  std::string core_name(std::uint32_t core) const override {
    return fmt::format("DPU {}", dpus_[core]->number());
  }
  std::string thread_name(std::uint32_t thread) const override { return fmt::format("tasklet {}", thread); }
  const Program& program(std::uint32_t core) const override { return program_of(*dpus_[core]->executable()); }

  // A heap's symbol names all the memory that follows it.
  std::optional<Placement> locate(std::uint32_t core, std::string_view name) const override {
    if (name == "DPU_MRAM_HEAP_POINTER_NAME" || name == "DPU_MRAM_HEAP_POINTER" || name == mram_heap_symbol) {
      const FreeArea area = heap_of(program(core), mram_space);
      return Placement{area.space, area.begin, area.end - area.begin,
                       program(core).find_symbol(mram_heap_symbol)};
    }
    return tilevm::Machine::locate(core, name);
  }

  std::vector<FreeArea> free_areas() const override {
    return {heap_of(program(0), mram_space), heap_of(program(0), wram_space)};
  }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    std::ranges::copy(bytes_at(core, space, address, out.size()), out.begin());
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    std::ranges::copy(data, bytes_at(core, space, address, data.size()).begin());
    dpus_[core]->note_written(space, address, data.size());
  }

  LaunchResult run_cores(const Launch& launch, const EngineOptions& options) override {
    std::vector<LaunchResult> results(dpus_.size());
    launch_cores(core_count(), options, [&](std::uint32_t core, const EngineOptions& own_options) {
      results[core] = dpus_[core]->launch(launch, own_options, core);
    });
    LaunchResult whole;
    for (const LaunchResult& result : results) merge(whole, result);
    for (std::uint32_t core = 0; options.profile != nullptr && core < core_count(); ++core)
      options.profile->end_core(core, results[core].statistics);
    return whole;
  }

  void end_launch(LaunchResult& whole, const EngineOptions& options) override {
    if (options.profile != nullptr) options.profile->end(whole.statistics, add_ranges);
    if (options.print) print_logs(options, whole.warnings);
  }

  std::vector<RegisterValue> registers(std::uint32_t core, std::uint32_t thread) const override {
    if (thread >= dpus_[core]->state().chip.tasklets) return {};
    return registers_of(dpus_[core]->state().tasklets[thread]);
  }

  void set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) override {
    dpu::set_register(dpus_[core]->state().tasklets.at(thread), value);
  }

  std::vector<CallFrame> call_frames(std::uint32_t core, std::uint32_t thread,
                                     std::size_t most) const override {
    const DpuState& dpu = dpus_[core]->state();
    if (thread >= max_tasklets || (dpu.started & bit(thread)) == 0) return {};
    return frames_of(dpu, dpu.tasklets[thread], dpu.tasklets[thread].pc, most);
  }

  std::string describe(std::uint32_t core, std::string_view topic) const override {
    return topic == "locks" ? describe_locks(dpus_[core]->state()) : "";
  }

 private:
  void print_logs(const EngineOptions& options, Diagnostics& warnings) const {
    for (std::uint32_t core = 0; core < core_count(); ++core) {
      const Dpu& dpu = *dpus_[core];
      const Log log = read_log(program(core), dpu.wram(), dpu.mram());
      if (!log.text.empty()) options.print(log.text);
      if (log.overflowed) warnings.push_back(log_overflow(Severity::warning, dpu.number()));
    }
  }

  std::span<std::uint8_t> bytes_at(std::uint32_t core, Space space, std::uint32_t address,
                                   std::size_t size) const {
    if (space != wram_space && space != mram_space) fail({}, "a host can reach only a DPU's WRAM and MRAM");
    if (core >= core_count()) fail({}, "there is no DPU {}: the machine has {}", core, core_count());
    check_host_access(*program(core).chip, space, address, size);
    return (space == wram_space ? dpus_[core]->wram() : dpus_[core]->mram()).subspan(address, size);
  }

  std::vector<Dpu> owned_;
  std::vector<Dpu*> dpus_;
};

}  // namespace

std::unique_ptr<MachinePart> make_machine(std::vector<Dpu*> dpus) {
  return std::make_unique<DpuMachine>(std::move(dpus));
}

std::unique_ptr<MachinePart> make_part(std::shared_ptr<const Image> image, std::uint32_t first,
                                       std::uint32_t cores) {
  return std::make_unique<DpuMachine>(std::move(image), first, cores);
}

}  // namespace tilevm::dpu
