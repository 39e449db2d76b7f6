#include "tilevm/tests/wse/harness.hpp"

namespace tilevm::wse::testing {
namespace {

std::string looped(std::string_view code, std::string_view data) {
  return wafer(1, {program(code, data)}, ".route 0, 0, 0, rx=R tx=R\n.route 0, 0, 1, rx=R tx=R");
}

TEST_CASE("a task runs when one microthread has activated it and another unblocked it") {
  for (const char* chip : both_chips) {
    const Outcome outcome = run(looped(R"(
            bind.local 8, both_done
            block 8
            unary v.mov32, away, numbers, UNBLOCK + 8 * TASK
            ldsr dest, zero, results
            ldsr src1, zero, back, ACTIVATE + 8 * TASK
            v.add16 dest, src0, src1
            jump r23
        both_done:
            lw r1, zero, out + 76
            sw zero, out + 80, r1)",
                                       R"(fabout away, 2, 0, 20
                                          fabin back, 3, 0, 20
                                          mem1d numbers, counting, 20
                                          mem1d results, out, 20, 2)"),
                                chip);
    // Read as 16-bit elements, `counting` is 1, 0, 2, 0 and so on.
    CHECK(outcome.out(4) == Words{2, 2, 5, 4});
    CHECK(outcome.out(21).back() == 20);
  }
}

TEST_CASE("a data task takes what a microthread leaves, without waiting for the microthread's own task") {
  const Outcome outcome = run(looped(R"(
          bind.data 0, take
          bind.local 8, received
          unary v.mov32, results, back, ACTIVATE + 8 * TASK
          unary v.mov32, away, numbers
      received:
          jump r23
      take:
          sw zero, out + 32, r0)",
                                     R"(fabout away, 2, 0, 9
                                        fabin back, 3, 0, 8
                                        mem1d numbers, counting, 9
                                        mem1d results, out, 8)"));
  CHECK(outcome.out(9) == sequence(1, 9));
}

TEST_CASE("16-bit elements travel in the low half, with an index or in pairs") {
  const Outcome outcome = run(looped(R"(
          v.index 9
          unary v.mov16, indexed, halves
          unary v.mov16, paired, halves
          unary v.mov32, raw, five
          unary v.mov16, paired, halves
          unary v.mov16, unpacked, pairs)",
                                     R"(values: .short 1, 2, 3
                                        mem1d halves, values, 3
                                        fabout indexed, 2, 0, 3, 8
                                        fabout paired, 2, 0, 3, 1 << 9
                                        fabin five, 0, 0, 5
                                        fabin pairs, 0, 0, 3, 1 << 9
                                        mem1d raw, out, 5
                                        mem1d unpacked, out + 20, 3, 2)"));
  CHECK(outcome.out(8) == Words{0x90001, 0x90002, 0x90003, 0x20001, 3, 1, 2, 3});
}

TEST_CASE("a control wavelet ends an operation that has on_control") {
  const auto ending = [](std::uint32_t on_control) {
    return run(looped(fmt::format(R"(
            bind.local 8, completed
            bind.local 9, interrupted
            unary v.mov32, results, back, ACTIVATE + 8 * TASK + ({} << 3) + (9 << 16)
            send data, 5
            send mark, 0
            send data, 6
            jump r23
        completed:
            move r0, 8
            jump 1f
        interrupted:
            move r0, 9
        1:  sw zero, out + 12, r0)",
                                  on_control),
                      "fabout data, 2, 0, 1\n fabout mark, 2, 0, 1, CONTROL\n fabin back, 0, 0, 3\n mem1d "
                      "results, out, 3"))
        .out(4);
  };
  CHECK(ending(0) == Words{5, 0, 6, 8});
  CHECK(ending(1) == Words{5, 0, 0, 8});
  CHECK(ending(2) == Words{5, 0, 0, 9});
}

