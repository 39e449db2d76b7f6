#include "tilevm/runtime/session/run_options.hpp"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <filesystem>

#include "tilevm/support/arguments.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

constexpr std::pair<const char*, std::string RunOptions::*> file_options[] = {
    {"--stats", &RunOptions::statistics_file},  {"--trace", &RunOptions::trace_file},
    {"--timeline", &RunOptions::timeline_file}, {"--report", &RunOptions::report_file},
    {"--profile", &RunOptions::profile_file},   {"--waits", &RunOptions::waits_file}};

// Forked processes inherit TILEVM_OPTIONS, and would overwrite one another's files. "s.json" becomes
// "s.1234.json".
void add_process_number_to_files(RunOptions& options) {
  for (const auto& [option, member] : file_options) {
    std::filesystem::path path = options.*member;
    if (names_regular_file(path))
      options.*member = path.replace_extension(std::to_string(getpid()) + path.extension().string());
  }
}

// Adds an option that takes a positive number. CLI11's own parser would wrap a negative number round, and
// read a leading zero as octal.
template <class Count>
void add_count(CLI::App& command, const std::string& name, Count& count, const std::string& help) {
  const auto read = [&count, name](const std::string& text) {
    count = parse_number<Count>(text).value_or(0);
    if (count == 0) throw CLI::ValidationError(name, "expected a whole number above 0, not '" + text + "'");
  };
  command.add_option_function<std::string>(name, read, help)->type_name("N");
}

Engine engine_named(const std::string& name) {
  if (name == "fast") return Engine::fast;
  if (name == "interpreter") return Engine::interpreter;
  if (name == "step") return Engine::step;
  throw CLI::ValidationError("--engine", "expected fast, interpreter or step, not '" + name + "'");
}

// Parses a list such as "0-3,7" or "100-".
std::vector<NumberSpan> spans_in(const std::string& text, const std::string& name) {
  std::vector<NumberSpan> spans;
  for (const std::string& part : CLI::detail::split(text, ',')) {
    const char* end = part.data() + part.size();
    NumberSpan& span = spans.emplace_back();
    std::from_chars_result read = std::from_chars(part.data(), end, span.first);
    if (read.ec != std::errc() || *read.ptr != '-')
      span.last = span.first;
    else if (++read.ptr != end)
      read = std::from_chars(read.ptr, end, span.last);
    if (read.ec != std::errc() || read.ptr != end || span.last < span.first)
      throw CLI::ValidationError(name,
                                 "expected numbers and ranges such as 0-3,7 or 100-, not '" + text + "'");
  }
  return spans;
}

void add_spans(CLI::App& command, const std::string& name, std::vector<NumberSpan>& spans,
               const std::string& help) {
  const auto read = [&spans, name](const std::string& text) { spans = spans_in(text, name); };
  command.add_option_function<std::string>(name, read, help)->type_name("A-B,C");
}

void add_observing_options(CLI::App& command, RunOptions& options) {
  const auto add_file = [&](const std::string& name, std::string& path, const std::string& help) {
    const auto choose = [&path, name](const std::string& given) {
      if (given.empty()) throw CLI::ValidationError(name, "expected the name of a file");
      path = given == "-" ? "/dev/stdout" : given;
    };
    command.add_option_function<std::string>(name, choose, help)->type_name("FILE");
  };
  add_file("--stats", options.statistics_file, "Write all statistics as JSON or, to a .csv file, as CSV");
  command.add_flag("--count", options.counts, "Count the instruction mix, accesses, stalls and energy");
  add_file("--trace", options.trace_file, "Write every instruction, a line each");
  command.add_flag("--trace-json", options.trace_as_json,
                   "Trace as JSON Lines, as a name ending in .jsonl does");
  add_spans(command, "--trace-cores", options.filter.cores,
            "Keep only these cores in the trace and the timeline");
  add_spans(command, "--trace-threads", options.filter.threads, "Keep only these threads");
  add_spans(command, "--trace-cycles", options.filter.cycles, "Keep only these cycles");
  const auto choose_functions = [&options](const std::string& names) {
    options.filter.functions = CLI::detail::split(names, ',');
  };
  command.add_option_function<std::string>("--trace-function", choose_functions, "Keep only these functions")
      ->type_name("NAME,...");
  add_file("--timeline", options.timeline_file, "Write trace events for Perfetto");
  add_file("--report", options.report_file, "Write the profile as one HTML page");
  add_file("--profile", options.profile_file, "Write the profile by function and line as text");
  add_file("--waits", options.waits_file, "After a deadlock, write every wait of a wafer, or a DPU's locks");
  command.add_flag("--check", options.check, "Look for races, stray accesses and misused synchronisation");
  command
      .add_option("--suppress", options.suppressions_file, "Drop the findings of --check that a file lists")
      ->type_name("FILE");
  command.add_flag_callback(
      "--debug", [&options] { options.debugging = Debugging::each_launch; },
      "Stop in the debugger at each launch");
  command.add_flag_callback(
      "--debug-on-fault", [&options] { options.debugging = Debugging::on_fault; },
      "Enter the debugger at a fault");
  command.add_option("--script", options.debug_script, "Read the debugger's commands from a file")
      ->type_name("FILE");
}

