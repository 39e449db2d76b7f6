// Profiles and selective observers on the fast engine must see what the stepper's observer does.

#include "tilevm/tests/support/inspection.hpp"
#include "tilevm/tests/support/travel.hpp"
#include "tilevm/tests/wse/random_wafer.hpp"

namespace tilevm::wse::testing {
namespace {

// What a host has seen of a wafer.
struct Inspection {
  test::ProfileFigures profile;
  std::vector<std::string> links;
  std::vector<std::string> steps;
  std::uint64_t steps_shown = 0;
  std::uint64_t batched_cycles = 0;
  bool has_faulted = false;
};

enum class Inspector : std::uint8_t { model, profiler, selection, both };

// Makes some calls, with runs that end at goals, limits, deadlocks, interruptions and faults.
Inspection inspect(const std::shared_ptr<const Image>& image, std::uint32_t seed, const Variant& variant,
                   Inspector inspector) {
  std::mt19937 random(seed);
  const auto wafer = variant.load(image);
  test::ProfileModel model;
  test::SelectedSteps steps(seed, 4000);
  profile::Collector collector;
  EngineOptions options = variant.options;
  options.observer = inspector == Inspector::profiler ? options.observer : &steps;
  if (inspector == Inspector::model) options.observer = &model;
  if (inspector == Inspector::profiler || inspector == Inspector::both) options.profile = &collector;

  Inspection seen;
  // A late start makes the activity's intervals long, and with them the code that is counted whole.
  Cycle earlier = seed % 2 == 0 ? 0 : Cycle{seed} << seed % 16;
  for (int run = 0; run < 6 && !seen.has_faulted; ++run) {
    const std::uint32_t word = random();
    if (run == 0 || random() % 3 != 0)
      wafer->call(fmt::format("f{}", random() % random_wafer::functions), {&word, 1});
    if (const std::uint32_t count = 1 + random() % 64; random() % 8 == 0)
      wafer->write(word % wafer->core_count(), 0, random_wafer::countdown, bytes_in(count));
    if (random() % 4 == 0) wafer->send({0, 0, random_wafer::from_host}, sequence(word, 20));
    Goal goal{.linger = random() % 2 == 0 ? 100'000 : random() % 2000};
    if (random() % 6 == 0) goal.interrupted = [polls = 1]() mutable { return polls-- == 0; };
    options.max_cycles = random() % 3 == 0 ? random() % 1500 : 10'000;

    model.begin(*wafer, wafer->cycle(), earlier);
    collector.begin(wafer->core_count(), wafer->cycle(), earlier);
    const RunResult result = wafer->run(goal, options);
    model.end(result.statistics);
    test::add_launch(seen.profile, collector);
    earlier += result.statistics.cycles;

    std::uint64_t hops = 0;
    for (const auto [from, to, wavelets, colours] : collector.links) {
      seen.links.push_back(
          fmt::format("run {}: {} to {}, {} of colours {:#x}", run, from, to, wavelets, colours));
      hops += wavelets;
    }
    if (options.profile != nullptr) REQUIRE(hops == result.hops);
    seen.batched_cycles += result.batched_cycles;
    seen.has_faulted =
        result.fault && !result.deadlocked && !result.fault->message.starts_with("still running");
  }
  if (inspector == Inspector::model) seen.profile = model.figures;
  seen.steps = std::move(steps.lines);
  seen.steps_shown = steps.steps_shown;
  return seen;
}

const Variant& stepping() {
  static const Variant variant{"the stepper", {Engine::step}};
  return variant;
}

TEST_CASE("profiles of random wafers are the model's on every engine") {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t seeds = test::case_count("TILEVM_SEEDS", 100);
  std::uint32_t batched = 0;
  std::uint32_t faulted = 0;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const auto image = random_wafer::generate(seed);
    const Inspection expected = inspect(image, seed, stepping(), Inspector::model);
    const Inspection stepped = inspect(image, seed, stepping(), Inspector::profiler);
    REQUIRE(stepped.profile.difference_from(expected.profile) == "");
    faulted += expected.has_faulted ? 1 : 0;
    for (const Variant& variant : all_variants(seed)) {
      INFO(variant.name);
      const Inspection seen = inspect(image, seed, variant, Inspector::profiler);
      REQUIRE(seen.profile.difference_from(stepped.profile) == "");
      REQUIRE(test::first_difference(seen.links, stepped.links) == "");
      batched += seen.batched_cycles != 0 ? 1 : 0;
    }
  }
  CHECK(batched >= seeds / 20);
  CHECK(faulted >= seeds / 20);
}

TEST_CASE("a selective observer of random wafers gets the stepper's steps, and few others") {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  test::StepsShown shown;
  for (std::uint32_t seed = first; seed < first + test::case_count("TILEVM_SEEDS", 100); ++seed) {
    CAPTURE(seed);
    const auto image = random_wafer::generate(seed);
    const Inspector inspector = seed % 2 == 0 ? Inspector::selection : Inspector::both;
    const Inspection expected = inspect(image, seed, stepping(), inspector);
    for (const Variant& variant : all_variants(seed)) {
      INFO(variant.name);
      const Inspection seen = inspect(image, seed, variant, inspector);
      REQUIRE(test::first_difference(seen.steps, expected.steps) == "");
      REQUIRE(seen.profile.difference_from(expected.profile) == "");
      shown.selected += expected.steps.size();
      shown.by_stepper += expected.steps_shown;
      shown.by_fast_engine += seen.steps_shown;
    }
  }
  CHECK(shown.selected > 1000);
  if (test::runs_fewer_cases()) return;
  CHECK(shown.by_fast_engine < shown.by_stepper / 4);
}

TEST_CASE("an observer of every step sees on regions what it sees on a whole wafer") {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  for (std::uint32_t seed = first; seed < first + test::case_count("TILEVM_SEEDS", 12); ++seed) {
    CAPTURE(seed);
    const auto image = random_wafer::generate(seed);
    Variant spread = spread_variant(seed);
    if (seed % 3 == 0) spread.options.engine = Engine::step;
    const Inspection expected = inspect(image, seed, stepping(), Inspector::model);
    REQUIRE(inspect(image, seed, spread, Inspector::model).profile.difference_from(expected.profile) == "");
  }
}

TEST_CASE("the debugger travels through random wafers in the stepper's states") {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t seeds = test::case_count("TILEVM_SEEDS", 10);
  test::TravelCounts counts;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const auto make = [image = random_wafer::generate(seed), seed]() -> std::unique_ptr<Machine> {
      auto wafer = make_wafer(image, {.checkpoint_period = seed % 3});
      wafer->send({0, 0, random_wafer::from_host}, sequence(seed, 20));
      if (const std::uint32_t count = 1 + seed % 64; seed % 4 == 0)
        wafer->write(seed / 4 % wafer->core_count(), 0, random_wafer::countdown, bytes_in(count));
      return wafer;
    };
    const Launch launch{.entry = fmt::format("f{}", seed % random_wafer::functions), .arguments = {seed}};
    check_travel(make, launch, 5000, seed, counts);
  }
  counts.check(seeds / 10);
}

}  // namespace
}  // namespace tilevm::wse::testing
