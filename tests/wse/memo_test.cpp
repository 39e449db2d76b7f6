// The fast engine's memo of ticks. random_sessions_test.cpp has its random tests.

#include "tilevm/tests/wse/harness.hpp"

namespace tilevm::wse::testing {
namespace {

// A wafer of one program. Along each row, a PE sends its column to the east and takes that from the west, 20
// times over. A PE starts with the words 1 to 64.
std::string shifting_rows(std::uint32_t side) {
  std::string text = fmt::format(".wafer {0}, {0}\n", side);
  for (std::uint32_t x = 0; x < side; ++x)
    text += fmt::format(
        ".route {0}, 0..{1}, {2}, rx=R tx=E\n.route {0}, 0..{1}, {3}, rx=W tx=R\n.place {0}, 0..{1}, 0\n", x,
        side - 1, x % 2, 1 - x % 2);
  return text + ".program 0\n" +
         program(R"(
          move r13, 20
          pex r12
          and r1, r12, 1
          sh zero, away + 4, r1
          xor r1, r1, 1
          sh zero, back + 4, r1
      1:  unary v.mov32, away, own, ASYNC
          jeq r12, 0, 2f
          ldsr dest, zero, sums
          ldsr src0, zero, sums
          ldsr src1, zero, back
          v.add16 dest, src0, src1
      2:  move r1, 40
      3:  sub r1, r1, 1
          jne r1, 0, 3b
          sub r13, r13, 1
          jne r13, 0, 1b)",
                 "fabout away, 2, 0, 32\n fabin back, 0, 0, 32\n mem1d own, counting, 32\n"
                 "mem1d sums, out, 32, 2") +
         "\n.end_program\n";
}

TEST_CASE("a wafer of like PEs has its ticks memoised without being asked, and a small one has not") {
  for (const std::uint32_t side : {2, 16}) {
    const auto machine = make_wafer(build(shifting_rows(side)));
    machine->call("main", {});
    const RunResult result = machine->run({.linger = never}, {.jobs = 1});
    REQUIRE(!result.fault);
    CHECK(test::read_values<std::uint32_t>(*machine, "out", 32, side * side - 1) == sequence(20, 32, 20));
    // Each hop takes a tick of its sender's and one of its receiver's.
    CHECK((side == 2 ? result.memoised_ticks == 0 : result.memoised_ticks > result.hops));
  }
}

TEST_CASE("a range filter looks at each wavelet, though the ticks are otherwise alike") {
  // Wavelet n of 40 has the index n, and the receiver's task adds up the indices that pass.
  const Outcome outcome = run(wafer(2,
                                    {program(R"(move r1, 0
                                            1:  lsl r2, r1, 16
                                                send away, r2
                                                add r1, r1, 1
                                                jne r1, 40, 1b)",
                                             "fabout away, 2, 0, 1"),
                                     program(R"(jump r23
                                       __setup: bind.data 0, total
                                                jump r23
                                         total: add r10, r10, r1
                                                sw zero, out, r10)")},
                                    ".route 0, 0, 0, rx=R tx=E\n"
                                    ".route 1, 0, 0, rx=W tx=R filter=range min_idx=20 max_idx=22"));
  CHECK(outcome.out(1, 1) == Words{20 + 21 + 22});
}

TEST_CASE("an instruction that is waiting for its cycle sees a switch that a swapped wavelet has advanced") {
  // Rows 1 and 2 begin with one setup, and only row 2's command advances the switch of colour 1. It comes as
  // colour 0, so both keep one control state. The divisions put it after the cycles that are never memoised.
  const std::string sender = program(R"(udiv r1, r1, 3
                                        pey r1
                                        lsr r1, r1, 1
                                        lsl r1, r1, 22
                                        send mark, r1)",
                                     "fabout mark, 2, 0, 1, CONTROL");
  // The first read ends a run ahead, so that the second begins to wait while ticks are memoised.
  const std::string reader = program(R"(udiv r1, r1, 3
                                        getcfg r1, zero, MAIN_PRIORITY
                                        udiv r1, r1, 3
                                        getcfg r1, zero, SWITCHES + 1
                                        lsr r1, r1, 13
                                        sw zero, out, r1)");
  const Outcome outcome =
      run(fmt::format(".wafer 2, 4\n"
                      ".route 0, 0..3, 0, rx=R tx=E\n"
                      ".route 1, 0..3, 0, swap_x\n"
                      ".route 1, 0..3, 1, rx=W tx=E pos1.tx=R swap_x\n"
                      ".program 0\n{}\n.end_program\n.place 0, 0..3, 0\n"
                      ".program 1\n{}\n.end_program\n.place 1, 0..3, 1\n",
                      sender, reader));
  CHECK(outcome.out(1, 3) == Words{0});
  CHECK(outcome.out(1, 5) == Words{1});
}

TEST_CASE("deferred moves go round a circle of streams") {
  // The first PE sends three words, and then both pass on 200, adding 1. So a word comes back 2 greater.
  const std::string data = R"(fabout first, 2, {0}, 3
                              fabout away, 2, {0}, 200
                              fabin back, 0, {1}, 200
                              fabin last, 0, {1}, 3
                              mem1d three, counting, 3
                              mem1d results, out, 3)";
  const std::string relay =
      "ldsr dest, zero, away\n ldsr src0, zero, back\n ldsr.value src1, 1\n v.add16 dest, src0, src1\n";
  const Outcome outcome =
      run(wafer(2,
                {program("unary v.mov32, first, three\n" + relay + "unary v.mov32, results, last",
                         fmt::format(fmt::runtime(data), 0, 1)),
                 program(relay + "unary v.mov32, first, last", fmt::format(fmt::runtime(data), 1, 0))},
                ".route 0, 0, 0, rx=R tx=E\n.route 1, 0, 0, rx=W tx=R\n"
                ".route 1, 0, 1, rx=R tx=W\n.route 0, 0, 1, rx=E tx=R"));
  // Wavelet n of the 203 that the first PE sends is n % 3 + 1 + 2 * (n / 3), and the last three come back as
  // they are.
  CHECK(outcome.out(3) == Words{3 + 2 * 66, 1 + 2 * 67, 2 + 2 * 67});
}

}  // namespace
}  // namespace tilevm::wse::testing
