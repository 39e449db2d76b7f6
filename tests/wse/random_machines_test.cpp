// Random wafers on random machines must have the same results and counts on every engine.

#include <random>

#include "tilevm/tests/support/machines.hpp"
#include "tilevm/tests/wse/random_wafer.hpp"

namespace tilevm::wse::testing {
namespace {

// Runs that end at goals, limits, deadlocks and faults. The last make the fast engine go back to a
// checkpoint.
std::vector<LaunchResult> make_random_calls(Wafer& wafer, EngineOptions options, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<LaunchResult> results;
  for (int run = 0; run < 5; ++run) {
    const std::uint32_t word = random();
    wafer.call(fmt::format("f{}", random() % random_wafer::functions), {&word, 1});
    if (const std::uint32_t count = 1 + random() % 64; random() % 8 == 0)
      wafer.write(word % wafer.core_count(), 0, random_wafer::countdown, bytes_in(count));
    if (random() % 4 == 0) wafer.send({0, 0, random_wafer::from_host}, sequence(word, 20));
    options.max_cycles = random() % 4 == 0 ? random() % 3000 : 20'000;
    RunResult result = wafer.run({.linger = random() % 2 == 0 ? 100'000 : random() % 2000}, options);

    const CoreStatistics total = result.counts->total();
    CHECK(total[count::link_west] + total[count::link_east] + total[count::link_south] +
              total[count::link_north] ==
          result.hops);
    results.push_back(std::move(result));
  }
  return results;
}

// A custom instruction may fail in a PE's start-up function.
bool can_be_loaded(const std::shared_ptr<const Image>& image) try {
  return make_wafer(image) != nullptr;
} catch (const Error& error) {
  CHECK_CONTAINS(error.what(), "at cycle 0");
  return false;
}

TEST_CASE("random wafers on random machines have the same results and counts on every engine") {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  Counts sum;
  for (std::uint32_t seed = first; seed < first + test::case_count("TILEVM_SEEDS", 60); ++seed) {
    CAPTURE(seed);
    const auto image = test::on_random_machine(
        *(seed % 5 == 4 ? random_wafer::generate_lattice : random_wafer::generate)(seed), seed);
    if (!can_be_loaded(image)) continue;
    // One of the three wafers that follow the stepper's is spread.
    const Variant whole{
        .wafer = {.checkpoint_period = seed % 4, .memo_period = seed % 5 < 3 ? 0 : UINT32_MAX}};
    std::uint32_t loaded = 0;
    sum.add(test::check_counts_agree(
        [&] { return (loaded++ == 1 + seed % 3 ? spread_variant(seed) : whole).load(image); },
        [&](Machine& machine, const EngineOptions& options) {
          return make_random_calls(static_cast<Wafer&>(machine), options, seed);
        }));
  }
  for (const count::Kind kind : {count::elements, count::link_east, count::stall_fabric})
    CHECK(sum.total()[kind] > 0);
  CHECK(sum.mix.rbegin()->first >= first_custom_form);
}

TEST_CASE("long transfers are counted alike in batches, on random machines") {
  const std::string sender =
      program("unary v.mov32, to, buffer", "fabout to, 2, 0, 4000\nmem1d buffer, 0x1000, 4000");
  const std::string receiver =
      program("unary v.mov32, buffer, from", "fabin from, 0, 0, 4000\nmem1d buffer, 0x1000, 4000");
  const std::string text =
      wafer(3, {sender, receiver, receiver},
            ".route 0, 0, 0, rx=R tx=E\n.route 1, 0, 0, rx=W tx=ER\n.route 2, 0, 0, rx=W tx=R");
  std::uint32_t batched = 0;
  constexpr std::uint32_t machines = 30;
  for (std::uint32_t seed = 0; seed < machines; ++seed) {
    CAPTURE(seed);
    const auto image = test::on_random_machine(*build(text, both_chips[seed % 2]), seed);
    std::uint64_t batched_cycles = 0;
    const Counts counts = test::check_counts_agree([&] { return make_wafer(image); },
                                                   [&](Machine& machine, const EngineOptions& options) {
                                                     auto& wafer = static_cast<Wafer&>(machine);
                                                     wafer.call("main", {});
                                                     RunResult result = wafer.run({.linger = never}, options);
                                                     batched_cycles += result.batched_cycles;
                                                     return std::vector<LaunchResult>{std::move(result)};
                                                   });
    batched += batched_cycles != 0 ? 1 : 0;
    const CoreStatistics total = counts.total();
    CHECK(total[count::link_east] == 2 * 4000);
    CHECK(total[count::link_ramp] == 2 * 4000);
    CHECK(total[count::elements] == 3 * 4000);
    CHECK(total[count::read_bytes] == 4 * 4000);
    CHECK(total[count::written_bytes] == 2 * 4 * 4000);
  }
  CHECK(batched > machines / 2);
}

}  // namespace
}  // namespace tilevm::wse::testing
