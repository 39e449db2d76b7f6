// A random host drives a random wafer through calls, copies and streams, and runs that end at goals, limits,
// deadlocks, interruptions and faults. After each run every engine must show what the stepper shows.

#include <algorithm>
#include <random>

#include "tilevm/tests/wse/random_wafer.hpp"

namespace tilevm::wse::testing {
namespace {

// How often each kind of ending has been compared.
struct Endings {
  std::uint32_t faults = 0, limits = 0, deadlocks = 0, interruptions = 0, batched = 0;
  // Of the runs that always memoise.
  std::uint64_t hops = 0, memoised_ticks = 0;
};

class RandomHost {
 public:
  RandomHost(const std::shared_ptr<const Image>& image, std::uint32_t seed, const Variant& variant)
      : random_(seed), variant_(variant), wafer_(variant.load(image)) {}

  // Acts, runs, and returns all that the host can then see.
  std::vector<std::string> take_turn(Endings& endings) {
    Goal goal{.unblocked = below(3) == 0, .linger = below(3) == 0 ? 100'000 : below(3) * below(2000)};
    if (below(4) == 0) goal.duration = below(3000);
    std::string seen;
    for (std::uint32_t left = 1 + below(3); left > 0; --left) act(goal, seen);
    if (below(6) == 0) goal.interrupted = [polls = 1 + below(3)]() mutable { return polls-- == 0; };

    EngineOptions options = variant_.options;
    options.max_cycles = below(3) == 0 ? below(1U << below(13)) : 30'000;
    // The engine may change from run to run.
    if (below(8) == 0) options.engine = Engine::step;
    options.print = [&](std::string_view line) { seen += fmt::format("@{} {}", wafer_->cycle(), line); };
    RunResult result = wafer_->run(goal, options);

    const bool hit_limit = result.fault && result.fault->message.starts_with("still running");
    has_faulted_ = result.fault && !result.deadlocked && !hit_limit;
    endings.faults += has_faulted_ ? 1 : 0;
    endings.limits += hit_limit ? 1 : 0;
    endings.deadlocks += result.deadlocked ? 1 : 0;
    endings.interruptions += result.interrupted ? 1 : 0;
    endings.batched += result.batched_cycles != 0 ? 1 : 0;
    if (variant_.wafer.memo_period == UINT32_MAX) {
      endings.hops += result.hops;
      endings.memoised_ticks += result.memoised_ticks;
    }
    seen += result.interrupted ? render(result.warnings)
                               : fmt::format("{} hops\n{}", result.hops, summary_of(result));
    if (result.deadlocked) seen += wafer_->describe(below(wafer_->core_count()), "waits");
    seen += render(wafer_->check_end_of_run());
    std::vector<std::string> state = state_of(*wafer_);
    state.insert(state.begin(), fmt::format("{}\nnow {}", seen, wafer_->cycle()));
    return state;
  }

  bool has_faulted() const { return has_faulted_; }

 private:
  std::uint32_t below(std::size_t bound) { return random_() % bound; }

  void act(Goal& goal, std::string& seen) {
    using namespace random_wafer;
    const std::uint32_t core = below(wafer_->core_count());
    Port port{core % wafer_->width(), core / wafer_->width(), to_host};
    Words words(1 + below(40));
    std::ranges::generate(words, std::ref(random_));
    switch (below(12)) {
      case 0:
        return wafer_->write(core, 0, area + 4 * below(900),
                             {reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size()});
      case 1:
      case 2: {
        const std::uint32_t steps = 1 + below(1U << below(8));
        return wafer_->write(core, 0, countdown, bytes_in(steps));
      }
      case 3:
        port = below(2) == 0 ? Port{port.x, port.y, from_host} : Port{0, port.y, 0, Side::west};
        goal.sent.push_back(port);
        return wafer_->send(port, words);
      case 4:
        goal.received.push_back(port);
        goal.count = below(3);
        return;
      case 5:
        for (const std::uint32_t word : wafer_->take(port, below(4))) seen += fmt::format("{:x} ", word);
        return;
      case 6: return wafer_->listen(to_host);
      default: return wafer_->call(fmt::format("f{}", below(functions)), std::span(words).first(1));
    }
  }

  std::mt19937 random_;
  const Variant& variant_;
  std::unique_ptr<Wafer> wafer_;
  bool has_faulted_ = false;
};

Endings compare_sessions(std::shared_ptr<const Image> (*generate)(std::uint32_t), std::uint32_t seeds) {
  const std::uint32_t first = test::case_count("TILEVM_FIRST_SEED", 0);
  Endings endings;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const auto image = generate(seed);
    std::vector<std::vector<std::string>> expected;
    const Variant stepper{"the stepper", {Engine::step}};
    for (RandomHost host(image, seed, stepper); expected.size() < 12 && !host.has_faulted();)
      expected.push_back(host.take_turn(endings));
    for (const Variant& variant : all_variants(seed)) {
      RandomHost host(image, seed, variant);
      for (std::size_t turn = 0; turn < expected.size(); ++turn) {
        INFO(variant.name, ", run ", turn);
        if (!check_same(host.take_turn(endings), expected[turn])) break;
      }
    }
  }
  for (const std::uint32_t count : {endings.faults, endings.limits, endings.deadlocks, endings.interruptions})
    CHECK(count >= seeds / 20);
  return endings;
}

TEST_CASE("random sessions end in the stepper's state after every run") {
  const std::uint32_t seeds = test::case_count("TILEVM_SEEDS", 100);
  CHECK(compare_sessions(random_wafer::generate, seeds).batched >= seeds / 20);
}

TEST_CASE("random lattices end in the stepper's state after every run, and have most ticks memoised") {
  const Endings endings =
      compare_sessions(random_wafer::generate_lattice, test::case_count("TILEVM_SEEDS", 12));
  CHECK(endings.memoised_ticks > endings.hops);
}

}  // namespace
}  // namespace tilevm::wse::testing
