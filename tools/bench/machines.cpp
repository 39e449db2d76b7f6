// What statistics cost, and what a change of the machine does to the emulator's own speed.

#include "tilevm/support/platform/temporary_folder.hpp"
#include "workloads.hpp"

namespace tilevm::bench {
namespace {

std::vector<Workload> dpu_workloads() {
  return {dpu_workload("branchy", 16, 400), dpu_workload("memory", 16, 2000), dpu_workload("calls", 16, 100),
          dpu_workload("transfers", 16, 60'000), dpu_workload("locks", 16, 80'000)};
}

std::vector<Workload> ipu_workloads() {
  return {ipu_workload("sort", 6, 20), ipu_workload("calls", 6, 20), ipu_workload("paced_singles", 6, 20),
          kernel_workload("ipu/dense_matmul", 1000), kernel_workload("ipu/activation", 1000)};
}

std::vector<Workload> wafer_workloads() {
  return {workload_of("insertion sort", "wse2", "wse/scalar.csl", {{"variant", 0}}),
          workload_of("@fadds, 8 long", "wse2", "wse/scalar.csl", {{"variant", 3}}),
          workload_of("wavelets along rows", "wse2", "wse/rows.s", {}), halo_workload(32, 20),
          halo_workload(1000, 4)};
}

void compare_changed(const std::vector<Workload>& workloads, const std::vector<std::string>& changes) {
  RunOptions options;
  for (const std::string& change : changes) options.machine.add(change);
  for (const Workload& workload : workloads) against_plain(workload.name, workload, options, "about 1");
}

}  // namespace

void statistics() {
  const TemporaryFolder folder;
  for (const auto workloads : {dpu_workloads, ipu_workloads, wafer_workloads})
    for (const Workload& workload : workloads())
      against_plain(workload.name, workload, {.statistics_file = folder / "statistics.json"}, "at most 1.5");
}

// These changes leave the programs as much work to do, except that tasklets may spin for longer or shorter.
void changed_machines() {
  compare_changed(dpu_workloads(), {"revolver_cycles=7", "dma.cycles_per_64_bytes=20", "clock_mhz=500"});
  compare_changed(ipu_workloads(), {"slots.exponential=8", "supervisor.flush_cycles=3"});
  compare_changed(wafer_workloads(), {"simd_bytes=32", "link.depth=8", "link.hop_cycles=2", "scalar.jump=1"});
  RunOptions with_dram;
  with_dram.machine.add("dram.enabled=true");
  against_plain("transfers, with the DRAM model", dpu_workload("transfers", 16, 60'000), with_dram, "");
}

}  // namespace tilevm::bench
