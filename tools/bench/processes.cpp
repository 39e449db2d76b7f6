// `tilevm mpi` on two processes against a plain run, each process with one host thread.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "bench.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"

namespace tilevm::bench {
namespace {

using Words = std::vector<std::string>;

// The most that any one process used. Process 0's figures include the host's.
struct ProcessCosts {
  double wall_seconds = 0;
  double cpu_seconds = 0;
  double kibibytes = 0;
};

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The launcher starts the command through GNU time. MPI's own start counts.
ProcessCosts costs_of(const Words& launcher, const Words& command) {
  const TemporaryFolder folder;
  const Words timer{"time", "--quiet", "--append", "--format=%e %U %S %M", "--output", folder / "costs"};
  const ProcessResult result = run_process(joined(joined(launcher, timer), command));
  if (result.err.find(" instructions\n") == std::string::npos) throw Error(result.err);
  std::istringstream lines(read_text(folder / "costs"));
  ProcessCosts most;
  for (double wall = 0, user = 0, system = 0, memory = 0; lines >> wall >> user >> system >> memory;)
    most = {std::max(most.wall_seconds, wall), std::max(most.cpu_seconds, user + system),
            std::max(most.kibibytes, memory)};
  return most;
}

// The two take turns, and each counts by its quickest run.
void compare_processes(const std::string& what, const std::string& source, const BuildOptions& options,
                       const Words& run_options) {
  const TemporaryFolder folder;
  write_file(folder / "image", write_image(*build({bench_path(source)}, options)));
  const std::string tilevm = installation_prefix() + "/bin/tilevm";
  const Words run = joined({"run", folder / "image", "--jobs=1"}, run_options);
  const char* const named = std::getenv("TILEVM_MPIRUN");
  const Words launcher{named != nullptr ? named : "mpirun", "-n", "2"};
  ProcessCosts one{INFINITY};
  ProcessCosts two{INFINITY};
  const auto keep_quicker = [](ProcessCosts& best, const ProcessCosts& costs) {
    if (costs.wall_seconds < best.wall_seconds) best = costs;
  };
  for (int turn = 0; turn < 3; ++turn) {
    keep_quicker(one, costs_of({}, joined({tilevm}, run)));
    keep_quicker(two, costs_of(launcher, joined({tilevm, "mpi"}, run)));
  }
  report(what, one.wall_seconds / two.wall_seconds, "times as fast", "at least 1.7");
  report("  one process's time", one.wall_seconds, "s");
  report("  the speed-up by the busier process's CPU time", one.cpu_seconds / two.cpu_seconds, "times");
  report("  the larger process's memory", 100 * two.kibibytes / one.kibibytes, "% of one's", "at most 60");
}

}  // namespace

// The runs last about ten seconds, so that the start of MPI is a small part of them.
void two_processes() {
  compare_processes("1,472 tiles", "ipu/filled.S", {.chip = &chip_named("mk2"), .kept_symbols = {"ballast"}},
                    {"--cores=1472", "--workers=6", "--max-cycles=24000000"});
  compare_processes("1,024 DPUs", "dpu/transfers.c",
                    {.chip = &chip_named("v1A"), .definitions = {{"NR_TASKLETS", "16"}, {"ROUNDS", "5000"}}},
                    {"--cores=1024"});
  compare_processes("halo exchange on 128 by 128 PEs", "wse/halo.csl",
                    {.chip = &chip_named("wse2"),
                     .definitions = {{"width", "128"}, {"height", "128"}, {"depth", "2000"}, {"steps", "3"}}},
                    {});
}

}  // namespace tilevm::bench
