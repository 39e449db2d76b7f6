#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tilevm/support/platform/cleanup_on_signal.hpp"

namespace tilevm::command {

// The program that `tilevm dap` starts. It has no input, its output comes through pipes, and it ends with
// this object, as does whatever it has started.
class DebuggedProcess {
 public:
  struct Command {
    // The first is looked for in PATH.
    std::vector<std::string> words;
    // Empty for this process's own.
    std::string folder;
    // Changes to the environment. Nothing removes a variable.
    std::map<std::string, std::optional<std::string>> environment;
  };

  // What the process writes to one of its standard streams.
  class Output {
   public:
    // Throws Error.
    Output();
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    // For `poll`. It is negative once the stream has ended.
    int descriptor() const { return ends_[0]; }
    // What has arrived, without waiting. The start of a UTF-8 character stays until the rest comes.
    std::string take();

   private:
    friend class DebuggedProcess;

    int ends_[2] = {-1, -1};
    std::string unfinished_;
  };

  // A command that cannot be run writes an error, and ends with status 127.
  explicit DebuggedProcess(const Command& command);
  DebuggedProcess(const DebuggedProcess&) = delete;
  DebuggedProcess& operator=(const DebuggedProcess&) = delete;
  ~DebuggedProcess();

  // Nothing while it runs.
  std::optional<int> exit_status() const;
  void kill() const;

  Output out;
  Output err;

 private:
  pid_t start(const Command& command);

  CleanupOnSignal process_;
};

}  // namespace tilevm::command
