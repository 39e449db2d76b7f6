#include "tilevm/tests/wse/harness.hpp"

#include <algorithm>
#include <random>

#include "tilevm/emulator/observer.hpp"
#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/tests/wse/spread_wafer.hpp"

namespace tilevm::wse::testing {
namespace {

constexpr std::string_view prelude = R"(
.set ASYNC, 1
.set ACTIVATE, 3
.set UNBLOCK, 5
.set TASK, 256
.set CONTROL, 16
.set NONE, 0xffff
.set SAVE_ADDRESS, 0x80
.set INPUT_QUEUES, 0x7b60
.set OUTPUT_QUEUES, 0x7b80
.set FABRIC_X, 0x7e00
.set FABRIC_Y, 0x7e01
.set TASK_PRIORITIES, 0x7e08
.set FLUSHED_QUEUES, 0x7e0c
.set TIMESTAMP, 0x7e10
.set TIMESTAMP_CONTROL, 0x7e13
.set HALF_FORMAT, 0x7e14
.set INPUT_STATUS, 0x7e15
.set OUTPUT_STATUS, 0x7e16
.set MAIN_PRIORITY, 0x7e18
.set EXCEPTION_MASK, 0x7e19
.set MESSAGE_HEADER, 0x7e1c
.set FILTERS, 0x7c00
.set ROUTES, 0x7f20
.set SWITCHES, 0x7f40
.macro mem1d name, address, extent, stride=1, flags=0
\name: .short \address, \extent, \stride, \flags
.endm
.macro fabin name, queue, colour, extent, flags=0
\name: .short \queue, \extent, \colour, 2 + \flags
.endm
.macro fabout name, queue, colour, extent, flags=0
\name: .short \queue, \extent, \colour, 3 + \flags
.endm
.macro fifo name, words, push=0, pop=0
\name: .short \name + 20, 0, \words, 4, 0, \push, \pop, 0, 0, 0
  .zero 2 * \words
.endm
.macro unary op, to, from, options=0
  ldsr dest, zero, \to
  ldsr src0, zero, \from
  \op dest, src0, \options
.endm
.macro send to, value
  ldsr dest, zero, \to
  ldsr.value src0, \value
  v.mov32 dest, src0
.endm
.data
.globl out, counting, main
.p2align 4
out: .zero 256
counting:
.set next_count, 1
.rept 64
  .long next_count
  .set next_count, next_count + 1
.endr
)";

// An observer that does nothing, but whose presence makes the engine record every step.
struct IdleObserver : Observer {
  IdleObserver() { interest.descriptions = false; }
  void instruction(const Step&) override {}
};

Outcome launch(const std::shared_ptr<const Image>& image, const Variant& variant, std::uint64_t max_cycles) {
  Outcome outcome;
  outcome.machine = variant.load(image);
  EngineOptions options = variant.options;
  options.max_cycles = max_cycles;
  options.print = [&](std::string_view line) { outcome.printed += line; };
  static_cast<LaunchResult&>(outcome) = outcome.machine->launch({}, options);
  return outcome;
}

std::vector<std::string> everything_in(const Outcome& outcome) {
  std::vector<std::string> parts = state_of(*outcome.machine);
  parts.insert(parts.begin(),
               summary_of(outcome) + outcome.printed + render(outcome.machine->check_end_of_run()));
  return parts;
}

}  // namespace

std::string program(std::string_view code, std::string_view data) {
  return fmt::format("{}{}\n.text\nmain:\n{}\n jump r23\n", prelude, data, code);
}

std::string wafer(std::uint32_t width, const std::vector<std::string>& programs, std::string_view routes) {
  std::string text = fmt::format(".wafer {}, {}\n{}\n", width, programs.size() / width, routes);
  for (std::size_t index = 0; index < programs.size(); ++index)
    text += fmt::format(".program {0}\n{1}\n.end_program\n.place {2}, {3}, {0}\n", index, programs[index],
                        index % width, index / width);
  return text;
}

std::shared_ptr<const Image> build(std::string_view text, std::string_view chip) {
  return test::build_text("wafer.s", text, {&chip_named(chip)});
}

const std::vector<Variant>& fast_variants() {
  static IdleObserver idle_observer;
  static const std::vector<Variant> variants{
      {"the interpreter", {.engine = Engine::interpreter, .jobs = 1}, {.checkpoint_period = 3}},
      {"native code", {.jobs = 1, .compiles_at_once = true}},
      {"two host threads", {.jobs = 2}, {.checkpoint_period = 7}},
      {"memoised ticks", {.jobs = 1, .compiles_at_once = true}, {.memo_period = UINT32_MAX}},
      {"memoised ticks in turns", {.jobs = 2}, {.checkpoint_period = 11, .memo_period = 5}},
      {"an observer", {.jobs = 1, .observer = &idle_observer}}};
  return variants;
}

