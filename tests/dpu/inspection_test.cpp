// Profiles and selective observers on the fast engine must see what the stepper's observer does.

#include "tilevm/tests/support/inspection.hpp"
#include "tilevm/tests/dpu/random_program.hpp"
#include "tilevm/tests/support/checking.hpp"
#include "tilevm/tests/support/machines.hpp"
#include "tilevm/tests/support/travel.hpp"

namespace tilevm::test {
namespace {

// Each DPU has other noise in WRAM, so they end at different times.
auto dpus_running(const RandomProgram& program, std::uint32_t dpus) {
  return [image = program.image, dpus] {
    auto machine = make_machine(image, dpus);
    for (std::uint32_t dpu = 0; dpu < dpus; ++dpu) {
      Bytes noise(4096);
      std::ranges::generate(noise, std::minstd_rand(dpu + 1));
      machine->write(dpu, 0, random_program_zeros, noise);
    }
    return machine;
  };
}

Cycle limit_of(std::uint32_t seed) { return seed % 7 == 0 ? 500 + seed * 37 % 20'000 : 100'000; }

TEST_CASE("profiles of random DPU programs are the model's on every engine") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  profile::SiteCounts total;
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 200); ++seed) {
    CAPTURE(seed);
    const auto make = dpus_running(random_program(seed), seed % 5 == 0 ? 3 : 1);
    for (const auto& [place, site] : check_profiles(make, limit_of(seed), seed).sites) total += site;
  }
  for (const profile::Cause cause : {profile::issuing, profile::pipeline, profile::dma, profile::spinning})
    CHECK(total.cycles[cause] > 1000);
}

TEST_CASE(
    "random DPU programs on random machines have the same results, counts and profiles on every engine") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  Counts sum;
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 300); ++seed) {
    CAPTURE(seed);
    const auto make =
        dpus_running({on_random_machine(*random_program(seed).image, seed)}, seed % 5 == 0 ? 3 : 1);
    sum.add(check_counts_agree(make, limit_of(seed)));
    if (seed % 3 == 0) check_profiles(make, limit_of(seed), seed);
    if (seed % 6 == 1) check_findings_agree(make, limit_of(seed));
  }
  if (runs_fewer_cases()) return;
  for (const count::Kind kind : {count::stall_lock, count::dram_row_hits, count::dma_writes})
    CHECK(sum.total()[kind] > 0);
  CHECK(sum.mix.rbegin()->first >= first_custom_form);
}

// Few tasklets leave seats vacant, and transfers keep changing which.
TEST_CASE("profiles of long loops with transfers and a lock are the model's for any number of tasklets") {
  const char* source = R"(
#include <defs.h>
#include <mram.h>
#include <mutex.h>
MUTEX_INIT(lock);
__mram_noinit unsigned records[24][64];
volatile unsigned total;
int main(void) {
  __dma_aligned unsigned record[64];
  unsigned state = me() + 1;
  for (int round = 0; round < 30; ++round) {
    mram_read(records[me()], record, 8 << state % 4);
    for (unsigned step = state % 61; step != 0; --step) state += state << 3 ^ state >> 5 ^ step;
    mutex_lock(lock);
    for (unsigned step = state & 7; step != 0; --step) total += step;
    mutex_unlock(lock);
  }
  return 0;
})";
  for (const std::uint32_t tasklets : {1, 2, 7, 11, 12, 14, 24}) {
    CAPTURE(tasklets);
    const auto image =
        build_text("loops.c", source,
                   {.chip = &chip_named("v1A"), .definitions = {{"NR_TASKLETS", std::to_string(tasklets)}}});
    check_profiles([&] { return make_machine(image); }, never, tasklets);
    check_counts_agree([&] { return make_machine(image); }, never);
    check_counts_agree([&] { return make_machine(on_random_machine(*image, tasklets)); }, 1'000'000);
  }
}

// Tasklets change seats in the middle of calls, and spin in a function that has two callers.
TEST_CASE("call paths through recursion, pointers and the library are the same on every engine") {
  const char* source = R"(
#include <barrier.h>
#include <defs.h>
#include <mram.h>
#include <mutex.h>
MUTEX_INIT(lock);
BARRIER_INIT(gate, NR_TASKLETS);
__mram_noinit unsigned long long records[24];
volatile unsigned total;
__attribute__((noinline)) unsigned locked(unsigned n) {
  mutex_lock(lock);
  total += n / 3;
  mutex_unlock(lock);
  return n;
}
__attribute__((noinline)) unsigned fetched(unsigned n) { return locked(n + records[me()]); }
unsigned (*volatile leaves[])(unsigned) = {locked, fetched};
unsigned walk(unsigned n) { return n < 2 ? leaves[n](me()) : walk(n - 1) * walk(n - 2) + 1; }
int main(void) {
  for (int round = 0; round < 4; ++round) {
    total = walk(3 + me() % 4);
    barrier_wait(&gate);
  }
  return 0;
})";
  for (const std::uint32_t tasklets : {1, 3, 11, 16}) {
    CAPTURE(tasklets);
    const auto image =
        build_text("calls.c", source,
                   {.chip = &chip_named("v1A"), .definitions = {{"NR_TASKLETS", std::to_string(tasklets)}}});
    for (const Cycle limit : {never, Cycle{7000} + tasklets})
      check_profiles([&] { return make_machine(image); }, limit, tasklets);
  }
}

TEST_CASE("a selective observer of random DPU programs gets the stepper's steps, and few others") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  StepsShown shown;
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 100); ++seed) {
    CAPTURE(seed);
    check_selection(dpus_running(random_program(seed), 3), limit_of(seed), seed, shown);
  }
  if (runs_fewer_cases()) return;
  CHECK(shown.selected > 1000);
  CHECK(shown.by_fast_engine < shown.by_stepper / 2);
}

TEST_CASE("the debugger travels through random DPU programs in the stepper's states") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t seeds = case_count("TILEVM_RANDOM_PROGRAMS", 12);
  TravelCounts counts;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    check_travel(dpus_running(random_program(seed), seed % 4 == 0 ? 2 : 1), {}, limit_of(seed), seed, counts);
  }
  counts.check(seeds / 10);
}

}  // namespace
}  // namespace tilevm::test
