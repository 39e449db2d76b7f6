// The host's view of some tiles: their memory, and launches.

#include "tilevm/emulator/float_mode.hpp"
#include "tilevm/emulator/ipu/checker.hpp"
#include "tilevm/emulator/ipu/counts.hpp"
#include "tilevm/emulator/ipu/device.hpp"
#include "tilevm/emulator/ipu/engines.hpp"
#include "tilevm/emulator/ipu/fault_report.hpp"
#include "tilevm/emulator/ipu/launch_setup.hpp"
#include "tilevm/emulator/ipu/loaded_tile.hpp"
#include "tilevm/emulator/ipu/print_log.hpp"
#include "tilevm/emulator/ipu/profiler.hpp"
#include "tilevm/emulator/ipu/state_view.hpp"
#include "tilevm/emulator/jit/tally.hpp"
#include "tilevm/emulator/parallel.hpp"
#include "tilevm/emulator/profile/step_counter.hpp"
#include "tilevm/emulator/selection.hpp"
#include "tilevm/emulator/targets.hpp"
#include "tilevm/isa/debug_info.hpp"

namespace tilevm::ipu {

struct LoadedProgram {
  explicit LoadedProgram(std::shared_ptr<const Image> linked) : image(std::move(linked)) {}

  std::shared_ptr<const Image> image;
  Code code{image->programs.at(0)};
  FrameInfo frame_info{code.program()};
  std::shared_ptr<const WorkerCode> worker_code = std::make_shared<WorkerCode>(code);
  // Made for the first profile.
  std::optional<SlotTable> slot_table;
};

namespace {

// Blames the limit on the first context that is still at work.
void enforce_limit(Tile& tile, Cycle limit) {
  const auto late = std::ranges::find_if(
      tile.contexts, [limit](const Context& context) { return context.idle_from > limit; });
  if (late == tile.contexts.end()) return;
  late->ready_at = limit;
  late->fail(late->pc, Diagnostic::error({}, "the launch did not finish within {} cycles", limit)
                           .help("if the program is not in an endless loop, raise --max-cycles"));
}

const Context* first_to_fault(const Tile& tile) {
  const Context* first = nullptr;
  for (const Context& context : tile.contexts)
    if (context.fault && (first == nullptr || context.ready_at < first->ready_at)) first = &context;
  return first;
}

Statistics statistics_of(const Tile& tile) {
  Statistics statistics;
  for (const Context& context : tile.contexts) {
    if (context.statistics.instructions == 0) continue;
    statistics.cycles = std::max(statistics.cycles, context.ready_at);
    statistics.instructions += context.statistics.instructions;
    statistics.threads.push_back(context.statistics);
  }
  if (const Context* faulted = first_to_fault(tile)) statistics.cycles = faulted->ready_at;
  return statistics;
}

class Tiles final : public MachinePart {
 public:
  explicit Tiles(std::vector<std::shared_ptr<LoadedTile>> tiles) : loaded_(std::move(tiles)) {
    for (const auto& each : loaded_) tiles_.emplace_back(each->tile);
  }

  std::uint32_t core_count() const override { return tiles_.size(); }
  std::string core_name(std::uint32_t core) const override {
    return fmt::format("tile {}", tile_at(core).number);
  }
  const Program& program(std::uint32_t) const override { return code_.program(); }

  std::string thread_name(std::uint32_t thread) const override { return name_of_thread(thread); }

  // What the program leaves free of each region, and then of each bank.
  std::vector<FreeArea> free_areas() const override {
    Word free_in_region0 = code_.end_of_fetched_banks();
    Word free_in_region1 = chip_.region1;
    for (const Section& section : code_.program().sections) {
      Word& free = section.address < chip_.region1 ? free_in_region0 : free_in_region1;
      free = std::max(free, section.address + section.size);
    }
    std::vector<FreeArea> areas = {{"region1", 0, free_in_region1, code_.stacks().begin()},
                                   {"region0", 0, free_in_region0, chip_.region1}};
    for (Word address = chip_.region0; address < chip_.memory_end; address += bank_bytes) {
      // The two banks of an interleaved pair cover the same addresses.
      const bool paired = address >= chip_.region1;
      const Word size = paired ? 2 * bank_bytes : bank_bytes;
      const FreeArea& region = areas[paired ? 0 : 1];
      const Word begin = std::max(address / size * size, region.begin);
      const Word end = std::max(begin, std::min(address / size * size + size, region.end));
      areas.push_back({fmt::format("bank{}", (address - chip_.region0) / bank_bytes), 0, begin, end});
    }
    return areas;
  }

  void name_memory(std::string name, Space, std::uint32_t address, std::uint32_t size) override {
    for (const auto& each : loaded_) each->host_buffers.push_back({name, address, size});
  }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    std::copy_n(host_address(core, space, address, out.size()), out.size(), out.begin());
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    std::ranges::copy(data, host_address(core, space, address, data.size()));
    tile_at(core).written.add(address, data.size());
  }

  std::vector<RegisterValue> registers(std::uint32_t core, std::uint32_t thread) const override {
    return thread <= supervisor_id ? registers_of(tile_at(core).contexts[thread])
                                   : std::vector<RegisterValue>();
  }

  Word issue_address(Word address) const override {
    return code_.at(address - instruction_bytes).size == 2 ? address - instruction_bytes : address;
  }

  void set_register(std::uint32_t core, std::uint32_t thread, const RegisterValue& value) override {
    ipu::set_register(tile_at(core).contexts.at(thread), value);
  }