TEST_CASE("the control wavelet that ends an operation stays in its queue") {
  const Outcome outcome = run(looped(R"(
          bind.local 8, interrupted
          unary v.mov32, results, back, ASYNC + (2 << 3) + (8 << 16)
          send data, 5
          send mark, 7
          jump r23
      interrupted:
          unary v.mov32, rest, one)",
                                     R"(fabout data, 2, 0, 1
                                        fabout mark, 2, 0, 1, CONTROL
                                        fabin back, 0, 0, 3
                                        fabin one, 0, 0, 1
                                        mem1d results, out, 3
                                        mem1d rest, out + 12, 1)"));
  CHECK(outcome.out(4) == Words{5, 0, 0, 7});
}

TEST_CASE("a DSR that is loaded as asynchronous decides what its operation signals") {
  const auto signalled = [](std::string_view loaded_with) {
    return run(looped(fmt::format(R"(
            bind.local 8, eight
            bind.local 9, nine
            ldsr dest.1, zero, away, {}
            ldsr.value src0, 1
            v.mov32 dest.1, src0, ACTIVATE + 8 * TASK
            jump r23
        eight:
            move r0, 8
            jump 1f
        nine:
            move r0, 9
        1:  sw zero, out, r0)",
                                  loaded_with),
                      "fabout away, 2, 0, 1"))
        .out(1);
  };
  CHECK(signalled("0") == Words{8});
  CHECK(signalled("ASYNC") == Words{0});
  CHECK(signalled("ACTIVATE + 9 * TASK") == Words{9});
}

TEST_CASE("control_transform carries a control wavelet through a FIFO") {
  const Outcome outcome = run(looped(R"(
          bind.data 1, on_data
          bind.control 40, on_mark
          unary v.mov32, buffer, back, ASYNC
          unary v.mov32, onward, buffer, ASYNC
          send data, 5
          send mark, 40 << 16 | 16
          jump r23
      on_data:
          sw zero, out, r0
          jump r23
      on_mark:
          sw zero, out + 4, r0)",
                                     R"(fabout data, 2, 0, 1
                                        fabout mark, 2, 0, 1, CONTROL
                                        fabin back, 0, 0, 0x7fff, 64
                                        fabout onward, 3, 1, 0x7fff, 64
                                        fifo buffer, 4)"));
  CHECK(outcome.out(2) == Words{5, 16});
}

TEST_CASE("a small FIFO between two microthreads keeps the order") {
  const Outcome outcome = run(looped(R"(
          unary v.mov32, away, numbers, ASYNC
          unary v.mov32, buffer, back, ASYNC
          unary v.mov32, onward, buffer, ASYNC
          unary v.mov32, results, again)",
                                     R"(mem1d numbers, counting, 50
                                        mem1d results, out, 50
                                        fabout away, 2, 0, 50
                                        fabin back, 0, 0, 50
                                        fabout onward, 1, 1, 50
                                        fabin again, 4, 1, 50
                                        fifo buffer, 6)"));
  CHECK(outcome.out(50) == sequence(1, 50));
}

TEST_CASE("a FIFO's tasks run only after an empty or a full event") {
  const auto counts_after = [](std::string_view code) {
    return run(looped(fmt::format(R"(
            bind.local 8, pushed
            bind.local 9, popped
            {}
            jump r23
        pushed:
            move r1, 1
            sw zero, out, r1
            jump r23
        popped:
            move r1, 1
            sw zero, out + 4, r1)",
                                  code),
                      "fifo buffer, 2, 9, 10\n mem1d scratch, out + 8, 1"))
        .out(2);
  };
  CHECK(counts_after("send buffer, 1\n unary v.mov32, scratch, buffer") == Words{0, 0});
  CHECK(counts_after("unary v.mov32, scratch, buffer\n send buffer, 1") == Words{1, 0});
  CHECK(counts_after("send buffer, 1\n send buffer, 2\n unary v.mov32, scratch, buffer") == Words{0, 1});
}

