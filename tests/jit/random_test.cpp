// The interpreter and compiled code against plain stepping, on random programs.

#include "random_guest.hpp"
#include "simulated_arm64.hpp"
#include "tilevm/emulator/jit/host.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

struct Trial {
  bool logs_jumps = false;
  bool stops_exactly = false;
  std::uint32_t limit = 0;
  bool filled_log = false;
};

GuestState run_once(const RandomGuest& guest, auto& runner, GuestState state, Trial& trial) {
  std::array<jit::TakenJump, 12> log;
  runner.environment = guest.environment_of(state);
  if (trial.logs_jumps) {
    runner.environment.log = log.data();
    runner.environment.log_end = log.data() + log.size();
  }
  using Runner = std::remove_reference_t<decltype(runner)>;
  const auto run = trial.stops_exactly ? &Runner::run_exactly : &Runner::run;
  const jit::Progress end = (runner.*run)(state.registers.data(), state.address, state.clock, trial.limit);
  state.address = end.address;
  state.clock = end.clock;
  trial.filled_log = runner.environment.log == log.data() + log.size();
  for (const jit::TakenJump* jump = log.data(); trial.logs_jumps && jump != runner.environment.log; ++jump) {
    if (!jump->stands_for_laps()) {
      state.jumps.push_back({jump->from, jump->to, jit::time_of(jump->clock)});
      continue;
    }
    for (Word time = jit::time_of(jump[-1].clock); time < jit::time_of(jump->clock);)
      state.jumps.push_back({jump->from, jump->to, time += jump->lap_time()});
  }
  return state;
}

// Steps as far as the run went, and says what is wrong with the run, if anything.
std::string compare(const RandomGuest& guest, GuestState& expected, GuestState actual, const Trial& trial) {
  while (jit::time_of(expected.clock) < jit::time_of(actual.clock)) {
    if (trial.stops_exactly && jit::time_of(expected.clock) >= trial.limit) return "it began past the limit";
    if (!guest.step(expected)) return "it did the engine's instruction";
  }
  if (!trial.logs_jumps) expected.jumps.clear();
  // Entering a loop is logged as a jump to the next instruction.
  for (GuestState* state : {&expected, &actual})
    std::erase_if(state->jumps, [](const auto& jump) { return jump[0] + 1 == jump[1]; });
  // A refused access may have stamped some of its granules, as the engine is about to.
  for (std::size_t word = 0; word < actual.stamps.size(); ++word)
    if (actual.stamps[word] == jit::time_of(actual.clock)) expected.stamps[word] = actual.stamps[word];
  if (actual.address != expected.address || actual.clock != expected.clock) return "it is in the wrong place";
  if (actual.registers != expected.registers) return "registers differ";
  if (actual != expected) return "memory, stamps or jumps differ";
  if (jit::time_of(actual.clock) >= trial.limit + RandomGuest::overrun + RandomGuest::helper_cost)
    return "it overran";
  const bool had_to_stop = jit::time_of(actual.clock) >= trial.limit || trial.filled_log;
  return had_to_stop || !guest.step(actual) ? "" : "it stopped early";
}

// Makes runs of random lengths, and returns the time that they took.
std::uint32_t check_runs(const RandomGuest& guest, auto& runner, std::uint32_t seed, bool logs_jumps,
                         int rounds) {
  std::minstd_rand random(seed + 1);
  GuestState state = guest.first_state();
  for (int round = 0; round < rounds; ++round) {
    Trial trial{logs_jumps, random() % 2 == 0, jit::time_of(state.clock) + Word(random() % 250)};
    const std::string fault = compare(guest, state, run_once(guest, runner, state, trial), trial);
    INFO("round ", round);
    REQUIRE(fault == "");
    state.jumps.clear();
    if (jit::time_of(state.clock) < trial.limit) state.address = random() % guest.outline().instruction_count;
  }
  return jit::time_of(state.clock);
}

// Checks one program on each tier, and returns the time that its runs took.
std::uint32_t check_program(std::uint32_t seed, const RandomGuest& guest, int rounds) {
  INFO("seed ", seed);
  const bool logs_jumps = seed % 3 == 0;
  const jit::Program program(guest.outline(), [&](jit::Tier tier) { return guest.describe(tier); });
  std::uint32_t time = 0;
  for (const Engine engine : {Engine::interpreter, Engine::fast}) {
    INFO("compiled: ", engine == Engine::fast);
    jit::Runner runner(program, {.engine = engine, .compiles_at_once = true}, logs_jumps);
    REQUIRE(runner.is_compiled() == (engine == Engine::fast && jit::host_has_emitter()));
    time += check_runs(guest, runner, seed, logs_jumps, rounds);
  }
#if defined(TILEVM_SIMULATES_ARM64)
  INFO("compiled for AArch64, and simulated");
  SimulatedArm64 simulated(program, guest.describe(jit::Tier::compiler), RandomGuest::overrun, logs_jumps);
  check_runs(guest, simulated, seed, logs_jumps, rounds);
#endif
  return time;
}

TEST_CASE("the interpreter and compiled code do what stepping does") {
  std::uint64_t time = 0;
  const std::uint32_t count = case_count("TILEVM_RANDOM_PROGRAMS", 400);
  for (std::uint32_t seed = 0; seed < count; ++seed) time += check_program(seed, RandomGuest(seed), 8);
  // The programs get somewhere.
  CHECK(time > 200 * count);
}

// An AArch64 host's conditional branches reach 1 MiB, and its loads 64 KiB of constants.
TEST_CASE("a program of megabytes of compiled code does what stepping does") {
  constexpr int rounds = 500;
  const std::uint32_t count = case_count("TILEVM_LONG_PROGRAMS", 1);
  for (std::uint32_t seed = 1; seed <= count; ++seed)
    CHECK(check_program(seed, RandomGuest(seed, RandomGuest::Length::huge), rounds) > 10 * rounds);
}

}  // namespace
}  // namespace tilevm::test
