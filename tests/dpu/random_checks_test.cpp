// --check must make the same findings on every engine, and find the races that a model of the program has.

#include <random>

#include "tilevm/tests/dpu/random_program.hpp"
#include "tilevm/tests/support/checking.hpp"

namespace tilevm::test {
namespace {

TEST_CASE("--check makes the stepper's findings in random DPU programs") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t count = case_count("TILEVM_RANDOM_PROGRAMS", 150);
  FindingCounts total;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    const auto make = [image = random_program(seed).image, dpus = seed % 5 == 0 ? 3U : 1U] {
      auto machine = make_machine(image, dpus);
      for (std::uint32_t dpu = 0; dpu < dpus; ++dpu) {
        Bytes noise(2048);
        std::ranges::generate(noise, std::minstd_rand(dpu + 1));
        machine->write(dpu, 0, random_program_zeros, noise);
      }
      return machine;
    };
    for (const auto [kind, found] :
         check_findings_agree(make, seed % 7 == 0 ? 500 + seed * 37 % 20'000 : 200'000))
      total[kind] += found;
  }
  CHECK(total[check::Kind::race] > count);
  CHECK(total[check::Kind::unwritten] > count / 10);
}

// The hard case for running ahead is a long run in which little is wrong. Here each tasklet follows a script,
// with long private loops between its accesses and a barrier after each phase.
constexpr int tasklets = 5;
constexpr int phases = 4;
constexpr int actions = 6;

constexpr const char* scripted_source = R"(
#include <barrier.h>
#include <defs.h>
#include <mram.h>
#include <stdint.h>
BARRIER_INIT(barrier, NR_TASKLETS);
enum { use, drop, store, store_constant, fetch_and_use, fetch_and_drop, put };
__host struct { uint8_t kind, size; uint16_t address, delay, unused; } script[NR_TASKLETS][4][6];
__host uint32_t results[NR_TASKLETS];
__dma_aligned uint8_t near[512];
__mram uint8_t far[512];
__dma_aligned volatile uint32_t own[NR_TASKLETS][16];

#define ACCESS(Type)                                                                    \
  if (size == sizeof(Type)) {                                                           \
    volatile Type* at = (volatile Type*)&near[address];                                 \
    if (kind == use) sum += *at;                                                        \
    if (kind == drop) (void)*at;                                                        \
    if (kind == store) *at = (Type)(0x01010101 * mark);                                 \
    if (kind == store_constant) *at = (Type)0xeeeeeeee;                                 \
  }

int main(void) {
  volatile uint32_t* buffer = own[me()];
  uint32_t sum = 0;
  for (int phase = 0; phase < 4; ++phase) {
    const uint32_t mark = 1 + me() + 8 * phase;
    for (int index = 0; index < 6; ++index) {
      const unsigned kind = script[me()][phase][index].kind, size = script[me()][phase][index].size;
      const unsigned address = script[me()][phase][index].address;
      for (int left = script[me()][phase][index].delay; left != 0; --left) buffer[8 + left % 8] += left;
      if (kind <= store_constant) { ACCESS(uint8_t) ACCESS(uint16_t) ACCESS(uint32_t) }
      if (kind == fetch_and_use || kind == fetch_and_drop) mram_read(&far[address], (void*)buffer, 8 * size);
      if (kind == fetch_and_use) for (unsigned word = 0; word < 2 * size; ++word) sum += buffer[word];
      if (kind == fetch_and_drop) mram_read(&far[480], (void*)buffer, 32);
      if (kind == put) {
        for (unsigned word = 0; word < 2 * size; ++word) buffer[word] = 0x01010101 * mark;
        mram_write((void*)buffer, &far[address], 8 * size);
      }
      results[me()] = sum;
    }
    barrier_wait(&barrier);
  }
  return 0;
})";

struct Action {
  enum Kind : std::uint8_t {
    use,
    drop,
    store,
    store_constant,
    fetch_and_use,
    fetch_and_drop,
    put,
    kind_count
  };

  bool is_dma() const { return kind >= fetch_and_use; }
  bool is_dropped() const { return kind == drop || kind == fetch_and_drop; }
  bool writes() const { return kind == store || kind == store_constant || kind == put; }
  int end() const { return address + (is_dma() ? 8 : 1) * size; }

  // For the actions of two tasklets in one phase.
  bool races_with(Action other) const {
    return is_dma() == other.is_dma() && address < other.end() && other.address < end() &&
           (writes() || other.writes()) && !is_dropped() && !other.is_dropped() &&
           (kind != store_constant || other.kind != store_constant);
  }
  // A read that follows an earlier phase's store of the constant does not race with another such store.
  bool may_rewrite_for(Action reader) const { return kind == store_constant && reader.kind == use; }

  Kind kind = use;
  std::uint8_t size = 0;
  std::uint16_t address = 0;
  std::uint16_t delay = 0;
  std::uint16_t unused = 0;
};

struct Script {
  std::vector<Action> actions;
  bool has_race = false;
};

// Actions are drawn until they race with no other, except for one in a script that is to have a race. A
// tasklet's dropped read hides its earlier read of the same bytes, so only scripts without a race drop any.
Script random_script(std::uint32_t seed) {
  std::mt19937 random(seed);
  Script script{std::vector<Action>(std::size_t{tasklets} * phases * actions)};
  const bool is_to_race = seed % 2 == 0;
  const std::size_t earliest_race = random() % script.actions.size();
  for (std::size_t index = 0; index < script.actions.size();) {
    Action action{static_cast<Action::Kind>(random() % Action::kind_count),
                  static_cast<std::uint8_t>(1 << random() % 3)};
    action.address = action.is_dma() ? random() % 24 * 8 : random() % 48 / action.size * action.size;
    action.delay = random() % 4 == 0 ? random() % 2000 : random() % 10;
    bool races = false;
    bool is_sure_race = true;
    for (std::size_t earlier = 0; earlier < index - index % (phases * actions); ++earlier) {
      const Action other = script.actions[earlier];
      if (earlier / actions % phases != index / actions % phases || !action.races_with(other)) continue;
      races = true;
      is_sure_race &= !action.may_rewrite_for(other) && !other.may_rewrite_for(action);
    }
    const bool may_race = is_to_race && is_sure_race && !script.has_race && index >= earliest_race;
    if ((races && !may_race) || (is_to_race && action.is_dropped())) continue;
    script.has_race |= races;
    script.actions[index++] = action;
  }
  return script;
}

TEST_CASE("--check finds a race in a random DPU script just if the model has one") {
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 0);
  const std::uint32_t count = case_count("TILEVM_RANDOM_PROGRAMS", 40);
  std::uint32_t with_race = 0;
  for (const char* level : {"-O0", "-O2"}) {
    const auto image = build_text("script.c", scripted_source,
                                  {.chip = &chip_named("v1A"),
                                   .definitions = {{"NR_TASKLETS", std::to_string(tasklets)}},
                                   .c_flags = {level}});
    for (std::uint32_t seed = first; seed < first + count; ++seed) {
      if ((seed / 2 % 4 == 0) != (level == std::string("-O0"))) continue;
      CAPTURE(seed);
      const Script script = random_script(seed);
      const auto make = [&] {
        auto machine = make_machine(image);
        write_values(*machine, "script", script.actions);
        return machine;
      };
      for (const auto [kind, found] : check_findings_agree(make, never))
        REQUIRE((found != 0) == (kind == check::Kind::race && script.has_race));
      with_race += script.has_race ? 1 : 0;
    }
  }
  CHECK(with_race > count / 4);
}

}  // namespace
}  // namespace tilevm::test
