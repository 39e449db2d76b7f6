#pragma once

// Carries out a RunPlan: builds its program, loads it and launches it.

#include "tilevm/runtime/plan/buffers.hpp"
#include "tilevm/runtime/session/monitor.hpp"

namespace tilevm {

struct RunOutcome {
  // The fault that ended the run, if one did.
  std::optional<Diagnostic> fault;
  Diagnostics wrong_results;
  Diagnostics warnings;
  std::size_t expectations_checked = 0;
};

// All that a plan asks of the build. Throws Error.
BuildRequest build_request_of(const RunPlan& plan);

// Throws Error if a wafer has another number of cores than the one given.
std::unique_ptr<Machine> load_image(std::shared_ptr<const Image> image, std::optional<std::uint32_t> cores);

// Builds a plan's program and loads it on as many cores as the plan asks for. Throws Error.
std::unique_ptr<Machine> load_plan(const RunPlan& plan, const MachineRequest& changes, std::string& messages);

// Writes the buffers, makes the launches and checks the results. Without launches, the program's own entry
// runs once. Throws Error.
RunOutcome run_plan(const RunPlan& plan, Buffers& buffers, Monitor& monitor);

}  // namespace tilevm
