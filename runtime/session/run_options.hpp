#pragma once

// The options of a run. One parser reads them from the command line, from TILEVM_OPTIONS and from the
// library's callers.

#include <string>
#include <vector>

#include "tilevm/emulator/launch.hpp"
#include "tilevm/runtime/inspect/options.hpp"
#include "tilevm/runtime/machine/request.hpp"

namespace CLI {
class App;
}

namespace tilevm {

// `tilevm dap` sets this variable of the environment to InspectOptions::debug_socket.
inline constexpr const char* debug_socket_variable = "TILEVM_DAP_SOCKET";

// A file that the user has asked for, and the option that did so.
struct RequestedFile {
  std::string option;
  std::string path;
};

// The options that `tilevm run` and a user's own host program have in common.
struct RunOptions : InspectOptions {
  Engine engine = Engine::fast;
  // For all launches together.
  std::uint64_t max_cycles = UINT64_MAX;
  // Host threads; 0 for one per processor.
  unsigned jobs = 0;
  MachineRequest machine;
  std::string statistics_file;
  // Whether to count what --stats does, even without its file.
  bool counts = false;
  std::string waits_file;
  // Whether the host's own timers see the modelled time of launches and transfers.
  bool device_clock = false;
  // Receives what the guest prints, in place of standard output.
  std::function<void(std::string_view)> print;

  std::vector<RequestedFile> output_files() const;
};

// Throws Error if writing one of the outputs would replace another, or a file to which the process's own
// standard streams are redirected.
void refuse_clashing_outputs(const std::vector<RequestedFile>& outputs);

void add_machine_option(CLI::App& command, MachineRequest& machine);
void add_run_options(CLI::App& command, RunOptions& options);

// From TILEVM_OPTIONS. Throws Error.
RunOptions run_options_from_environment();
MachineRequest machine_in_environment();

// TILEVM_OPTIONS, then a program's own changes to the machine, and then the arguments. Throws Error.
RunOptions parse_run_options(const std::vector<std::string>& arguments, const MachineRequest& changes = {});

}  // namespace tilevm