std::unique_ptr<Wafer> Variant::load(const std::shared_ptr<const Image>& image) const {
  if (processes == 1) return make_wafer(image, wafer);
  return std::make_unique<SpreadWafer>(image, wafer, processes);
}

Variant spread_variant(std::uint32_t seed) {
  std::mt19937 random(seed);
  const std::uint32_t processes = std::array{2, 2, 3, 5}[random() % 4];
  return {fmt::format("{} regions", processes),
          {.engine = random() % 2 == 0 ? Engine::fast : Engine::interpreter,
           .jobs = random() % 4 == 0 ? 2U : 1U,
           .compiles_at_once = true},
          {.checkpoint_period = static_cast<std::uint32_t>(random() % 4),
           .memo_period = std::array{0U, 0U, 3U, UINT32_MAX}[random() % 4]},
          processes};
}

std::vector<Variant> all_variants(std::uint32_t seed) {
  std::vector<Variant> variants = fast_variants();
  variants.push_back(spread_variant(seed));
  return variants;
}

std::string summary_of(const LaunchResult& result) {
  const Statistics& statistics = result.statistics;
  std::string text = fmt::format("{} cycles, {} instructions\n", statistics.cycles, statistics.instructions);
  for (const ThreadStatistics& thread : statistics.threads)
    text += fmt::format("thread {}: {} instructions, {} issuing, {} waiting\n", thread.thread,
                        thread.instructions, thread.issuing, thread.waiting);
  if (const auto& origin = result.fault_origin)
    text += fmt::format("core {}, thread {}, cycle {}\n", origin->core, origin->thread, origin->cycle);
  return text + (result.fault ? render(*result.fault) : "") + render(result.warnings);
}

std::vector<std::string> state_of(const Wafer& wafer) {
  constexpr std::size_t hashed_together = 2048;
  std::vector<std::string> state;
  Bytes memory(as_wse(wafer.chip()).memory_size);
  for (std::uint32_t core = 0; core < wafer.core_count(); ++core) {
    std::string text = wafer.core_name(core) + "\n";
    for (const RegisterValue& value : wafer.registers(core, 0)) text += fmt::format("{:x} ", value.value);
    for (const std::uint32_t address : wafer.backtrace(core, 0)) text += fmt::format("at {} ", address);
    for (const char* topic : {"tasks", "queues", "routes"}) text += "\n" + wafer.describe(core, topic);
    wafer.read(core, data_space, 0, memory);
    for (std::size_t begin = 0; begin < memory.size(); begin += hashed_together)
      text += fmt::format(
          "{:x} ", std::hash<std::string_view>()(text_of(ByteView(memory).subspan(begin, hashed_together))));
    state.push_back(std::move(text));
  }
  return state;
}

bool check_same(const std::vector<std::string>& found, const std::vector<std::string>& expected) {
  const auto [one, other] = std::ranges::mismatch(found, expected);
  const std::string first_found = one != found.end() ? *one : "";
  const std::string first_expected = other != expected.end() ? *other : "";
  CHECK(first_found == first_expected);
  return first_found == first_expected;
}

Outcome run_to_any_end(const std::shared_ptr<const Image>& image, std::uint64_t max_cycles) {
  Outcome stepped = launch(image, {"the stepper", {Engine::step}}, max_cycles);
  const std::vector<std::string> expected = everything_in(stepped);
  const Layout& layout = stepped.machine->layout();
  for (const Variant& variant :
       layout.height > 1 ? all_variants(stepped.statistics.cycles) : fast_variants()) {
    INFO(variant.name);
    check_same(everything_in(launch(image, variant, max_cycles)), expected);
  }
  return stepped;
}

Outcome run(std::string_view text, std::string_view chip) {
  Outcome outcome = run_to_any_end(build(text, chip));
  // Short programs leave it to their descriptors to bind the queues, on both chips.
  std::erase_if(outcome.warnings,
                [](const Diagnostic& warning) { return warning.message.ends_with("given a colour"); });
  CHECK(outcome.fault_text() + render(outcome.warnings) == "");
  return outcome;
}

std::string fault_of(std::string_view text, std::string_view chip) {
  return run_to_any_end(build(text, chip), 20'000).fault_text();
}

Words sequence(std::uint32_t first, std::uint32_t count, std::uint32_t step) {
  Words words;
  for (std::uint32_t index = 0; index < count; ++index) words.push_back(first + index * step);
  return words;
}

}  // namespace tilevm::wse::testing