TEST_CASE("a FIFO's action can end a microthread or be a fault") {
  const auto with_action = [](int action) {
    return looped(
        R"(
            bind.local 8, ended
            unary v.mov32, buffer, three, ACTIVATE + 8 * TASK
            jump r23
        ended:
            lhu r1, zero, buffer + 8
            sw zero, out, r1)",
        fmt::format("buffer: .short out + 8, 0, 2, 4, 0, 0, 0, 0, 0, {}\n mem1d three, counting, 3", action));
  };
  CHECK(run(with_action(1 << 9)).out(4) == Words{2, 0, 1, 0});
  CHECK_CONTAINS(fault_of(with_action(1 << 11)), "the FIFO is full, and its action for that is a fault");
}

TEST_CASE("a send can zero its source") {
  const Outcome outcome = run(looped("unary v.mov32, away, odd\n unary v.mov32, results, back",
                                     "fabout away, 2, 0, 2, 256\n fabin back, 0, 0, 2\n"
                                     "mem1d odd, counting, 2, 2\n mem1d results, out, 2"));
  CHECK(outcome.out(2) == Words{1, 3});
  CHECK(outcome.words("counting", 5) == Words{0, 2, 0, 4, 5});
}

TEST_CASE("a task that spins on memory sees a microthread write it") {
  const Outcome outcome = run(looped(R"(
          block 64 + 5
          unary v.mov32, results, back, ASYNC + (6 << 24)
          send away, 7
          .rept 30
            nop
          .endr
          lw r1, zero, out
          sw zero, out + 4, r1
          unblock 64 + 5
      1:  lw r1, zero, out
          jeq r1, 0, 1b
          sw zero, out + 8, r1)",
                                     "fabout away, 2, 0, 1\n fabin back, 0, 0, 1\n mem1d results, out, 1"),
                              "wse3");
  CHECK(outcome.out(3) == Words{7, 0, 7});
}

TEST_CASE("a local task goes before a data task, and opens the colour of its id to control wavelets") {
  const Outcome outcome = run(looped(R"(
          bind.data 0, on_data
          bind.local 1, local
          bind.control 40, on_mark
          send data, 5
          send mark, 40 << 16 | 16
          activate 1
          jump r23
      local:
          move r1, 10
          sw zero, out, r1
          jump r23
      on_data:
          lw r1, zero, out
          add r1, r1, r0
          sw zero, out, r1
          jump r23
      on_mark:
          sw zero, out + 4, r0)",
                                     "fabout data, 2, 0, 1\n fabout mark, 2, 1, 1, CONTROL"));
  CHECK(outcome.out(2) == Words{15, 16});
}

TEST_CASE("a task that keeps activating itself does not starve another") {
  const Outcome outcome = run(looped(R"(
          bind.local 8, poll
          bind.local 9, finish
          activate 8
          activate 9
          jump r23
      poll:
          lw r1, zero, out
          jne r1, 0, 1f
          activate 8
      1:  jump r23
      finish:
          move r1, 1
          sw zero, out, r1)",
                                     ""));
  CHECK(outcome.out(1) == Words{1});
}

const std::string host_program = program(R"(
          jump r23
      .globl __setup, __export_fn.add, __export_fn.last, __export_ptr.results
      __setup:
          bind.data 4, relay
          jump r23
      relay:
          add r0, r0, 100
          send to_host, r0
          jump r23
      __export_fn.add:
          lw r1, zero, out + 8
          mul r1, r1, 10
          add r1, r1, r0
          sw zero, out + 8, r1
          unblock.host
          jump r23
      __export_fn.last:
          lw r1, r22, -8
          lw r2, r22, -12
          sw zero, out, r1
          sw zero, out + 4, r2)",
                                         "fabout to_host, 2, 5, 1\n __export_ptr.results: .short out + 8");

