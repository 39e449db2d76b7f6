#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tilevm {

// The numbers from `first` to `last`, both included.
struct NumberSpan {
  std::uint64_t first = 0;
  std::uint64_t last = UINT64_MAX;
};

// Which instructions a trace or a timeline shows. An empty list allows everything.
struct StepFilter {
  std::vector<NumberSpan> cores;
  std::vector<NumberSpan> threads;
  std::vector<NumberSpan> cycles;
  std::vector<std::string> functions;
};

// With `whole_run` the debugger can go back from one launch into another. The host's work between launches is
// then repeated, so that is only for a host that has no effects.
enum class Debugging : std::uint8_t { off, on_fault, each_launch, whole_run };

// Which tools follow a run, and the files that they write. An empty name asks for no file.
struct InspectOptions {
  std::string trace_file;
  // Also chosen by a name that ends in ".jsonl".
  bool trace_as_json = false;
  std::string timeline_file;
  StepFilter filter;
  std::string report_file;
  std::string profile_file;
  bool check = false;
  std::string suppressions_file;
  Debugging debugging = Debugging::off;
  // The debugger's commands; empty for standard input.
  std::string debug_script;
  // Where `tilevm dap` waits for the debugger, if it has started this process.
  std::string debug_socket;
};

}  // namespace tilevm
