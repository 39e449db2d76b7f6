// Random programs whose contexts share memory must end on every engine as they do on the stepper.
// TILEVM_RANDOM_PROGRAMS asks for more of them, and TILEVM_FIRST_SEED for others.

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "tilevm/emulator/ipu/state_view.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/tests/ipu/random_program.hpp"
#include "tilevm/tests/ipu/state.hpp"

namespace tilevm::ipu::test {
namespace {

struct EngineUnderTest {
  const char* name;
  Engine engine;
  bool compiles_at_once;
};

constexpr EngineUnderTest engines_under_test[] = {{"the interpreter", Engine::interpreter, false},
                                                  {"the interpreter, at once", Engine::interpreter, true},
                                                  {"the fast engine", Engine::fast, false},
                                                  {"the fast engine, at once", Engine::fast, true}};

// Everything but memory that a run leaves on a tile.
std::vector<RegisterValue> named_state(const Tile& tile, std::uint32_t id) {
  const Context& context = tile.contexts[id];
  std::vector<RegisterValue> state = registers_of(context);
  const auto add = [&state](const char* name, std::uint64_t value) {
    state.push_back({name, low_word(value)});
  };
  add("$REPEAT_FIRST", context.repeat_first());
  add("$REPEAT_END", context.repeat_end());
  add("ready_at", context.ready_at);
  add("idle_from", context.idle_from);
  add("instructions", context.statistics.instructions);
  add("issuing", context.statistics.issuing);
  add("waiting", context.statistics.waiting);
  if (context.fault) state.push_back({context.fault->diagnostic.message, context.fault->address});
  if (id != supervisor_id) return state;
  add("consensus", tile.consensus_until);
  add("$CCCSLOAD", tile.weight_pointer);
  add("$FP_ICTL", tile.initial_float_control);
  add("$DBG_DATA", tile.debug_data);
  for (Word index = 0; index < weight_registers; ++index) {
    add("a weight", tile.weights.get(index));
    add("a weight", high_word(tile.weights.get(index)));
  }
  return state;
}

// One program, stepped once and then compared with any number of other engines.
class Comparison {
 public:
  explicit Comparison(const RandomProgram& program)
      : max_cycles_(program.max_cycles), code_(program.image.programs[0]), tile_(code_, no_buffers_, 0) {
    tile_.reset_time();
    tile_.supervisor().pc = *code_.program().entry;
    tile_.supervisor().idle_from = never;
    start_ = static_cast<const TileState&>(tile_);
    start_memory.assign(tile_.memory.bytes().begin(), tile_.memory.bytes().end());

    run_stepper(tile_, {.max_cycles = max_cycles_});
    stepped_memory.assign(tile_.memory.bytes().begin(), tile_.memory.bytes().end());
    for (std::uint32_t id = 0; id <= supervisor_id; ++id) stepped_[id] = named_state(tile_, id);
  }

  bool has_faulted() const {
    return std::ranges::any_of(tile_.contexts, [](const Context& each) { return each.fault.has_value(); });
  }
  bool is_running() const { return std::ranges::any_of(tile_.contexts, &Context::running); }

  // Empty if the engine ends as the stepper did.
  std::string differences_on(EngineOptions options) {
    static_cast<TileState&>(tile_) = start_;
    std::ranges::copy(start_memory, tile_.memory.bytes().begin());
    options.max_cycles = max_cycles_;
    run_fast(tile_, std::make_shared<WorkerCode>(code_), options);

    std::string text = memory_differences();
    for (std::uint32_t id = 0; id <= supervisor_id; ++id) text += context_differences(id);
    return text;
  }

 private:
  std::string memory_differences() const {
    const std::span<const std::uint8_t> memory = tile_.memory.bytes();
    if (std::memcmp(memory.data(), stepped_memory.data(), memory.size()) == 0) return {};
    const auto [ours, stepped] = std::ranges::mismatch(memory, stepped_memory);
    return fmt::format("memory from {:#x}: {:#x}, stepped {:#x}\n",
                       tile_.chip.region0 + (ours - memory.begin()), *ours, *stepped);
  }

