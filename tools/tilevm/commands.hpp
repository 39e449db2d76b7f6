#pragma once

// The subcommands of `tilevm`. Each returns the exit status or throws Error.

#include <string>
#include <vector>

#include "tilevm/runtime/session/compile.hpp"
#include "tilevm/runtime/session/exit_status.hpp"
#include "tilevm/runtime/session/run_options.hpp"

namespace tilevm::command {

struct BuildArguments {
  std::vector<std::string> inputs;
  std::string target;
  std::string chip;
  std::string entry;
  std::string optimisation;
  std::string sdk;
  std::string cores;
  std::string threads;
  std::vector<std::string> definitions;
  std::vector<std::string> include_folders;
  MachineRequest machine;
};

struct RunArguments {
  BuildArguments build;
  RunOptions options;
  std::string workers;
  std::vector<std::string> sets;
  std::vector<std::string> dumps;
};

struct AsmArguments {
  BuildArguments build;
  std::string output;
  bool object = false;
  bool assembly = false;
};

// The target, chip, cores, threads, workers, definitions, sets and machines are lists and ranges here.
struct SweepArguments {
  BuildArguments build;
  std::string workers;
  std::vector<std::string> sets;
  std::vector<std::string> machines;
  // Passed on to each point's run.
  std::vector<std::string> run_options;
  // The user's own command, which is swept in place of a kernel.
  std::vector<std::string> command;
  std::string format = "table";
  std::string output;
  std::string report;
  unsigned jobs = 0;
  unsigned timeout_seconds = 0;
};

ExitStatus run(const RunArguments& arguments);
ExitStatus serve_editor();
ExitStatus sweep(const SweepArguments& arguments);
ExitStatus assemble(const AsmArguments& arguments);
ExitStatus list_image(const BuildArguments& arguments);
ExitStatus list_instructions(const std::string& target);
ExitStatus list_kernels();
// Lists the chips or, given one or any changes, describes that machine.
ExitStatus list_chips(const std::string& chip, const MachineRequest& machine);

}  // namespace tilevm::command
