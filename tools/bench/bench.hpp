#pragma once

// tilevm-bench measures speed and memory, as ratios within one run wherever there is something to compare
// with.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tilevm/assembler/options.hpp"
#include "tilevm/emulator/machine.hpp"

namespace tilevm::bench {

// Prints one line of the table. `goal` is what the project holds itself to, if anything.
void report(const std::string& what, double value, const std::string& unit, const std::string& goal = "");

// The least of a few timings: CPU time of this process and its children, or time on the wall.
double cpu_seconds(const std::function<void()>& work, int repeats = 3);
double wall_seconds(const std::function<void()>& work, int repeats = 3);

// How many times longer the first takes than the second, each by the least of its timings. They take turns,
// so that a change in the host's speed affects both.
double ratio_of(const std::function<double()>& first, const std::function<double()>& second, int turns = 7);

// This process's resident memory.
double resident_mebibytes();

// A file of tools/bench.
std::string bench_path(const std::string& relative);

std::shared_ptr<const Image> build(const std::vector<std::string>& paths, const BuildOptions& options);

// Throws Error if the launch faults.
Statistics launch(Machine& machine, const EngineOptions& options = {}, const Launch& launch = {});

// The groups of figures, which main.cpp lists.
void ipu_against_native();
void ipu_workers();
void ipu_sharing();
void ipu_scaling();
void poplar_small_host();
void poplar_scaling();
void poplar_whole_ipu();
void dpu_against_qemu();
void dpu_sharing();
void dpu_arithmetic();
void dpu_scaling();
void dpu_host_calls();
void wse_against_native();
void wse_scalar_code();
void wse_fabric();
void wse_scaling();
void wse_whole_wafer();
void profiling_ipu();
void profiling_dpu();
void profiling_wse();
void filtering();
void checking_ipu();
void checking_dpu();
void checking_wse();
void statistics();
void changed_machines();
void debugging();
void two_processes();
void build_scaling();

}  // namespace tilevm::bench