  std::string context_differences(std::uint32_t id) const {
    const std::vector<RegisterValue> ours = named_state(tile_, id);
    if (ours.size() != stepped_[id].size()) return fmt::format("context {} faults on only one engine\n", id);
    std::string text;
    for (std::size_t index = 0; index < ours.size(); ++index)
      if (const RegisterValue& stepped = stepped_[id][index];
          ours[index].value != stepped.value || ours[index].name != stepped.name)
        text += fmt::format("context {}, {}: {:#x}, stepped {:#x}\n", id, ours[index].name, ours[index].value,
                            stepped.value);
    return text;
  }

  // Kept from one program to the next, since fresh pages would take longer than the runs.
  static inline Bytes start_memory;
  static inline Bytes stepped_memory;

  Cycle max_cycles_;
  Code code_;
  std::vector<Symbol> no_buffers_;
  Tile tile_;
  TileState start_;
  std::array<std::vector<RegisterValue>, supervisor_id + 1> stepped_;
};

// Returns the command that runs it.
std::string save_image(std::uint32_t seed, const RandomProgram& program) {
  const std::string path = std::filesystem::temp_directory_path() / fmt::format("ipu-random-{}.elf", seed);
  write_file(path, write_image(program.image));
  return fmt::format("tilevm run {} --max-cycles {}", path, program.max_cycles);
}

TEST_CASE("random programs end on every engine as on the stepper") {
  constexpr std::uint32_t most_failures = 5;
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t count = case_count("TILEVM_RANDOM_PROGRAMS", 1000);
  std::uint32_t faulted = 0;
  std::uint32_t cut_short = 0;
  std::uint32_t failures = 0;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    const RandomProgram program = random_program(seed);
    Comparison comparison(program);
    faulted += comparison.has_faulted() ? 1 : 0;
    cut_short += !comparison.has_faulted() && comparison.is_running() ? 1 : 0;
    for (const auto& [name, engine, at_once] : engines_under_test) {
      const std::string differences =
          comparison.differences_on({.engine = engine, .compiles_at_once = at_once});
      if (differences.empty()) continue;
      FAIL_CHECK(fmt::format("seed {} on {}: {}\n{}", seed, name, save_image(seed, program), differences));
      REQUIRE(++failures < most_failures);
    }
  }
  // Each kind of ending is common, and most programs reach their end.
  if (count < 1000) return;
  CHECK(faulted > count / 20);
  CHECK(cut_short > count / 20);
  CHECK(faulted + cut_short < count / 2);
}

TEST_CASE("random programs notice when accesses are not ordered") {
  constexpr std::uint32_t count = 100;
  std::uint32_t wrong = 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    const RandomProgram program = random_program(seed);
    if (!Comparison(program)
             .differences_on(
                 {.engine = Engine::interpreter, .compiles_at_once = true, .orders_accesses = false})
             .empty())
      ++wrong;
  }
  CHECK(wrong > count / 4);
}

// A host thread carries what it has learnt about races from tile to tile, and from launch to launch.
TEST_CASE(
    "random programs end alike on several tiles, over several launches, for any number of host threads") {
  constexpr std::uint32_t tiles = 3;
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    INFO("seed ", seed);
    const RandomProgram program = random_program(seed);
    const auto image = std::make_shared<Image>(program.image);
    const auto history_on = [&](Engine engine, unsigned jobs) {
      const auto machine = tilevm::make_machine(image, tiles);
      // Each tile has the program's data at an offset of its own.
      const Section& data = image->programs[0].sections.back();
      for (std::uint32_t tile = 0; tile < tiles; ++tile)
        machine->write(tile, 0, data.address + 8 * tile, data.contents);
      std::vector<std::pair<Statistics, std::string>> results;
      for (int launch = 0; launch < 2; ++launch) {
        const LaunchResult result =
            machine->launch({}, {.engine = engine, .max_cycles = program.max_cycles, .jobs = jobs});
        results.emplace_back(result.statistics, result.fault ? render(*result.fault) : "");
      }
      std::vector<Bytes> memories;
      for (std::uint32_t tile = 0; tile < tiles; ++tile) memories.push_back(memory_of(*machine, tile));
      return std::pair(results, memories);
    };
    const auto stepped = history_on(Engine::step, 1);
    CHECK((history_on(Engine::fast, 1) == stepped));
    CHECK((history_on(Engine::fast, 2) == stepped));
  }
}

}  // namespace
}  // namespace tilevm::ipu::test
