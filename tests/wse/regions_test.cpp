// What is hardest for a wafer that is spread over processes. The random tests of sessions, traffic, machines,
// checks and profiles run on regions too.

#include <random>

#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/tests/support/inspection.hpp"
#include "tilevm/tests/support/machines.hpp"
#include "tilevm/tests/wse/harness.hpp"
#include "tilevm/tests/wse/spread_wafer.hpp"

namespace tilevm::wse::testing {
namespace {

Variant on_regions(std::uint32_t processes, EngineOptions options = {.jobs = 1}) {
  return {fmt::format("{} regions", processes), std::move(options), {}, processes};
}

std::string sender_of(std::uint32_t count) {
  return program(fmt::format(R"(
          pex r2
          move r1, {0}
      1:  add r2, r2, 77
          sw r1, 0x1000 - 4, r2
          sub r1, r1, 4
          jne r1, 0, 1b
          unary v.mov32, to, buffer)",
                             4 * count),
                 fmt::format("fabout to, 2, 0, {0}\nmem1d buffer, 0x1000, {0}", count));
}

std::string receiver_of(std::uint32_t count) {
  return program("unary v.mov32, buffer, from",
                 fmt::format("fabin from, 0, 0, {0}\nmem1d buffer, 0x1000, {0}", count));
}

// Colour 0 winds from PE (0, 0) down and up the columns. Program 0 runs there, and program 1 on every
// `spacing`th PE after it and on the last.
std::string winding_route(std::uint32_t width, std::uint32_t height, std::uint32_t spacing,
                          const std::vector<std::string>& programs) {
  Layout layout{width, height};
  Sides from = bit_of(Side::ramp);
  for (std::uint32_t place = 0; place < width * height; ++place) {
    const std::uint32_t x = place / height;
    const Region here{{x}, {x % 2 == 0 ? place % height : height - 1 - place % height}};
    const bool is_last = place + 1 == width * height;
    const bool receives = place != 0 && (is_last || place % spacing == 0);
    const Side onward = place % height == height - 1 ? Side::east : x % 2 == 0 ? Side::south : Side::north;
    const auto to = static_cast<Sides>((is_last ? 0 : bit_of(onward)) | (receives ? bit_of(Side::ramp) : 0));
    layout.routes.push_back({here, 0, {{SwitchPosition{from, to}}}});
    if (place == 0 || receives) layout.programs.push_back({here, receives ? 1U : 0U});
    from = 1U << (static_cast<unsigned>(onward) ^ 1);
  }
  return wafer_text(layout, programs);
}

RunResult run_main(Wafer& wafer, const EngineOptions& options) {
  wafer.call("main", {});
  return wafer.run({.unblocked = true, .linger = never}, options);
}

TEST_CASE("a long transfer that winds through the regions goes in batches") {
  constexpr std::uint32_t machines = 12;
  std::uint32_t batched = 0;
  for (std::uint32_t seed = 0; seed < machines; ++seed) {
    CAPTURE(seed);
    auto image =
        build(winding_route(4, 3 + seed % 5, 3, {sender_of(1500), receiver_of(1500)}), both_chips[seed % 2]);
    if (seed >= 2) image = test::on_random_machine(*image, seed);
    const auto run_on = [&](const Variant& variant, std::uint64_t& batched_cycles) {
      const auto wafer = variant.load(image);
      profile::Collector collector;
      collector.begin(wafer->core_count(), 0, 0);
      EngineOptions options = variant.options;
      options.counts = true;
      options.profile = &collector;
      const RunResult result = run_main(*wafer, options);
      batched_cycles = result.batched_cycles;
      test::ProfileFigures profile;
      test::add_launch(profile, collector);
      return std::tuple(summary_of(result), state_of(*wafer), *result.counts, profile.paths_and_cores,
                        profile.activity, collector.links);
    };
    std::uint64_t batched_cycles = 0;
    const auto expected = run_on(on_regions(1, {Engine::step}), batched_cycles);
    CHECK((run_on(spread_variant(seed), batched_cycles) == expected));
    if (seed < 2) CHECK(batched_cycles > 900);
    batched += batched_cycles != 0 ? 1 : 0;
  }
  CHECK(batched > machines / 2);
}

TEST_CASE("regions of a wide wafer meet section by section, and those of a tall one beside their seams") {
  for (const auto [width, height] : {std::pair(300U, 3U), {3U, 150U}, {140U, 50U}}) {
    // Colour 0 climbs down a stair in each diagonal, so wavelets cross columns and rows in turn.
    Layout layout{width, height};
    std::mt19937 random(width);
    for (std::uint32_t first = 0; first + 1 < width; first += 3) {
      Sides from = bit_of(Side::ramp);
      std::uint32_t x = first;
      for (std::uint32_t y = 0, step = 0;; ++step) {
        const bool is_last = y + 1 == height || x + 1 == width;
        const bool goes_east = step % 2 == 1 && width > 3;
        const Side to = is_last ? Side::ramp : goes_east ? Side::east : Side::south;
        layout.routes.push_back({{{x}, {y}}, 0, {{SwitchPosition{from, bit_of(to)}}}});
        if (step == 0 || is_last)
          layout.programs.push_back(
              {{{x}, {y}}, is_last ? 1U : 0U, {static_cast<std::uint32_t>(1 + random() % 40)}});
        if (is_last) break;
        from = bit_of(goes_east ? Side::west : Side::north);
        ++(goes_east ? x : y);
      }
    }
    // Both ends pause now and then, so the links fill and drain.
    const auto in_bursts = [](std::string_view transfer) {
      return program(
          fmt::format(R"(
              move r3, 3
          2:  peconst r1, 0
          1:  sub r1, r1, 1
              jne r1, 0, 1b
              {}
              sub r3, r3, 1
              jne r3, 0, 2b)",
                      transfer),
          "fabout to, 2, 0, 20\nfabin from, 0, 0, 20\nmem1d source, counting, 20\nmem1d sink, out, 20");
    };
    const auto image = build(wafer_text(
        layout, std::array{in_bursts("unary v.mov32, to, source"), in_bursts("unary v.mov32, sink, from")}));
    const auto ending_on = [&](const Variant& variant) {
      const auto wafer = variant.load(image);
      EngineOptions options = variant.options;
      options.counts = true;
      const RunResult result = run_main(*wafer, options);
      CHECK(!result.fault);
      return std::pair(summary_of(result), *result.counts);
    };
    const auto expected = ending_on(on_regions(1));
    for (const std::uint32_t processes : {2, 3}) {
      INFO(width, " by ", height, " on ", processes);
      CHECK((ending_on(on_regions(processes, {.jobs = 4 - processes})) == expected));
    }
  }
}

