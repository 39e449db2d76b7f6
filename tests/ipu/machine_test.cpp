// Launches, the sharing of turns, and faults as a user sees them.

#include <set>

#include "tilevm/tests/ipu/state.hpp"
#include "tilevm/tests/support/odd_float_mode.hpp"

namespace tilevm::ipu::test {
namespace {

std::shared_ptr<const Image> worker_code(const std::string& text) {
  return build(".globl _start; _start: " + text);
}
std::shared_ptr<const Image> supervisor_code(const std::string& text) {
  return build(".supervisor; .globl _start; _start: " + text);
}

TEST_CASE("a worker's slot is six cycles, and a bundle is two instructions in one") {
  const Finished run =
      run_on_every_engine(worker_code("nop; bri 1f; nop; 1: { nop; f32ln $a0, $a0 }; exitz $mzero"));
  CHECK(run.statistics.cycles == 6 * (2 + 1 + 6 + 1));
  CHECK(run.statistics.instructions == 5);
  REQUIRE(run.statistics.threads.size() == 1);
  CHECK(run.statistics.threads[0].issuing == 6 * 9);
  CHECK(run.statistics.threads[0].waiting == 6);
}

TEST_CASE("the supervisor issues every cycle, but waits six for a result or a taken branch") {
  const auto cycles = [](const std::string& text) {
    return run_on_every_engine(supervisor_code(text + "; 1: br $lr")).statistics.cycles - 6;
  };
  CHECK(cycles("setzi $m0, 1; setzi $m1, 2") == 2);
  CHECK(cycles("setzi $m0, 1; add $m1, $m0, 2") == 7);
  CHECK(cycles("setzi $m0, 1; nop; nop; add $m1, $m0, 2") == 7);
  CHECK(cycles("brnz $m0, 1f") == 1);
  CHECK(cycles("brz $m0, 1f") == 6);
}

TEST_CASE("the supervisor has only the turns that no worker holds") {
  const auto image = supervisor_code(R"(
  setzi $m0, work
1: run $m0, $mzero, 0; brnzdec $m1, 1b
  get $m2, $SCOUNT_L
  .rept 59; nop; .endr
  get $m3, $SCOUNT_L
  sub $m2, $m3, $m2; setzi $m0, elapsed; st32 $m2, $m0, 0
  br $lr
.worker
work: setzi $m0, 200; 1: brnzdec $m0, 1b; exitz $mzero
.bss; .align 4; elapsed: .zero 4)");
  for (const Word workers : {1, 2, 3, 4, 5}) {
    const Finished run = run_on_every_engine(image, {.registers = {{"m1", workers - 1}}});
    CHECK(read_values<Word>(*run.machine, "elapsed", 1)[0] == 60 * 6 / (6 - workers));
  }
}

TEST_CASE("registers and accumulators survive from one start to the next, and exceptions do not") {
  const auto image = supervisor_code(R"(
  setzi $m0, first; runall $m0, $mzero, 0; sync 2
  setzi $m0, second; setzi $m1, kept; runall $m0, $m1, 4; br $lr
.worker
first: get $m0, $WSR; ldconst $a0, 3.0; f32mac $a0, $a0; f32oox $a1, $azero; exitz $mzero
second: f32v2gina $a2:3, $azeros, 0; uget $a3, $FP_STS; st32 $m0, $mvertex_base, 0; st64 $a2:3, $mvertex_base, 1; exitz $mzero
.bss; .align 8; kept: .zero 96)");
  const auto kept = read_values<Word>(*run_on_every_engine(image).machine, "kept", 24);
  for (std::size_t worker = 0; worker < most_workers; ++worker)
    CHECK((std::vector(&kept[4 * worker], &kept[4 * worker] + 4) ==
           std::vector<Word>{static_cast<Word>(worker), 0, bits_of(9), 0}));
}

TEST_CASE("a launch can start several workers, each with its own stack and random numbers") {
  const auto image = worker_code(R"(
  get $m0, $WSR; urand32 $a0; setzi $m1, drawn; st32 $a0, $m1, $mzero, $m0
  setzi $m1, stacks; stm32 $sp, $m1, $m0; exitz $mzero
.bss; .align 4; drawn: .zero 24; stacks: .zero 24)");
  const Finished run = run_on_every_engine(image, {.workers = 5});
  CHECK((read_values<Word>(*run.machine, "stacks", 6) ==
         std::vector<Word>{0xe4800, 0xe5000, 0xe5800, 0xe6000, 0xe6800, 0}));
  const auto drawn = read_values<Word>(*run.machine, "drawn", 6);
  CHECK(std::set(drawn.begin(), drawn.end()).size() == 6);
  CHECK_THROWS_WITH(run_on_every_engine(image, {.workers = 7}), doctest::Contains("1 to 6 workers"));
}

TEST_CASE("workers that take turns by polling have the stepper's cycles") {
  const auto image = supervisor_code(R"(
  setzi $m0, work; setzi $m1, turn; runall $m0, $m1, 0; br $lr
.worker
work: get $m0, $WSR; and $m0, $m0, 7; add $m1, $m0, 1
1: ld32 $m2, $mvertex_base, 0; add $m3, $m3, 1; cmpeq $m2, $m2, $m0; brz $m2, 1b
  st32 $m1, $mvertex_base, 0; exitz $mzero
.bss; .align 4; turn: .zero 4)");
  const Finished finished = run_on_every_engine(image, {}, {}, 1000);
  CHECK(finished.fault.empty());
  CHECK(read_values<Word>(*finished.machine, "turn", 1)[0] == 6);
}

TEST_CASE("a worker whose polling loop also stores still sees another set the flag") {
  const auto image = supervisor_code(R"(
  setzi $m0, work; setzi $m1, flag; runall $m0, $m1, 0; br $lr
.worker
work: get $m0, $WSR; cmpeq $m0, $m0, 5; brz $m0, 2f
  setzi $m1, 20000; 1: brnzdec $m1, 1b
  st32 $m0, $mvertex_base, 0
2: ld32 $m0, $mvertex_base, 0; st32 $m0, $mvertex_base, 1; brz $m0, 2b; exitz $mzero
.bss; .align 4; flag: .zero 8)");
  for (const Engine engine : both_engines)
    CHECK(!tilevm::make_machine(image)->launch({}, {.engine = engine, .max_cycles = 1'000'000}).fault);
}

TEST_CASE("every tile has its own memory, number and stack") {
  const auto machine = tilevm::make_machine(supervisor_code(R"(
  get $m1, $TILE_ID; add $sp, $sp, -8; st32 $m1, $sp, 0; ld32 $m2, $sp, 0
  setzi $m3, value; ld32 $m1, $m3, 0; add $m1, $m1, $m2; add $m1, $m1, $m0; st32 $m1, $m3, 0; br $lr
.data; .align 4; value: .long 1000)"),
                                            1472);
  for (const Word argument : {1, 2}) REQUIRE(!machine->launch({.arguments = {argument}}, {}).fault);
  for (const Word tile : {0, 700, 1471})
    CHECK(read_values<Word>(*machine, "value", 1, tile)[0] == 1003 + 2 * tile);
}

TEST_CASE("a bank conflict names both addresses, their symbols and the bank") {
  const auto image = worker_code(R"(
  setzi $m0, left; setzi $m1, 0x80020
  ld2x64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0
.bss; .align 8; left: .zero 16)");
  const std::string fault = run_on_every_engine(image, {}, [](Machine& machine) {
                              machine.name_memory("right", 0, 0x80010, 64);
                            }).fault;
  CHECK_CONTAINS(
      fault, "test.S:3:3: error: bank conflict: 0x80000 (left) and 0x80020 (right+16) are both in bank 13");
  CHECK_CONTAINS(fault, "tile 0, worker 0, at cycle 12");
}

TEST_CASE("faults name the rule that was broken") {
  const std::pair<std::string, std::string> mistakes[] = {
      {"setzi $m0, 1f; ld32 $m0, $m0, 0; exitz $mzero; 1: .zero 4", "and the instruction fetch from 0x4c008"},
      {"nop", "1:24: error: invalid instruction: execution ran on to 0x4c004"},
      {"nop; .supervisor; sync 2", "only the supervisor can issue 'sync 2'"},
      {".supervisor; nop; .worker; fnop", "only a worker can issue 'fnop'"},
      {".allow_invalid_repeat; .align 8; { rpt 2, 0; fnop }; nop; nop",
       "'nop' cannot be in the body of 'rpt'"},
      {".allow_invalid_repeat; rpt 2, 0; { nop; fnop }", "cannot be in the body of 'rpt'"},
      {".warn_on_invalid_bundles; { nop; nop }", "this bundle cannot issue"},
      {"setzi $m0, 1f; st32 $m0, $m0, 0; .zero 16384; 1: nop", "changing code are not implemented"},
      {"setzi $a0, 2; uput $FP_CTL, $a0; { ld32 $a1, $mzero, 0; f32oox $a2, $a1 }", "outside memory"}};
  for (const auto& [text, message] : mistakes)
    CHECK_CONTAINS(run_on_every_engine(worker_code(text)).fault, message);
}

TEST_CASE("the earliest fault is the one reported, whichever worker has it") {
  const auto image = supervisor_code(R"(
  setzi $m0, work; runall $m0, $mzero, 0; br $lr
.worker
work: get $m0, $WSR; sub $m0, 9, $m0; mul $m0, $m0, 100; 1: brnzdec $m0, 1b; trap 0)");
  CHECK_CONTAINS(run_on_every_engine(image).fault, "worker 5");
}

TEST_CASE("a cycle limit stops both engines at the same instruction") {
  const auto loop = worker_code(".align 8\n1: { rpt 100, 1; fnop }\n{ nop; fnop }\n{ nop; fnop }\nbri 1b");
  for (const std::uint64_t limit : {0, 6, 7, 100'000, 100'006}) {
    const Finished run = run_on_every_engine(loop, {}, {}, limit);
    CHECK_CONTAINS(run.fault, fmt::format("did not finish within {} cycles", limit));
    CHECK(run.statistics.cycles == limit);
  }
  CHECK_CONTAINS(run_on_every_engine(supervisor_code("bri _start"), {}, {}, 1000).fault,
                 "supervisor, at cycle 1000");
  CHECK(run_on_every_engine(worker_code("nop; exitz $mzero"), {}, {}, 12).fault == "");
  CHECK(run_on_every_engine(worker_code("nop; exitz $mzero"), {}, {}, 11).fault != "");
}

// 2^24 + 1 is a tie that rounds to the even 2^24, and as halves 2^-24 * 0.25 rounds to 0.
TEST_CASE("the host's floating-point mode changes no result, and is left as it was") {
  const auto image = worker_code(R"(
  setzi $m0, 2000
1: ldconst $a0, 0x4b800000; ldconst $a1, 0x3f800000; f32add $a2, $a0, $a1
  setzi $a0, 0x0001; setzi $a1, 0x3400; f16v2mul $a3, $a0, $a1
  brnzdec $m0, 1b
  setzi $m0, out; st64 $a2:3, $m0, $mzero, 0; exitz $mzero
.bss; .align 8; out: .zero 8)");
  constexpr std::uint32_t tiles = 16;
  const OddFloatMode mode;
  for (const Tier& tier : all_tiers) {
    INFO(std::string(tier.name));
    const auto machine = tilevm::make_machine(image, tiles);
    machine->launch({}, tier.options());
    CHECK(OddFloatMode::is_in_force());
    for (std::uint32_t tile = 0; tile < tiles; ++tile)
      CHECK(read_values<Word>(*machine, "out", 2, tile) == std::vector<Word>{0x4b80'0000, 0});
  }
}

TEST_CASE("a launch that cannot be made says why") {
  const auto machine = tilevm::make_machine(build(".globl left, right; left: nop; right: exitz $mzero"));
  CHECK_THROWS_WITH(machine->launch({}, {}), doctest::Contains("--entry left"));
  CHECK_THROWS_WITH(machine->launch({"rihgt"}, {}), doctest::Contains("'right'"));
  CHECK_THROWS_WITH(machine->launch({"left", {{"$mzero", 1}}}, {}),
                    doctest::Contains("no register '$mzero'"));
  CHECK_THROWS_WITH(machine->launch({"left", {}, {1, 2}}, {}), doctest::Contains("too many"));
}

TEST_CASE("an observer sees both halves of a bundle in one cycle, with what each changed") {
  struct Recorder : Observer {
    void instruction(const Step& step) override {
      seen += fmt::format("{}:", step.cycle);
      for (const Effect& effect : step.effects)
        seen +=
            fmt::format(" {}={:#x}",
                        effect.kind == Effect::Kind::register_write ? std::string(effect.register_name())
                                                                    : fmt::format("[{:#x}]", effect.address),
                        effect.value);
      seen += "\n";
    }
    std::string seen;
  } recorder;
  const auto machine = tilevm::make_machine(
      worker_code("setzi $m0, 0x80000; { st32step $a0, $mzero, $m0+=, 1; f32mac $a0, $a0 }; exitz $mzero"));
  machine->launch({.registers = {{"a0", bits_of(2)}}}, {.observer = &recorder});
  CHECK(recorder.seen ==
        "0: $m0=0x80000\n6: $m0=0x80004 [0x80000]=0x40000000\n6: $AACC[0]=0x40800000\n12:\n");
}

}  // namespace
}  // namespace tilevm::ipu::test