// Reads options from outside the command line, which `origin` names in errors. `parse` hands CLI11 the words.
void read_options(RunOptions& options, std::string_view origin, auto parse) {
  CLI::App command;
  command.allow_extras()->set_help_flag();
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_run_options(command, options);
  command.add_flag("--device-clock", options.device_clock);
  try {
    parse(command);
  } catch (const CLI::Error& error) {
    fail({}, "in {}: {}", origin, error.what());
  }
  refuse_misread_arguments(command, {std::string(origin)});
}

RunOptions read_environment() {
  RunOptions options;
  if (const char* text = std::getenv("TILEVM_OPTIONS"))
    read_options(options, "TILEVM_OPTIONS", [&](CLI::App& command) {
      // The CSL compiler reads this one.
      command.add_option("--sdk");
      command.parse(text, false);
    });
  return options;
}

}  // namespace

std::vector<RequestedFile> RunOptions::output_files() const {
  std::vector<RequestedFile> files;
  for (const auto& [option, path] : file_options)
    if (!(this->*path).empty()) files.push_back({option, this->*path});
  return files;
}

void refuse_clashing_outputs(const std::vector<RequestedFile>& outputs) {
  std::vector<RequestedFile> earlier{{"standard output", "/dev/stdout"}, {"standard error", "/dev/stderr"}};
  for (const RequestedFile& output : outputs) {
    for (const RequestedFile& other : earlier)
      if (would_replace(output.path, other.path))
        throw Error(Diagnostic::error({output.path}, "{} and {} would both write this file", other.option,
                                      output.option)
                        .help("give each output a name of its own"));
    earlier.push_back(output);
  }
}

void add_machine_option(CLI::App& command, MachineRequest& machine) {
  const auto read = [&machine](const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) machine.add(argument);
  };
  command
      .add_option_function<std::vector<std::string>>("--machine", read,
                                                     "Change the machine: a key, a description or a plug-in")
      ->allow_extra_args(false)
      ->take_all()
      ->type_name("KEY=VALUE|FILE");
}

void add_run_options(CLI::App& command, RunOptions& options) {
  add_machine_option(command, options.machine);
  const auto choose_engine = [&options](const std::string& name) { options.engine = engine_named(name); };
  command
      .add_option_function<std::string>("--engine", choose_engine,
                                        "fast (the default), the same without native code, or cycle by cycle")
      ->type_name("fast|interpreter|step");
  add_count(command, "--max-cycles", options.max_cycles, "Stop with an error after this many cycles");
  add_count(command, "--jobs", options.jobs, "Host threads; one per processor by default");
  add_observing_options(command, options);
}

MachineRequest machine_in_environment() { return read_environment().machine; }

RunOptions run_options_from_environment() {
  RunOptions options = read_environment();
  if (const char* socket = std::getenv(debug_socket_variable)) {
    options.debug_socket = socket;
    options.debugging = Debugging::each_launch;
  }
  if (!is_first_of_forks_to_ask()) add_process_number_to_files(options);
  return options;
}

RunOptions parse_run_options(const std::vector<std::string>& arguments, const MachineRequest& changes) {
  RunOptions options = run_options_from_environment();
  options.machine.add(changes);
  // CLI11 takes a vector of words in reverse order.
  read_options(options, "the run's options",
               [&](CLI::App& command) { command.parse(std::vector(arguments.rbegin(), arguments.rend())); });
  return options;
}

}  // namespace tilevm