TEST_CASE("the host's calls are taken in order, each after the one before has unblocked") {
  for (const Engine engine : test::both_engines) {
    const auto machine = make_wafer(build(wafer(2, {host_program, program("")}, "")));
    machine->call("add", Words{1});
    machine->call("add", Words{2});
    CHECK_FALSE(machine->run({.unblocked = true}, {engine}).fault);
    CHECK(test::read_values<std::uint32_t>(*machine, "results", 1) == Words{12});

    machine->call("last", sequence(1, 10));
    machine->call("add", Words{3});
    const RunResult stuck = machine->run({.unblocked = true}, {engine});
    REQUIRE(stuck.deadlocked);
    CHECK_CONTAINS(stuck.fault->message, "has not called unblock_cmd_stream() since the host called last");
    CHECK(test::read_values<std::uint32_t>(*machine, "out", 3) == Words{9, 10, 12});
    CHECK_THROWS_WITH(machine->call("ad", {}), doctest::Contains("did you mean 'add'"));
  }
}

TEST_CASE("the host streams through a ramp or an edge") {
  for (const Side side : {Side::ramp, Side::west}) {
    const char* routes = side == Side::ramp ? "" : ".route 0, 0, 4, rx=W tx=R\n.route 0, 0, 5, rx=R tx=W";
    std::vector<std::uint64_t> ends;
    for (const Engine engine : test::both_engines) {
      const auto machine = make_wafer(build(wafer(1, {host_program}, routes)));
      const Port in{0, 0, 4, side};
      const Port out{0, 0, 5, side};
      machine->send(in, sequence(1, 40));
      // While nobody listens at a ramp, the wafer fills up.
      if (side == Side::ramp) CHECK(machine->run({.sent = {in}}, {engine}).deadlocked);
      CHECK_FALSE(machine->run({.received = {out}, .count = 40}, {engine}).fault);
      CHECK(machine->take(out, 50) == sequence(101, 40));

      const RunResult starved = machine->run({.received = {out}, .count = 1}, {engine});
      REQUIRE(starved.fault);
      CHECK_CONTAINS(render(*starved.fault),
                     "the host waits for colour 5 from PE (0, 0): 0 of 1 wavelets have come");
      CHECK(machine->run({.duration = 5000}, {engine}).statistics.cycles == 5000);
      ends.push_back(machine->cycle());
    }
    CHECK(ends[0] == ends[1]);
  }
}

TEST_CASE("a run that lingers ends at the same point on both engines, and can be interrupted") {
  const auto image = build(program(R"(
      .globl __export_fn.count
      __export_fn.count:
          unblock.host
      1:  add r1, r1, 1
          sw zero, out, r1
          jump 1b)"));
  std::vector<Words> counts;
  for (const Engine engine : test::both_engines) {
    const auto machine = make_wafer(image);
    machine->call("count", {});
    CHECK_FALSE(machine->run({.unblocked = true, .linger = 3000}, {engine}).fault);
    counts.push_back(test::read_values<std::uint32_t>(*machine, "out", 1));
    int polls = 0;
    CHECK(machine->run({.linger = UINT64_MAX, .interrupted = [&] { return ++polls == 3; }}, {engine})
              .interrupted);
  }
  CHECK(counts[0][0] > 100);
  CHECK(counts[0] == counts[1]);
}

TEST_CASE("the end of one microthread's operation can unblock another microthread") {
  // Microthread 2 is blocked until microthread 3 has sent its words off the edge.
  const Outcome outcome =
      run(wafer(2,
                {program(R"(block 64 + 2
                                                unary v.mov32, east, four, ASYNC
                                                unary v.mov32, west, four, UNBLOCK + (64 + 2) * TASK)",
                         "fabout east, 2, 0, 4\n fabout west, 3, 1, 4\n"
                         "mem1d four, counting, 4"),
                 program("unary v.mov32, four, back", "fabin back, 0, 0, 4\n mem1d four, out, 4")},
                ".route 0, 0, 0, rx=R tx=E\n.route 1, 0, 0, rx=W tx=R\n"
                ".route 0, 0, 1, rx=R tx=W"));
  CHECK(outcome.out(4, 1) == sequence(1, 4));
}

}  // namespace
}  // namespace tilevm::wse::testing
