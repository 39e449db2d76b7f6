// Lists the groups of benchmarks, and runs those that the arguments select.

#include <algorithm>

#include "bench.hpp"

namespace {

using namespace tilevm::bench;

struct Group {
  std::string_view name;
  std::string_view title;
  void (*measure)();
};

constexpr Group groups[] = {
    {"ipu-native", "AMP products with cycles counted, against a native scalar loop", ipu_against_native},
    {"ipu-workers", "workers as native code, against the interpreter", ipu_workers},
    {"ipu-sharing", "workers that share memory, against the stepper", ipu_sharing},
    {"ipu-scaling", "host threads and more tiles", ipu_scaling},
    {"poplar-small", "a small Poplar host, from start to end", poplar_small_host},
    {"poplar-scaling", "more vertices and host threads", poplar_scaling},
    {"poplar-whole", "a stencil that nearly fills all 1,472 tiles", poplar_whole_ipu},
    {"dpu-qemu", "C on 16 tasklets with cycles counted, against the same C under qemu-riscv32",
     dpu_against_qemu},
    {"dpu-sharing", "tasklets that share memory without locks, against the stepper", dpu_sharing},
    {"dpu-arithmetic", "arithmetic that a DPU does in software", dpu_arithmetic},
    {"dpu-scaling", "many DPUs", dpu_scaling},
    {"dpu-host", "the calls of libdpu", dpu_host_calls},
    {"wse-native", "a matrix-vector product with cycles counted, against a native scalar loop",
     wse_against_native},
    {"wse-scalar", "scalar CSL as native code, against the interpreter", wse_scalar_code},
    {"wse-fabric", "traffic, on one host thread", wse_fabric},
    {"wse-scaling", "host threads and more PEs", wse_scaling},
    {"wse-whole", "a halo exchange on 750 by 994 PEs", wse_whole_wafer},
    {"profile-ipu", "--profile and --report on an IPU, on one host thread", profiling_ipu},
    {"profile-dpu", "the same on a DPU", profiling_dpu},
    {"profile-wse", "the same on a wafer", profiling_wse},
    {"filter", "--trace and --timeline of 1,000 cycles of one core", filtering},
    {"check-ipu", "--check on the IPU, against a plain run", checking_ipu},
    {"check-dpu", "--check on the DPU, against a plain run", checking_dpu},
    {"check-wse", "--check on the wafer, against a plain run", checking_wse},
    {"statistics", "--stats, against a plain run", statistics},
    {"machines", "changed machines, against the shipped ones", changed_machines},
    {"debug", "the debugger, 100 million instructions into a run", debugging},
    {"mpi", "two processes of `tilevm mpi` against a plain run, with one host thread each", two_processes},
    {"build", "building ten times the largest real source", build_scaling},
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> prefixes(argv + 1, argv + argc);
  const auto names = [](std::string_view prefix) {
    return std::ranges::any_of(groups, [&](const Group& group) { return group.name.starts_with(prefix); });
  };
  if (!std::ranges::all_of(prefixes, names)) {
    const bool wants_help = prefixes.front() == "--help" || prefixes.front() == "-h";
    std::FILE* out = wants_help ? stdout : stderr;
    fmt::print(out,
               "usage: tilevm-bench [GROUP...]\nThe beginning of a name selects every group that has it.\n");
    for (const Group& group : groups) fmt::print(out, "  {:<16} {}\n", group.name, group.title);
    return wants_help ? 0 : 2;
  }
  int status = 0;
  for (const Group& group : groups) {
    const auto selects = [&](std::string_view prefix) { return group.name.starts_with(prefix); };
    if (!prefixes.empty() && std::ranges::none_of(prefixes, selects)) continue;
    fmt::print("{}: {}\n", group.name, group.title);
    try {
      group.measure();
    } catch (const tilevm::Error& error) {
      fmt::print(stderr, "{}", error.what());
      status = 1;
    }
  }
  return status;
}