TEST_CASE("a spread wafer is quiet at a limit of cycles just when a whole one is") {
  // The wavelet stops at a router without a route, going south or going north.
  const std::string lone = program("send to, 1", "fabout to, 2, 0, 1");
  for (const std::string& text : {wafer(1, {lone, program("")}, ".route 0, 0, 0, rx=R tx=S"),
                                  wafer(1, {program(""), lone}, ".route 0, 1, 0, rx=R tx=N")}) {
    const auto image = build(text, "wse3");
    for (std::uint64_t limit = 1; limit < 30; ++limit) run_to_any_end(image, limit);
  }
}

TEST_CASE("the report of a deadlock follows waits through more PEs than the host's process keeps") {
  // In the first wafer, far more PEs wait than are traced. In the second, one wait leads through all PEs.
  Layout chains{110, 120};
  chains.programs.push_back({{{0, 109}, {0, 119}}});
  chains.routes.push_back(
      {{{0, 109}, {0, 119, 2}}, 0, {{SwitchPosition{bit_of(Side::south), bit_of(Side::ramp)}}}});
  chains.routes.push_back(
      {{{0, 109}, {1, 119, 2}}, 0, {{SwitchPosition{bit_of(Side::ramp), bit_of(Side::north)}}}});
  for (const auto& [text, clue] :
       {std::pair(wafer_text(chains, std::array{receiver_of(2)}), "more waits are not shown"),
        {winding_route(110, 120, UINT32_MAX, {program(""), receiver_of(2)}), "the sender is PE (0, 0)"}}) {
    const auto image = build(text);
    const std::string expected = summary_of(run_main(*make_wafer(image), {}));
    CHECK_CONTAINS(expected, clue);
    CHECK(summary_of(run_main(*on_regions(3).load(image), {})) == expected);
  }
}

TEST_CASE("each process holds only its own rows") {
  SpreadWafer spread(build(wafer(2, std::vector(14, program("")), "")), {}, 3);
  Words owners;
  for (std::uint32_t y = 0; y < 7; ++y) owners.push_back(spread.owner_of(2 * y + 1));
  CHECK(owners == Words{0, 0, 1, 1, 2, 2, 2});

  Wafer& middle = *spread.parts[1];
  std::uint32_t word = 0;
  const char* refusal = "tilevm: error: PE (1, 4) is held by process 2, and not by this one\n";
  CHECK_THROWS_WITH(middle.read(9, data_space, 0, bytes_in(word)), refusal);
  CHECK_THROWS_WITH(middle.write(9, data_space, 0, bytes_in(word)), refusal);
  CHECK_THROWS_WITH(middle.send({1, 4}, {&word, 1}), refusal);
  CHECK_THROWS_WITH(middle.registers(9, 0), refusal);
  CHECK(&middle.program(9) == &spread.parts[2]->program(9));
}

TEST_CASE("the first fault in a start-up function is thrown on every process") {
  const auto image = build(wafer(
      1, {program(""), program("jump r23\n__setup: trap 5"), program("jump r23\n__setup: trap 6")}, ""));
  ThreadPeers group(4);
  std::vector<std::string> errors(4);
  group.run([&](std::uint32_t process) {
    try {
      make_wafer(image, {.peers = &group.peers(process)});
    } catch (const Error& error) {
      errors[process] = error.what();
    }
  });
  CHECK_CONTAINS(errors[0], "trap 5");
  for (const std::string& error : errors) CHECK_THROWS_WITH(make_wafer(image), error.c_str());
}

TEST_CASE("a spread wafer refuses a debugger, and survives a callback that throws") {
  const std::string slow =
      program("putc 10\n move r1, 2000\n1: sub r1, r1, 1\n jne r1, 0, 1b\n putc 33\n putc 10");
  const auto image = build(wafer(1, {slow, slow}, ""));
  SpreadWafer spread(image, {}, 2);
  test::ProfileModel observer;
  observer.interest.pauses = true;
  CHECK_THROWS_WITH(spread.launch({}, {.observer = &observer}), doctest::Contains("cannot be debugged"));
  CHECK(spread.group.failures() == 2);

  const auto refuse = [](std::string_view) { throw std::runtime_error("the disk is full"); };
  CHECK_THROWS_WITH(run_main(spread, {.print = refuse}), "the disk is full");
  CHECK(spread.group.failures() == 1);
  std::string printed;
  CHECK(!spread.run({.linger = never}, {.print = [&](std::string_view line) { printed += line; }}).fault);
  CHECK(printed == "!\n!\n");
  CHECK(spread.cycle() == run_main(*make_wafer(image), {}).statistics.cycles);
}

}  // namespace
}  // namespace tilevm::wse::testing
