// Profiles and selective observers on the fast engine must see what the stepper's observer does.

#include "tilevm/tests/support/inspection.hpp"
#include "tilevm/tests/ipu/random_program.hpp"
#include "tilevm/tests/ipu/state.hpp"
#include "tilevm/tests/support/checking.hpp"
#include "tilevm/tests/support/machines.hpp"
#include "tilevm/tests/support/travel.hpp"

namespace tilevm::ipu::test {
namespace {

using tilevm::test::check_profiles;
using tilevm::test::check_selection;

// Each tile has the program's data at an offset of its own, so they end at different times.
auto tiles_running(const Image& program, std::uint32_t tiles) {
  return [image = std::make_shared<Image>(program), tiles] {
    auto machine = tilevm::make_machine(image, tiles);
    const Section& data = image->programs[0].sections.back();
    for (std::uint32_t tile = 0; tile < tiles; ++tile)
      machine->write(tile, 0, data.address + 8 * tile, data.contents);
    return machine;
  };
}

TEST_CASE("profiles of random IPU programs are the model's on every engine") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 150); ++seed) {
    CAPTURE(seed);
    const RandomProgram program = random_program(seed);
    check_profiles(tiles_running(program.image, seed % 5 == 0 ? 3 : 1), program.max_cycles, seed);
  }
}

TEST_CASE(
    "random IPU programs on random machines have the same results, counts and profiles on every engine") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  Counts sum;
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 150); ++seed) {
    CAPTURE(seed);
    const RandomProgram program = random_program(seed);
    const auto make = tiles_running(*on_random_machine(program.image, seed), seed % 5 == 0 ? 3 : 1);
    sum.add(check_counts_agree(make, program.max_cycles));
    if (seed % 3 == 0) check_profiles(make, program.max_cycles, seed);
    if (seed % 6 == 1) check_findings_agree(make, program.max_cycles);
  }
  for (const count::Kind kind : {count::stall_fetch, count::stall_thread, count::writes})
    CHECK(sum.total()[kind] > 0);
  CHECK(sum.mix.rbegin()->first >= first_custom_form);
}

// Random programs seldom keep the same workers in one loop for long, which is what is counted whole.
TEST_CASE("profiles of long loops are the model's for any number of workers") {
  const char* const bodies[] = {
      "1: add $m1, $m1, 1; brnzdec $m0, 1b", "1: f32div $a0, $a1, $a2; add $m1, $m1, 1; brnzdec $m0, 1b",
      ".align 8; nop; 1: { add $m1, $m1, 1; f32exp $a0, $a1 }; brnzdec $m0, 1b",
      ".align 8; { rpt $m0, 1; fnop }; { add $m1, $m1, 1; fnop }; { nop; f32add $a0, $a0, $a1 }",
      "1: and $m1, $m0, 3; brz $m1, 2f; .align 8; { nop; 2: f32sqrt $a0, $a1 }; brnzdec $m0, 1b"};
  std::uint32_t seed = 0;
  for (const char* body : bodies) {
    const auto image = build(fmt::format(
        ".globl _start\n_start: get $m0, $WSR; mul $m0, $m0, 217; add $m0, $m0, 1500\n{}\nexitz $mzero",
        body));
    for (std::uint32_t workers = 1; workers <= most_workers; ++workers) {
      INFO(std::string(body), " on ", workers, " workers");
      for (const Cycle limit : {never, Cycle{9000} + workers})
        check_profiles([&] { return tilevm::make_machine(image); }, limit, seed++ / 2 + workers,
                       {.workers = workers});
      const auto changed = on_random_machine(*image, seed);
      check_profiles([&] { return tilevm::make_machine(changed); }, 100'000, seed,
                     {.workers = std::min(workers, as_ipu(*changed->chip).workers)});
    }
  }
}

TEST_CASE("call paths through bundles, loops and long instructions are the same on every engine") {
  const auto image = build(R"(
.globl _start, looping, jumping, dividing, deep, endless
_start: get $m0, $WSR; mul $m0, $m0, 17; add $m0, $m0, 150
1: setzi $m1, 5; call $lr, looping
.align 8; { call $lr, jumping; f32add $a0, $a0, $a1 }
and $m1, $m0, 3; call $m7, deep
brnzdec $m0, 1b
get $m0, $WSR; and $m0, $m0, 7; brnz $m0, 2f
exitz $mzero
2: call $lr, endless
looping: brnzdec $m1, looping; br $lr
jumping: setzi $m1, 2; and $m2, $m0, 1; brz $m2, looping; bri dividing
.align 8
dividing: { br $lr; f32div $a0, $a1, $a2 }
deep: brz $m1, 2f; add $m1, $m1, -1; add $sp, $sp, -8; st32 $m7, $sp, 0; call $m7, deep
ld32 $m7, $sp, 0; add $sp, $sp, 8
2: br $m7
endless: add $m1, $m1, 1; call $lr, endless)");
  for (std::uint32_t workers = 1; workers <= most_workers; ++workers) {
    CAPTURE(workers);
    for (const Cycle limit : {Cycle{120'000}, Cycle{9000} + workers})
      check_profiles([&] { return tilevm::make_machine(image); }, limit, workers, {.workers = workers});
  }
}

TEST_CASE("a selective observer of random IPU programs gets the stepper's steps, and few others") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  tilevm::test::StepsShown shown;
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 100); ++seed) {
    CAPTURE(seed);
    const RandomProgram program = random_program(seed);
    check_selection(tiles_running(program.image, 3), program.max_cycles, seed, shown);
  }
  CHECK(shown.selected > 1000);
  CHECK(shown.by_fast_engine < shown.by_stepper / 2);
}

TEST_CASE("the debugger travels through random IPU programs in the stepper's states") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t seeds = case_count("TILEVM_RANDOM_PROGRAMS", 12);
  tilevm::test::TravelCounts counts;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const RandomProgram program = random_program(seed);
    check_travel(tiles_running(program.image, seed % 4 == 0 ? 2 : 1), {}, program.max_cycles, seed, counts);
  }
  counts.check(seeds / 10);
}

}  // namespace
}  // namespace tilevm::ipu::test
