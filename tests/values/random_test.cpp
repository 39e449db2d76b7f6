// Random programs, whose variables are compared with an interpreter's. At each call of `stop`, a variable
// that is shown must have exactly its value, unless the optimiser has removed an assignment and left an older
// one. Before any other instruction it must have one of the values that it ever takes, since the optimiser
// blurs where a statement ends.

#include <fmt/format.h>

#include "tilevm/runtime/inspect/values/expression.hpp"
#include "tilevm/tests/values/harness.hpp"
#include "tilevm/tests/values/random_program.hpp"

namespace tilevm::test {
namespace {

class Comparison {
 public:
  void run(std::uint32_t seed, const RandomProgram& program, const std::shared_ptr<const Image>& image) {
    const DebugInfo debug(image->programs[0]);
    const Symbol* stop = image->programs[0].find_symbol("stop");
    std::size_t stops = 0;
    mistakes_.clear();
    at_each_instruction(image, [&](Pause& pause, std::uint32_t address) {
      pause.debug_info = &debug;
      if (address == stop->address) compare_exactly(pause, program, program.stops.at(stops++));
      const values::Frame frame{pause.variables, pause, pause.machine.call_frames(0, 0, 1).at(0)};
      compare_with_history(frame, program, debug.source_of(address).line);
    });
    CHECK(stops == program.stops.size());
    for (const auto& mistake : mistakes_)
      FAIL_CHECK(fmt::format("seed {}: {} {}", seed, mistake.first, mistake.second));
  }

  std::size_t shown = 0;
  std::size_t lost = 0;
  // Among those that are shown.
  std::size_t stale = 0;
  bool is_unoptimised = false;

 private:
  void compare_exactly(Pause& pause, const RandomProgram& program,
                       const std::map<std::string, std::uint64_t>& expected) {
    for (const auto& [name, number] : expected) {
      ++lost;
      for (const values::Frame& frame : pause.frames()) {
        if (!pause.variables.find(frame, name.substr(0, name.find_first_of(".[")))) continue;
        const values::Value value = values::Expression(name, pause.variables).evaluate(frame);
        if (absence_of(value)) break;
        --lost;
        ++shown;
        const std::uint64_t found = read_bits(frame, value);
        if (found != number && program.histories.at(name).values.contains(found))
          ++stale;
        else if (found != number)
          mistakes_.try_emplace(name, fmt::format("is {:#x} and not {:#x} during the call at {:#x}", found,
                                                  number, frame.call->pc));
        break;
      }
    }
  }

  void compare_with_history(const values::Frame& frame, const RandomProgram& program, std::uint32_t line) {
    for (const values::Scope scope : {values::Scope::arguments, values::Scope::locals}) {
      for (const values::NamedValue& variable : frame.variables.in_scope(frame, scope)) {
        const auto history = program.histories.find(variable.name);
        if (history == program.histories.end() || !history->second.is_plain || absence_of(variable.value))
          continue;
        // Unoptimised code has a variable in memory while its declaration is still computing the value.
        if (is_unoptimised && line == history->second.line) continue;
        if (const std::uint64_t found = read_bits(frame, variable.value);
            !history->second.values.contains(found))
          mistakes_.try_emplace(variable.name,
                                fmt::format("is {:#x} at {:#x}, which it never is", found, frame.call->pc));
      }
    }
  }

  // The first for each variable.
  std::map<std::string, std::string> mistakes_;
};

// An empty level stands for CSL.
Comparison compare_programs(const std::string& level) {
  Comparison comparison;
  comparison.is_unoptimised = level == "-O0";
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 1);
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 12); ++seed) {
    const RandomProgram program = make_random_program(seed);
    comparison.run(seed, program, level.empty() ? build_csl(program.csl) : build_c(program.c, level));
  }
  MESSAGE(fmt::format("{} values shown, {} of them stale, and {} lost", comparison.shown, comparison.stale,
                      comparison.lost));
  return comparison;
}

TEST_CASE("every variable of unoptimised C is shown, with its true value") {
  const Comparison comparison = compare_programs("-O0");
  CHECK(comparison.shown > 0);
  CHECK(comparison.lost == 0);
  CHECK(comparison.stale == 0);
}

void check_optimised(const std::string& level) {
  const Comparison comparison = compare_programs(level);
  // Most of these programs' variables are dead at most stops.
  CHECK(4 * comparison.shown > comparison.lost);
  CHECK(500 * comparison.stale < comparison.shown);
}

TEST_CASE("a variable of optimised C never shows a value that is not its own") { check_optimised("-O2"); }

TEST_CASE("a variable of CSL never shows a value that is not its own") { check_optimised(""); }

}  // namespace
}  // namespace tilevm::test
