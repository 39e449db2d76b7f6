// What a profile costs, and a trace or a timeline that selects little.

#include "tilevm/support/platform/temporary_folder.hpp"
#include "workloads.hpp"

namespace tilevm::bench {
namespace {

void compare_profiled(const Workload& workload) {
  const TemporaryFolder folder;
  against_plain(workload.name, workload,
                {{.report_file = folder / "run.html", .profile_file = folder / "run.txt"}}, "at most 3");
}

void compare_filtered(const std::string& target, const Workload& workload, std::uint64_t cycle) {
  const TemporaryFolder folder;
  const StepFilter filter{.cores = {{1, 1}}, .cycles = {{cycle, cycle + 999}}};
  against_plain(target + ", --trace", workload, {{.trace_file = folder / "run.txt", .filter = filter}}, "");
  against_plain(target + ", --timeline", workload, {{.timeline_file = folder / "run.json", .filter = filter}},
                "");
}

}  // namespace

void profiling_dpu() {
  for (const int tasklets : {16, 4})
    for (const auto& [kernel, rounds] :
         {std::pair("branchy", 400), std::pair("memory", 2000), std::pair("calls", 100),
          std::pair("transfers", 60'000), std::pair("locks", 80'000)})
      compare_profiled(dpu_workload(kernel, tasklets, rounds * 16 / tasklets));
  compare_profiled(dpu_workload("flag_barrier", 16, 1000));
}

void profiling_ipu() {
  for (const char* entry : {"sort", "calls", "copy_words", "add_singles", "paced_singles"})
    for (const std::uint32_t workers : {6, 1}) compare_profiled(ipu_workload(entry, workers, 120 / workers));
  for (const char* kernel : {"ipu/dense_matmul", "ipu/block_sparse_matmul", "ipu/activation"})
    compare_profiled(kernel_workload(kernel, 1000));
}

void profiling_wse() {
  int variant = 0;
  for (const char* name : {"insertion sort", "stencil, singles", "arithmetic on halves", "@fadds, 8 long"})
    compare_profiled(workload_of(name, "wse2", "wse/scalar.csl", {{"variant", variant++}}));
  compare_profiled(workload_of("matrix products", "wse2", "wse/product.csl",
                               {{"side", 8}, {"rows", 256}, {"repeats", 500}, {"variant", 0}}));
  compare_profiled(workload_of("wavelets along rows", "wse2", "wse/rows.s", {}));
  compare_profiled(halo_workload(32, 20));
  compare_profiled(halo_workload(1000, 4));
}

void filtering() {
  compare_filtered("DPU", dpu_workload("branchy", 16, 100, 4), 1'000'000);
  compare_filtered("IPU", ipu_workload("sort", 6, 20), 1'000'000);
  compare_filtered("wafer", halo_workload(32, 20), 2000);
}

}  // namespace tilevm::bench
