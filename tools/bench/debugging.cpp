// What it costs to go far into a run under the debugger, and to take a step back from there.

#include "bench.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::bench {
namespace {

constexpr double far_instructions = 100e6;
constexpr Cycle sample_cycles = 1'000'000;

// The program must run for longer than `far_instructions`. It comes to the breakpoint `early` only at its
// start, so that the rest of the run is with a breakpoint in its code.
void compare_debugged(const std::string& target, const std::shared_ptr<const Image>& image,
                      const std::string& early) {
  const auto run_for = [&](Cycle cycles) {
    return make_machine(image)->launch({}, {.max_cycles = cycles, .jobs = 1}).statistics.instructions;
  };
  const auto cycles =
      static_cast<Cycle>(far_instructions / static_cast<double>(run_for(sample_cycles)) * sample_cycles);
  const double plain = cpu_seconds([&] { run_for(cycles); }, 7);

  const TemporaryFolder folder;
  write_file(folder / "image", write_image(*image));
  const auto seconds_of = [&](const std::string& commands) {
    write_file(folder / "commands", bytes_of(commands));
    return cpu_seconds(
        [&] {
          const ProcessResult result = run_process(
              {installation_prefix() + "/bin/tilevm", "debug", folder / "image", "-x", folder / "commands"});
          if (result.status != 0) fail({}, "{}", result.err);
        },
        7);
  };
  const std::string prepare = fmt::format("break {}\ncontinue\nbreak cycle {}\n", early, cycles);
  const double start = seconds_of(prepare);
  const double there = seconds_of(prepare + "continue\n");
  const double back = seconds_of(prepare + "continue\nreverse-step\n");
  report(target + ", to a breakpoint", (there - start) / plain, "times a plain run's time");
  report(target + ", one line back from there", (back - there) / plain, "times a plain run's time",
         "at most 1");
}

}  // namespace

void debugging() {
  compare_debugged("IPU", build({bench_path("ipu/endless.S")}, {.chip = &chip_named("mk2")}), "endless.S:6");
  compare_debugged(
      "DPU",
      build({bench_path("dpu/branchy.c")}, {.chip = &chip_named("v1A"),
                                            .definitions = {{"NR_TASKLETS", "16"}, {"ROUNDS", "1000000"}},
                                            .c_flags = {"-O2"}}),
      "main thread 0");
  compare_debugged("wafer", build({bench_path("wse/endless.csl")}, {.chip = &chip_named("wse2")}),
                   "main core 1");
}

}  // namespace tilevm::bench