  std::vector<CallFrame> call_frames(std::uint32_t core, std::uint32_t thread,
                                     std::size_t most) const override {
    const Tile& tile = tile_at(core);
    return thread <= supervisor_id ? frames_of(tile, frame_info_, tile.contexts[thread], most)
                                   : std::vector<CallFrame>();
  }

  LaunchResult run_cores(const Launch& launch, const EngineOptions& options) override {
    const LaunchSetup setup = resolve_launch(code_.program(), launch);
    if (options.profile != nullptr && !slot_table_) slot_table_.emplace(code_);
    const DefaultFloatMode float_mode;
    std::vector<std::shared_ptr<Counts>> counts(core_count());
    launch_cores(core_count(), options, [&](std::uint32_t core, const EngineOptions& own_options) {
      Tile& tile = tiles_[core];
      tile.id = core;
      begin_launch(tile, setup);
      if (const auto argument = loaded_[core]->own_argument)
        tile.supervisor().registers.force(reg::m0, *argument);
      const auto checker =
          options.findings != nullptr
              ? std::make_unique<Checker>(tile, *worker_code_, frame_info_, *options.findings)
              : nullptr;
      tile.checker = checker.get();
      const auto tally =
          is_counted(options) ? std::make_unique<jit::Tally>(code_.program().code.size()) : nullptr;
      tile.tally = tally.get();
      if (first_to_fault(tile) == nullptr) run(tile, own_options);
      if (checker) std::exchange(tile.checker, nullptr)->end_launch();
      if (first_to_fault(tile) == nullptr) enforce_limit(tile, options.max_cycles);
      if (first_to_fault(tile) == nullptr) report_failed_vertex(tile, setup);
      if (tally) counts[core] = counts_of(tile, *worker_code_, statistics_of(tile));
    });

    LaunchResult result;
    for (const Tile& tile : tiles_) {
      const Statistics statistics = statistics_of(tile);
      merge(result, {.statistics = statistics, .counts = counts[tile.id]});
      if (options.profile != nullptr) options.profile->end_core(tile.id, statistics);
      if (const Context* context = result.fault ? nullptr : first_to_fault(tile)) {
        result.fault = fault_of(tile, *context, options.earlier_cycles);
        result.fault_origin = {tile.id, context->id(), context->ready_at};
      }
    }
    return result;
  }

  void end_launch(LaunchResult& whole, const EngineOptions& options) override {
    for (Tile& tile : tiles_) {
      print_logs(tile, options, whole.warnings);
      tile.earlier_cycles += whole.statistics.cycles;
    }
    if (options.profile != nullptr)
      options.profile->end(whole.statistics, [this](auto& code) { slot_table_->add_ranges(code); });
  }

 private:
  Tile& tile_at(std::uint32_t core) const { return tiles_.at(core); }

  void run(Tile& tile, const EngineOptions& options) const {
    if (options.profile == nullptr)
      return needs_stepper(options) ? run_stepper(tile, options) : run_fast(tile, worker_code_, options);
    if (needs_stepper(options))
      return run_stepper(tile, profile::StepCounter(options, tile.id, slot_table_->call_tree()).options());
    TileProfiler profiler(*options.profile, tile.id, code_, *slot_table_);
    run_fast(tile, worker_code_, options, &profiler);
    profiler.finish();
  }

  std::uint8_t* host_address(std::uint32_t core, Space space, Word address, std::size_t size) const {
    if (core >= core_count()) fail({}, "there is no tile {}: the machine has {}", core, core_count());
    check_host_access(chip_, space, address, size);
    return tile_at(core).memory.at(address);
  }

  Diagnostic fault_of(const Tile& tile, const Context& context, Cycle earlier_cycles) const {
    auto [address, diagnostic] = *context.fault;
    diagnostic.where = DebugInfo(code_.program()).source_of(address);
    return diagnostic.note({}, "in {}, {}, at cycle {}, executing {}", core_name(tile.id),
                           thread_name(context.id()), earlier_cycles + context.ready_at,
                           tile.memory.describe(address));
  }

  std::vector<std::shared_ptr<LoadedTile>> loaded_;
  std::vector<std::reference_wrapper<Tile>> tiles_;
  LoadedProgram& shared_ = *loaded_.at(0)->program;
  const Chip& chip_ = as_ipu(*shared_.image->chip);
  const Code& code_ = shared_.code;
  const FrameInfo& frame_info_ = shared_.frame_info;
  const std::shared_ptr<const WorkerCode>& worker_code_ = shared_.worker_code;
  std::optional<SlotTable>& slot_table_ = shared_.slot_table;
};

}  // namespace

std::shared_ptr<LoadedProgram> load_program(std::shared_ptr<const Image> image) {
  return std::make_shared<LoadedProgram>(std::move(image));
}

LoadedTile::LoadedTile(std::shared_ptr<LoadedProgram> shared_program, std::uint32_t number)
    : program(std::move(shared_program)), tile(program->code, host_buffers, number) {}

std::unique_ptr<Machine> make_machine(std::vector<std::shared_ptr<LoadedTile>> tiles) {
  return std::make_unique<Tiles>(std::move(tiles));
}

std::unique_ptr<MachinePart> make_part(std::shared_ptr<const Image> image, std::uint32_t first,
                                       std::uint32_t cores) {
  const auto program = load_program(std::move(image));
  std::vector<std::shared_ptr<LoadedTile>> tiles;
  for (std::uint32_t number = first; number < first + cores; ++number)
    tiles.push_back(std::make_shared<LoadedTile>(program, number));
  return std::make_unique<Tiles>(std::move(tiles));
}

}  // namespace tilevm::ipu
