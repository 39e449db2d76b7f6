// Random programs, whose variables are compared with an interpreter's. At each call of `stop`, a variable that
// is shown must have exactly its value. Before any other instruction it must have one of the values that it
// ever takes, since the optimiser blurs where a statement ends.

#include <fmt/format.h>

#include "tilevm/isa/debug_info.hpp"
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
      if (address == stop->address) compare_exactly(pause, program.stops.at(stops++));
      const values::Frame frame{pause.variables, pause, pause.machine.call_frames(0, 0, 1).at(0)};
      compare_with_history(frame, program, debug.source_of(address).line);
    });
    CHECK(stops == program.stops.size());
    for (const auto& mistake : mistakes_) FAIL_CHECK(fmt::format("seed {}: {} {}", seed, mistake.first, mistake.second));
  }

  std::size_t shown = 0;
  std::size_t lost = 0;

 private:
  void compare_exactly(Pause& pause, const std::map<std::string, std::uint64_t>& expected) {
    for (const auto& [name, number] : expected) {
      ++lost;
      for (const values::Frame& frame : pause.frames()) {
        if (!pause.variables.find(frame, name.substr(0, name.find_first_of(".[")))) continue;
        const values::Value value = values::Expression(name, pause.variables).evaluate(frame);
        if (absence_of(value)) break;
        --lost;
        ++shown;
        if (const std::uint64_t found = read_bits(frame, value); found != number)
          mistakes_.try_emplace(name, fmt::format("is {:#x} and not {:#x} during the call at {:#x}", found, number, frame.call->pc));
        break;
      }
    }
  }

  void compare_with_history(const values::Frame& frame, const RandomProgram& program, std::uint32_t line) {
    for (const values::Scope scope : {values::Scope::arguments, values::Scope::locals}) {
      for (const values::NamedValue& variable : frame.variables.in_scope(frame, scope)) {
        const auto history = program.histories.find(variable.name);
        if (history == program.histories.end() || absence_of(variable.value)) continue;
        // Unoptimised code has a variable in memory while its declaration is still computing the value.
        if (is_unoptimised && line == history->second.line) continue;
        if (const std::uint64_t found = read_bits(frame, variable.value); !history->second.values.contains(found))
          mistakes_.try_emplace(variable.name, fmt::format("is {:#x} at {:#x}, which it never is", found, frame.call->pc));
      }
    }
  }

  // The first for each variable.
  std::map<std::string, std::string> mistakes_;

 public:
  bool is_unoptimised = false;
};

// An empty level stands for CSL.
Comparison compare_programs(const std::string& level) {
  Comparison comparison;
  comparison.is_unoptimised = level == "-O0";
  const std::uint32_t first = case_count("TILEVM_FIRST_SEED", 1);
  for (std::uint32_t seed = first; seed < first + case_count("TILEVM_RANDOM_PROGRAMS", 12); ++seed) {
    const RandomProgram program = make_random_program(seed);
    if (const char* d = getenv("DUMP")) { FILE* f = fopen(fmt::format("{}/{}.{}", d, seed, level.empty() ? "csl" : "c").c_str(), "w"); fputs((level.empty() ? program.csl : program.c).c_str(), f); fclose(f); } // DEV
    comparison.run(seed, program, level.empty() ? build_csl(program.csl) : build_c(program.c, level));
  }
  MESSAGE(fmt::format("{} values shown and {} lost", comparison.shown, comparison.lost));
  return comparison;
}

TEST_CASE("every variable of unoptimised C is shown, with its true value") {
  const Comparison comparison = compare_programs("-O0");
  CHECK(comparison.shown > 0);
  CHECK(comparison.lost == 0);
}

TEST_CASE("a variable of optimised C has its true value or none") {
  const Comparison comparison = compare_programs("-O2");
  CHECK(2 * comparison.shown > comparison.lost);
}

TEST_CASE("a variable of CSL has its true value or none") {
  const Comparison comparison = compare_programs("");
  CHECK(2 * comparison.shown > comparison.lost);
}

}  // namespace
}  // namespace tilevm::test
