#pragma once

// The one path by which the commands, the library and the SDKs launch a machine, so that every kind of run
// takes the same options and ends in the same way.

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/runtime/inspect/pending_output.hpp"
#include "tilevm/runtime/inspect/report.hpp"
#include "tilevm/runtime/session/exit_status.hpp"
#include "tilevm/runtime/session/run_options.hpp"

namespace tilevm {

class DebugSession;
class Observers;
class ProgressLine;

// What is known only when a run is over.
struct RunEnd {
  // The checkers' last findings.
  Diagnostics findings;
  // Options that have proved wrong, such as a filter that names no function of any program that ran.
  Diagnostics option_errors;
  // guest_fault if a checker has found an error at any time, or else bad_input for an error in the options.
  ExitStatus status = success;
};

// Applies RunOptions to the launches of one run, on any number of machines: attaches the observers, spends
// the cycle budget and keeps the statistics. `tilevm run` and the SDKs' libraries each own one.
class Monitor {
 public:
  // Throws Error if the options clash.
  explicit Monitor(RunOptions options);
  ~Monitor();

  // Adds an observer, which must outlive the launches.
  void attach(Observer& observer);
  void detach(Observer& observer);

  LaunchResult launch(Machine& machine, const Launch& launch);

  // For a caller that drives a machine through its own interface: `prepare` before each
  // launch, then `conclude` and `record`.
  EngineOptions prepare(Machine& machine) { return prepare(machine, record_.cycles); }
  // For launches that overlap: this one begins at cycle `start` of the run.
  EngineOptions prepare(Machine& machine, std::uint64_t start);
  // Makes the launch that has been prepared, by calling `run`. With a debugger, that may happen in a copy of
  // the process, from which no exception may reach the host.
  auto run_prepared(auto run) {
    try {
      return run();
    } catch (const std::exception& error) {
      stop_if_debuggers_copy(error);
      throw;
    }
  }
  // Such a copy must leave the host's files alone.
  bool is_debuggers_copy() const;
  // Call this before `prepare` if the machine is made of only some of a host's cores. It gives their numbers,
  // and how many cores may be running meanwhile, these included.
  void select_cores(std::vector<std::uint32_t> numbers, std::uint32_t concurrent_cores);
  // Drops the warnings that the run has given before, and after a fault writes the file of --waits.
  void conclude(const Machine& machine, LaunchResult& result);
  // For launches that run in another order than the host asked for: returns what `conclude` would do at once.
  // Call the results in the host's order, between launches and before `finish`.
  PendingOutput conclude_later(const Machine& machine, const LaunchResult& result);
  // Keeps the next launch from writing to any file. Call this before `prepare` if the PendingOutput of an
  // earlier launch is still to be called.
  void hold_next_output();
  void record(const Machine& machine, const std::string& entry, const Statistics& statistics) {
    record(machine, {entry, machine.core_count(), statistics, {record_.launch_count}},
           record_.cycles + statistics.cycles);
  }
  // The launch ends at cycle `end` of the run.
  void record(const Machine& machine, LaunchRecord launch, std::uint64_t end);
  // Whether an observer, the profiler, the checker or the debugger follows the launches, which must then run
  // one at a time.
  bool is_watching() const;

  // The findings of --check are printed as they are made. This gives the errors among them since its last
  // call.
  Diagnostics take_found_errors();

  // Adds the estimated time of a copy between host and device.
  void record_transfer(double seconds) { record_.transfer_seconds += seconds; }

  // For a graph, whose host goes on counting in `graph`, and tells how long each step between launches takes.
  void record_graph(const Chip& chip, std::shared_ptr<const GraphRecord> graph) {
    record_.chip = &chip;
    record_.graphs.push_back(std::move(graph));
  }
  void record_cycles(const Chip& chip, std::uint64_t cycles) {
    record_.extend_to(record_.cycles + cycles, chip);
  }

  const RunOptions& options() const { return options_; }
  const RunRecord& run_record() const { return record_; }

  // Ends the run, and completes the files that the options ask for. Does nothing the second time, or in a
  // process that the host has forked. Throws Error if a file cannot be written.
  RunEnd finish();
  // The same for a user's own host program. Prints the last findings, and replaces the status with which
  // the process will exit unless the run's is success.
  void finish_for_host();
  bool has_finished() const { return has_finished_; }
  // Whether this is a copy, in a process that the host has forked since the run began.
  bool is_forked_copy() const;

 private:
  void print(std::string_view text) const;
  void stop_if_debuggers_copy(const std::exception& error) const;
  void show(const Diagnostic& finding);
  Diagnostics unknown_functions();

  RunOptions options_;
  pid_t process_;
  bool has_finished_ = false;
  RunRecord record_;
  Diagnostics warnings_given_;
  Diagnostics found_errors_;
  std::unique_ptr<Observers> observers_;
  std::unique_ptr<ProgressLine> progress_;
  std::unique_ptr<DebugSession> debugger_;
};

}  // namespace tilevm
