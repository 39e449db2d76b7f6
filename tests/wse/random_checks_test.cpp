// --check must make the same findings on every engine, through batches, rewinds and host threads.

#include "tilevm/tests/support/checking.hpp"
#include "tilevm/tests/support/inspection.hpp"
#include "tilevm/tests/wse/random_wafer.hpp"

namespace tilevm::wse::testing {
namespace {

// Makes some calls, and returns how each run ended and the wafer's state after the last.
std::vector<std::string> run_session(const std::shared_ptr<const Image>& image, std::uint32_t seed,
                                     const Variant& variant, check::FindingSink* findings,
                                     std::uint64_t& batched_cycles) {
  std::mt19937 random(seed);
  const auto wafer = variant.load(image);
  EngineOptions options = variant.options;
  options.findings = findings;
  std::vector<std::string> endings;
  for (int run = 0; run < 5; ++run) {
    const std::uint32_t word = random();
    wafer->call(fmt::format("f{}", random() % random_wafer::functions), {&word, 1});
    if (random() % 4 == 0) wafer->send({0, 0, random_wafer::from_host}, sequence(word, 20));
    Goal goal{.linger = random() % 2 == 0 ? 100'000 : random() % 2000};
    if (random() % 6 == 0) goal.interrupted = [polls = 1]() mutable { return polls-- == 0; };
    options.max_cycles = random() % 3 == 0 ? random() % 1500 : 10'000;
    const RunResult result = wafer->run(goal, options);
    batched_cycles += result.batched_cycles;
    endings.push_back(
        fmt::format("{} cycles, {}", result.statistics.cycles, result.fault ? result.fault->message : ""));
    if (result.fault && !result.deadlocked && !result.fault->message.starts_with("still running")) break;
  }
  std::ranges::move(state_of(*wafer), std::back_inserter(endings));
  return endings;
}

TEST_CASE("--check makes the stepper's findings on random wafers") {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t seeds = test::case_count("TILEVM_SEEDS", 60);
  const Variant stepper{"the stepper", {Engine::step}};
  std::size_t races = 0;
  std::uint64_t batched_cycles = 0;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const auto image = random_wafer::generate(seed);
    test::FindingList stepped;
    const std::vector<std::string> plain = run_session(image, seed, stepper, nullptr, batched_cycles);
    REQUIRE(test::first_difference(run_session(image, seed, stepper, &stepped, batched_cycles), plain) == "");
    races += stepped.count(check::Kind::race);
    for (const Variant& variant : all_variants(seed)) {
      INFO(variant.name);
      test::FindingList findings;
      REQUIRE(test::first_difference(run_session(image, seed, variant, &findings, batched_cycles), plain) ==
              "");
      REQUIRE(test::first_difference(findings.lines(), stepped.lines()) == "");
    }
  }
  if (test::runs_fewer_cases()) return;
  CHECK(races > seeds / 2);
  CHECK(batched_cycles != 0);
}

}  // namespace
}  // namespace tilevm::wse::testing
