// What --check costs, in time and on a wafer also in memory.

#include "workloads.hpp"

namespace tilevm::bench {
namespace {

void compare_checked(const Workload& workload) {
  against_plain(workload.name, workload, {{.check = true}}, "at most 20");
}

double mebibytes_of(const Workload& workload, bool is_checked) {
  const double before = resident_mebibytes();
  const auto run = workload.load({});
  Monitor monitor({{.check = is_checked}});
  run(monitor);
  return resident_mebibytes() - before;
}

}  // namespace

void checking_dpu() {
  for (const auto& [kernel, rounds] :
       {std::pair("branchy", 400), std::pair("memory", 2000), std::pair("calls", 100),
        std::pair("transfers", 60'000), std::pair("locks", 80'000)})
    compare_checked(dpu_workload(kernel, 16, rounds));
}

void checking_ipu() {
  for (const char* entry : {"sort", "calls", "copy_words", "add_singles", "paced_singles"})
    compare_checked(ipu_workload(entry, 6, 20));
  for (const char* kernel : {"ipu/dense_matmul", "ipu/block_sparse_matmul", "ipu/activation"})
    compare_checked(kernel_workload(kernel, 1000));
}

void checking_wse() {
  int variant = 0;
  for (const char* name : {"insertion sort", "stencil, singles", "arithmetic on halves", "@fadds, 8 long"})
    compare_checked(workload_of(name, "wse2", "wse/scalar.csl", {{"variant", variant++}}));
  compare_checked(workload_of("matrix products", "wse2", "wse/product.csl",
                              {{"side", 8}, {"rows", 256}, {"repeats", 500}, {"variant", 0}}));
  compare_checked(workload_of("wavelets along rows", "wse2", "wse/rows.s", {}));
  compare_checked(halo_workload(32, 20));
  compare_checked(halo_workload(1000, 4));
  const Workload large = halo_workload(32, 1, 160);
  const double plain = mebibytes_of(large, false);
  report("halo exchange on 25,600 PEs", mebibytes_of(large, true) / plain, "times the memory", "at most 2");
}

}  // namespace tilevm::bench
