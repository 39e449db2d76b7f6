#pragma once

// Puts the debugger on a run. Before a launch the process forks, and the user travels through copies of it
// (runtime/inspect/debug/replay). Only then does the original make the launch, with the user's edits. So the
// host, and every file that it writes, sees each launch once.

#include <functional>
#include <memory>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/runtime/inspect/options.hpp"

namespace tilevm {

class DebugSession {
 public:
  // `print` gets what the guest prints. Throws Error if the options' script cannot be read.
  DebugSession(const InspectOptions& options, std::function<void(std::string_view)> print);
  ~DebugSession();

  // Call before each launch, which begins at cycle `start` of the run. `core_numbers` is as in LaunchContext.
  // It returns in each copy as well as in the original. If the result is not null, the launch must have that
  // observer alone, and one host thread. A launch that other tools follow cannot be edited.
  Observer* before_launch(Machine& machine, Cycle start, const std::vector<std::uint32_t>& core_numbers,
                          bool has_other_tools);
  // A copy returns from this only if it is to follow the next launch too.
  void after_launch(const LaunchResult& result);
  // Passes on what the guest prints, unless the user has seen it already.
  void print(std::string_view text);

  bool is_copy() const;
  // For a copy, which must never return to the host: its launch has thrown an exception, or the run is over.
  [[noreturn]] void refuse_launch(const std::string& message);
  [[noreturn]] void end_run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilevm
