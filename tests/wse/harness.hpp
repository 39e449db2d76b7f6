#pragma once

// Builds small wafers from assembly text, and runs them on every engine.

#include "tilevm/emulator/wse/wafer.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::wse::testing {

using Words = std::vector<std::uint32_t>;

inline constexpr const char* both_chips[] = {"wse2", "wse3"};

// A program from its code, which starts at `main`, and its data. It also has `out`, 64 words of zeros, and
// `counting`, the words 1 to 64. These macros make descriptors, and run an operation on some:
//
//   mem1d NAME, address, extent[, stride[, flags]]         fifo NAME, words[, push task + 1[, pop task + 1]]
//   fabin NAME, queue, colour, extent[, flags]             fabout, likewise
//   unary v.OP, dest, source[, options]                    send NAME, value
//
// The options ASYNC, ACTIVATE and UNBLOCK combine with a task as in `ACTIVATE + 8 * TASK`. Configuration
// registers have names too, such as ROUTES, which harness.cpp lists.
std::string program(std::string_view code, std::string_view data = {});

// The text of a wafer whose PE n, counted along the rows, runs program n.
std::string wafer(std::uint32_t width, const std::vector<std::string>& programs, std::string_view routes);

std::shared_ptr<const Image> build(std::string_view text, std::string_view chip = "wse2");

struct Outcome : LaunchResult {
  std::unique_ptr<Wafer> machine;
  std::string printed;

  Words words(std::string_view name, std::size_t count, std::uint32_t core = 0) const {
    return test::read_values<std::uint32_t>(*machine, name, count, core);
  }
  Words out(std::size_t count, std::uint32_t core = 0) const { return words("out", count, core); }
  std::string fault_text() const { return fault ? render(*fault) : ""; }
};

// A way to run a wafer that must agree with the stepper.
struct Variant {
  std::string name;
  EngineOptions options;
  WaferOptions wafer;
  // How many threads the wafer is spread over, as if they were processes.
  std::uint32_t processes = 1;

  std::unique_ptr<Wafer> load(const std::shared_ptr<const Image>& image) const;
};

// The interpreter, native code, two host threads, an observer and memoised ticks, some with frequent
// checkpoints.
const std::vector<Variant>& fast_variants();
// 2, 3 or 5 processes, with an engine, host threads, checkpoints and memoising that the seed also chooses.
Variant spread_variant(std::uint32_t seed);
// The fast variants, and the seed's spread one.
std::vector<Variant> all_variants(std::uint32_t seed);

// The statistics, the fault and the warnings.
std::string summary_of(const LaunchResult& result);
// For each PE: its registers, tasks, queues and routes, and hashes of its memory.
std::vector<std::string> state_of(const Wafer& wafer);
// Checks that the lists are equal, and shows the first entry that is not.
bool check_same(const std::vector<std::string>& found, const std::vector<std::string>& expected);

// Launches `main` on the stepper and on each of the fast variants, and checks that all end alike. A wafer of
// several rows also runs on regions.
Outcome run_to_any_end(const std::shared_ptr<const Image>& image, std::uint64_t max_cycles = 1'000'000);

// The same, for a program that must neither fault nor warn.
Outcome run(std::string_view text, std::string_view chip = "wse2");

// The rendered fault of a program that must have one.
std::string fault_of(std::string_view text, std::string_view chip = "wse2");

// `count` words from `first` on.
Words sequence(std::uint32_t first, std::uint32_t count, std::uint32_t step = 1);

}  // namespace tilevm::wse::testing

template <>
struct doctest::StringMaker<std::vector<std::uint32_t>> {
  static String convert(const std::vector<std::uint32_t>& words) {
    std::string text;
    for (const std::uint32_t word : words) text += fmt::format("{:#x} ", word);
    return text.c_str();
  }
};
