#include "tilevm/tests/ipu/state.hpp"

#include <cstring>

#include "tilevm/isa/ipu/operands.hpp"

namespace tilevm::ipu::test {
namespace {

constexpr Word windows[] = {0x70000, 0x80000, 0x88000, 0x90000};
constexpr Word window_bytes = 64;
constexpr std::uint64_t cycle_limit = 100'000;

// Calls `visit(name, word)` for every word of the state. Names are made only on demand.
void visit_state(Tile& tile, Context& context, auto visit) {
  for (std::uint32_t number = 0; number < reg::count; ++number) {
    if (!reg::is_writable(number)) continue;
    Word value = context.registers.read<Word>(number);
    visit([number] { return reg::name(number).substr(1); }, value);
    context.registers.force(number, value);
  }
  const auto visit_bits = [&visit](auto name, void* place) {
    Word value = 0;
    std::memcpy(&value, place, sizeof value);
    visit(name, value);
    std::memcpy(place, &value, sizeof value);
  };
  FloatUnit& unit = context.float_unit;
  for (Word index = 0; index < 2 * matrix_units; ++index)
    visit_bits([index] { return fmt::format("acc{}", index); },
               &(index % 2 == 0 ? unit.even : unit.odd)[index / 2]);
  for (std::size_t index = 0; index < 4; ++index)
    visit_bits([index] { return fmt::format("PRNG_{}_{}", index / 2, index % 2); },
               reinterpret_cast<char*>(unit.random_state.data()) + 4 * index);
  for (const auto& [name, word] : {std::pair{"FP_STS", &unit.status},
                                   {"FP_CTL", &unit.control},
                                   {"TAS", &unit.scale},
                                   {"FP_NFMT", &unit.quarter_formats},
                                   {"FP_SCL", &unit.quarter_scale},
                                   {"CCCSLOAD", &tile.weight_pointer},
                                   {"FP_ICTL", &tile.initial_float_control}})
    visit([name] { return std::string(name); }, *word);
  for (Word index = 0; index < weight_registers; ++index) {
    Word low = low_word(tile.weights.get(index));
    Word high = high_word(tile.weights.get(index));
    visit([index] { return fmt::format("w{}", index); }, low);
    visit([index] { return fmt::format("w{}+", index); }, high);
    if (pair_of(low, high) != tile.weights.get(index)) tile.weights.set(index, pair_of(low, high));
  }
  for (const Word window : windows) {
    for (Word address = window; address < window + window_bytes; address += 4) {
      Word missing = 0;
      visit_bits([address] { return fmt::format("[{:#x}]", address); },
                 address < tile.chip.memory_end ? static_cast<void*>(tile.memory.at(address)) : &missing);
    }
  }
}

const std::vector<std::string>& names() {
  static const std::vector<std::string> all = [] {
    Program nothing;
    nothing.chip = &chip_named("mk2");
    const Code code(nothing);
    const std::vector<Symbol> no_buffers;
    Tile tile(code, no_buffers, 0);
    std::vector<std::string> found;
    visit_state(tile, tile.contexts[0], [&found](auto name, Word&) { found.push_back(name()); });
    return found;
  }();
  return all;
}

std::string with_constants(std::string_view text) {
  return fmt::format("#include <poplar/TileConstants.hpp>\n#line 1\n{}\n", text);
}

// The engine leaves a page's first access to the stepper's code, and most cases make only one access.
void run_with_open_shadow(const WorkerCode& code, Tile& tile, const EngineOptions& options) {
  const MappedMemory shadow(tile.memory.bytes().size() / jit::granule_bytes * sizeof(jit::Stamp));
  WorkerRunner runner(code, tile, options);
  runner.use_shadow(reinterpret_cast<jit::Stamp*>(shadow.data()), 0);
  runner.run(tile.contexts[0], cycle_limit / 2);
}

}  // namespace

std::size_t position_of(std::string_view name) {
  const auto found = std::ranges::find(names(), name);
  if (found == names().end()) fail({}, "the state has no '{}'", name);
  return found - names().begin();
}

State state_with(const Changes& changes, State state) {
  state.resize(names().size());
  for (const auto& [position, value] : changes) state.at(position) = value;
  return state;
}

std::string differences(const State& actual, const State& expected) {
  std::string text;
  if (actual == expected) return text;
  for (std::size_t index = 0; index < actual.size(); ++index)
    if (actual[index] != expected[index])
      text += fmt::format("{}: {:#x}, expected {:#x}; ", names()[index], actual[index], expected[index]);
  return text;
}

std::shared_ptr<const Image> build(std::string_view text, std::string_view chip) {
  return build_text("test.S", with_constants(text), {&chip_named(chip)});
}

std::string errors_of(std::string_view text, std::string_view chip) {
  return build_errors("test.S", with_constants(text), {&chip_named(chip)});
}

Bench::Bench(std::shared_ptr<const Image> image)
    : image_(std::move(image)),
      code_(image_->programs[0]),
      worker_code_(std::make_shared<WorkerCode>(code_)) {}

Word Bench::address_of(std::string_view symbol) const {
  const Symbol* found = code_.program().find_symbol(symbol);
  if (found == nullptr) fail({}, "the program has no '{}'", symbol);
  return found->address;
}

State Bench::run(Word entry, bool supervisor, const State& before, const Tier& tier) {
  Tile& tile = tile_.emplace(code_, no_buffers_, 0);
  tile.reset_time();
  Context& context = tile.contexts[supervisor ? supervisor_id : 0];
  context.pc = entry;
  context.idle_from = never;
  const Word* next = before.data();
  visit_state(tile, context, [&next](auto, Word& word) { word = *next++; });

  const EngineOptions options = tier.options(cycle_limit);
  if (tier.engine == Engine::step) {
    run_stepper(tile, options);
  } else {
    if (!supervisor) run_with_open_shadow(*worker_code_, tile, options);
    run_fast(tile, worker_code_, options);
  }

  State after(before.size());
  Word* out = after.data();
  visit_state(tile, context, [&out](auto, Word& word) { *out++ = word; });
  return after;
}

Bytes memory_of(const Machine& machine, std::uint32_t tile) {
  const AddressSpace& memory = machine.program(0).chip->spaces[0];
  Bytes bytes(memory.size);
  machine.read(tile, 0, memory.origin, bytes);
  return bytes;
}

Finished run_on_every_engine(const std::shared_ptr<const Image>& image, const Launch& launch,
                             const std::function<void(Machine&)>& prepare, std::uint64_t max_cycles) {
  const auto run_on = [&](const Tier& tier) {
    std::unique_ptr<Machine> machine = tilevm::make_machine(image);
    if (prepare) prepare(*machine);
    const LaunchResult result = machine->launch(launch, tier.options(max_cycles));
    return Finished{std::move(machine), result.statistics, result.fault ? render(*result.fault) : ""};
  };
  const Finished stepped = run_on(all_tiers[0]);
  Finished fast;
  for (const Tier& tier : std::span(all_tiers).subspan(1)) {
    INFO("on ", std::string(tier.name));
    fast = run_on(tier);
    CHECK(fast.fault == stepped.fault);
    CHECK((fast.statistics == stepped.statistics));
    CHECK((memory_of(*fast.machine) == memory_of(*stepped.machine)));
  }
  return fast;
}

}  // namespace tilevm::ipu::test
