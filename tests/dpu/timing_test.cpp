#include <algorithm>

#include "harness.hpp"
#include "random_program.hpp"
#include "tilevm/emulator/observer.hpp"
#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/tests/support/dma_table.hpp"

namespace tilevm::test {
namespace {

Statistics statistics_of(const std::string& code) { return run_dpu(code).result.statistics; }

TEST_CASE("one tasklet issues every 11 cycles, jumps included") {
  const Statistics statistics = statistics_of("move r0, 100; add r0, r0, -1, nz, .; stop");
  CHECK(statistics.instructions == 102);
  CHECK(statistics.cycles == 11 * 102);
  CHECK((statistics.threads == std::vector<ThreadStatistics>{{0, 102, 11 * 102, 0, 0}}));
}

TEST_CASE("k busy tasklets issue min(k, 11) / 11 instructions a cycle") {
  for (const int tasklets : {2, 7, 10, 11, 12, 16, 24}) {
    const Statistics statistics =
        statistics_of(boot(tasklets) + "move r0, 20000; add r0, r0, -1, nz, .; stop");
    CHECK(static_cast<double>(statistics.instructions) / statistics.cycles ==
          doctest::Approx(std::min(tasklets, 11) / 11.0).epsilon(0.002));
  }
}

TEST_CASE("tasklets that spin use slots, and stopped ones do not") {
  const std::string worker = "move r0, 10000; add r0, r0, -1, nz, .; release zero, 0; stop\n";
  const std::string start = "jnz id, . + 2; acquire zero, 0; " + boot(22) + "jnz id, 1f; " + worker;
  CHECK(statistics_of(start + "1: stop").cycles == doctest::Approx(11 * 10'000).epsilon(0.01));
  const Statistics spinning = statistics_of(start + "1: acquire zero, 0, nz, .; release zero, 0; stop");
  CHECK(spinning.cycles == doctest::Approx(22 * 10'000).epsilon(0.01));
  CHECK(spinning.threads[5].waiting == doctest::Approx(22 * 10'000).epsilon(0.01));
  CHECK(spinning.threads[0].waiting == 0);
}

class IssueRules : public Observer {
 public:
  void instruction(const Step& step) override {
    broken += step.cycle < next_cycle_ || step.cycle < next_cycle_of_[step.thread];
    next_cycle_ = step.cycle + 1;
    next_cycle_of_[step.thread] = step.cycle + 11;
    ++instructions;
  }

  int broken = 0;
  std::uint64_t instructions = 0;

 private:
  std::uint64_t next_cycle_ = 0;
  std::uint64_t next_cycle_of_[dpu::max_tasklets]{};
};

TEST_CASE("one instruction issues a cycle, and no tasklet twice in 11, however they come and go") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const auto [image, sharing, may_hang] = random_program(seed);
    if (may_hang) continue;
    IssueRules rules;
    const Statistics observed = loaded_dpu(image).launch({}, {.observer = &rules}).statistics;
    CHECK(rules.broken == 0);
    CHECK((observed == loaded_dpu(image).launch({}, {}).statistics));
  }
}

// The loop that the hardware's figures come from: a read, a write and four other instructions, or six with a
// buffer on the stack.
double cycles_per_copy(int tasklets, int bytes, int other_instructions,
                       const Chip& chip = chip_named("v1A")) {
  constexpr int passes = 500;
  const std::string code =
      boot(tasklets) + fmt::format(
                           "lsl r1, id, 11; add r1, r1, 4096; lsl r2, id, 21; move r0, {0}\n"
                           "1: ldma r1, r2, {1}; sdma r1, r2, {1}; add r2, r2, {2}; .rept {3}; nop; .endr\n"
                           "add r0, r0, -1, nz, 1b; stop",
                           passes, bytes / 8 - 1, bytes, other_instructions - 2);
  return static_cast<double>(loaded_dpu(assemble_dpu(code, chip)).launch({}, {}).statistics.cycles) /
         (passes * tasklets);
}

TEST_CASE("DMA latency and occupancy match published measurements") {
  CHECK(cycles_per_copy(1, 8, 4) == doctest::Approx(165.3).epsilon(0.03));
  CHECK(cycles_per_copy(4, 8, 4) == doctest::Approx(81.7).epsilon(0.03));
  CHECK(cycles_per_copy(1, 256, 4) == doctest::Approx(427.2).epsilon(0.03));
  CHECK(cycles_per_copy(4, 2048, 4) == doctest::Approx(2381.6).epsilon(0.03));
}

TEST_CASE("a tasklet's time divides into issuing, DMA and waiting") {
  const Statistics statistics = statistics_of("move r1, 4096; ldma r1, r0, 255; stop");
  CHECK(statistics.threads[0].issuing == 3 * 11);
  CHECK(statistics.threads[0].issuing + statistics.threads[0].dma == statistics.cycles);
}

TEST_CASE("the mean error on hardware's DMA loops is within 3%" * doctest::test_suite("reference")) {
  const auto cycles_per_pass = [](const DmaLoop& loop) {
    return cycles_per_copy(loop.tasklets, loop.bytes, loop.buffer == "heap" ? 4 : 6);
  };
  CHECK(mean_dma_error("hardware/dpu_dma_loops.csv", cycles_per_pass) < 0.03);
}

const Chip& chip_with_dram() {
  return changed_chip(chip_named("v1A"), std::array{Setting{"dram.enabled", "true"}});
}

TEST_CASE("with the DRAM model, DMA latency and occupancy are within 10% of published measurements") {
  CHECK(cycles_per_copy(1, 8, 4, chip_with_dram()) == doctest::Approx(165.3).epsilon(0.1));
  CHECK(cycles_per_copy(4, 8, 4, chip_with_dram()) == doctest::Approx(81.7).epsilon(0.1));
  CHECK(cycles_per_copy(1, 256, 4, chip_with_dram()) == doctest::Approx(427.2).epsilon(0.1));
  CHECK(cycles_per_copy(4, 2048, 4, chip_with_dram()) == doctest::Approx(2381.6).epsilon(0.1));
}

TEST_CASE("with the DRAM model, the mean error on hardware's DMA loops is within 10%" *
          doctest::test_suite("reference")) {
  const auto cycles_per_pass = [](const DmaLoop& loop) {
    return cycles_per_copy(loop.tasklets, loop.bytes, loop.buffer == "heap" ? 4 : 6, chip_with_dram());
  };
  CHECK(mean_dma_error("hardware/dpu_dma_loops.csv", cycles_per_pass) < 0.1);
}

}  // namespace
}  // namespace tilevm::test
