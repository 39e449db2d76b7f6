// Programs whose results follow from the workers' strict turns. Each is long enough for the fast engine to
// run its workers far ahead of each other.

#include "tilevm/tests/ipu/state.hpp"

namespace tilevm::ipu::test {
namespace {

// $m0 holds the worker's number, and $m1 the address of `cells`.
std::shared_ptr<const Image> six_workers(std::string_view text, Word cells) {
  return build(fmt::format(
      ".globl _start; .align 8; _start: get $m0, $WSR; setzi $m1, cells\n{}\n.bss; .align 8; cells: .zero {}",
      text, 4 * cells));
}

std::vector<Word> cells_after(const std::shared_ptr<const Image>& image, Word count,
                              Cycle limit = 1'000'000) {
  return read_values<Word>(*run_on_every_engine(image, {.workers = most_workers}, {}, limit).machine, "cells",
                           count);
}

TEST_CASE("workers in step all load a counter before any stores it") {
  const auto image = six_workers(R"(
  setzi $m2, 999
1: ld32 $m3, $m1, 0; add $m3, $m3, 1; st32 $m3, $m1, 0; brnzdec $m2, 1b
  exitz $mzero)",
                                 1);
  CHECK(cells_after(image, 1)[0] == 1000);
}

// Libraries fill a vector like this and go on to use it, with no barrier between.
TEST_CASE("each worker finds the whole of a vector that all six have just filled, 8 bytes apart") {
  constexpr Word words = 12 * 500;
  const auto image = six_workers(R"(
  setzi $a0, 1; setzi $a1, 2; shl $m2, $m0, 3; .align 8
  { rpt 500, 0; fnop }; { st64step $a0:1, $m1, $m2+=, 6; fnop }
  setzi $m2, 5999
1: ld32 $m3, $m1, $m2; add $m4, $m4, $m3; brnzdec $m2, 1b
  setzi $m1, cells + 4 * 6000; stm32 $m4, $m1, $m0; exitz $mzero)",
                                 words + most_workers);
  const std::vector<Word> cells = cells_after(image, words + most_workers);
  CHECK(std::vector(cells.begin() + words, cells.end()) == std::vector<Word>(most_workers, words / 2 * 3));
}

// Worker n's store number k, from 1, is in slot 2k + 2 and so in cycle 6 (2k + 2) + n.
constexpr std::string_view counting = R"(
  { rpt 4000, 1; fnop }; { add $m2, $m2, 1; fnop }; { stm32 $m2, $m1, $m0; fnop })";

TEST_CASE("a cycle limit leaves just the stores that came before it") {
  const auto image = six_workers(fmt::format("{}; exitz $mzero", counting), most_workers);
  CHECK(cells_after(image, 6, 6 * 6002 + 4) == std::vector<Word>{3000, 3000, 3000, 3000, 2999, 2999});
}

TEST_CASE("a fault leaves just the stores that came before it") {
  // Worker 2 traps in slot 6004, and the others begin to count two slots later than above.
  const auto image = six_workers(fmt::format(R"(
  cmpeq $m3, $m0, 2; brnz $m3, 1f; {}; exitz $mzero
1: setzi $m3, 5998; 2: brnzdec $m3, 2b; trap 0)",
                                             counting),
                                 most_workers);
  CHECK(cells_after(image, 6) == std::vector<Word>{3000, 3000, 0, 2999, 2999, 2999});
}

TEST_CASE("a running worker uses new weights from the cycle in which the supervisor loads them") {
  const auto image = build(R"(.supervisor; .globl _start
_start: setzi $m0, one; put $CCCSLOAD, $m0; setzi $m0, work; run $m0, $mzero, 0
  setzi $m0, 3000; 1: brnzdec $m0, 1b
  get $m1, $SCOUNT_L; ld64putcs 0; get $m2, $SCOUNT_L
  setzi $m0, cycles; st32 $m1, $m0, 0; st32 $m2, $m0, 1; br $lr
.worker
work: ldconst $a0, 1.0; setzi $m0, cycles
1: f32sisoslic $azeros, $a0, $azeros, TSLIC_F32_1x4_W0_P0
  f32v2gina $a2:3, $azeros, 0; atom $m1, $a2; brz $m1, 1b
  get $m1, $COUNT_L; st32 $m1, $m0, 2; exitz $mzero
.data; .align 8; one: .float 1, 1; cycles: .zero 12)");
  const auto cycles = read_values<Word>(*run_on_every_engine(image).machine, "cycles", 3);
  constexpr Word loop_cycles = 4 * most_workers;
  const Word first_step_with_weight = cycles[2] - loop_cycles;
  CHECK(first_step_with_weight > cycles[0]);
  CHECK(first_step_with_weight - loop_cycles < cycles[1]);
}

}  // namespace
}  // namespace tilevm::ipu::test
