// --check must make the same findings on every engine.

#include "tilevm/tests/ipu/random_program.hpp"
#include "tilevm/tests/ipu/state.hpp"
#include "tilevm/tests/support/checking.hpp"

namespace tilevm::ipu::test {
namespace {

using tilevm::test::check_findings_agree;

TEST_CASE("--check makes the stepper's findings in random IPU programs") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t count = case_count("TILEVM_RANDOM_PROGRAMS", 100);
  tilevm::test::FindingCounts total;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    const RandomProgram program = random_program(seed);
    const auto make = [image = std::make_shared<Image>(program.image), tiles = seed % 5 == 0 ? 3U : 1U] {
      auto machine = tilevm::make_machine(image, tiles);
      // Each tile has the program's data at an offset of its own.
      const Section& data = image->programs[0].sections.back();
      for (std::uint32_t tile = 0; tile < tiles; ++tile)
        machine->write(tile, 0, data.address + 8 * tile, data.contents);
      return machine;
    };
    for (const auto [kind, found] : check_findings_agree(make, program.max_cycles)) total[kind] += found;
  }
  CHECK(total[check::Kind::race] > count);
}

// Each worker doubles its 2,000 words in a pipelined loop, which reads one of its neighbour's. The neighbour
// stores that word long before if it goes upwards, and after a delay it stores it long afterwards.
TEST_CASE("--check finds a read-ahead after a long loop just if its value is stored") {
  for (const int delay : {0, 30'000})
    for (const bool is_stored : {false, true}) {
      INFO("a delay of ", delay, is_stored ? ", stored" : ", dropped");
      const auto image = build(fmt::format(R"(
.bss; .align 8; words: .zero 48008; last: .zero 24
.text; .supervisor; .globl _start
_start: setzi $m0, work; setzi $m1, words; runall $m0, $m1, 0; sync 2; br $lr
.worker
work: get $m3, $WSR; mul $m0, $m3, 8000; add $m1, $m0, $mvertex_base; mov $m2, $m1
  mul $m0, $m3, {}
1: brnzdec $m0, 1b
  ld32step $a0, $mzero, $m1+=, 1; setzi $m0, 1999
2: f32add $a1, $a0, $a0; ld32step $a0, $mzero, $m1+=, 1; st32step $a1, $mzero, $m2+=, 1; brnzdec $m0, 2b
  setzi $m0, last; {}
  exitz $mzero)",
                                           delay, is_stored ? "st32 $a0, $m0, $mzero, $m3" : "nop"));
      const auto counts = check_findings_agree([&] { return tilevm::make_machine(image); }, never);
      for (const auto [kind, found] : counts) CHECK((found != 0) == (kind == check::Kind::race && is_stored));
    }
}

}  // namespace
}  // namespace tilevm::ipu::test
