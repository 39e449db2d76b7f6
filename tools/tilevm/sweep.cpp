// `tilevm sweep`. Each point is a process of its own, so nothing that one does can end the sweep, and a
// kernel and a user's command report in the same way: through --stats in TILEVM_OPTIONS.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>

#include "tilevm/emulator/parallel.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/platform/process.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"
#include "tilevm/support/text.hpp"
#include "tilevm/tools/tilevm/outputs.hpp"
#include "tilevm/tools/tilevm/plan.hpp"
#include "tilevm/tools/tilevm/sweep_page.hpp"
#include "tilevm/tools/tilevm/sweep_rows.hpp"

namespace tilevm::command {
namespace {

// What coreutils' `timeout` exits with.
constexpr int timed_out = 124;

// A traceback ends in its exception: the first line that is not indented. Its text may begin on the next.
std::string python_exception_in(const std::string& output) {
  const std::size_t traceback = output.rfind("Traceback (most recent call last):");
  if (traceback == std::string::npos) return {};
  std::string exception;
  for (const std::string& line : split(output.substr(traceback), "\r\n")) {
    if (line.empty() || line.starts_with("Traceback ") || (exception.empty() && line.starts_with(' ')))
      continue;
    if (!exception.empty()) return exception + line;
    if (!line.ends_with(": ")) return line;
    exception = line;
  }
  return exception;
}

// The first error, or else a Python exception, or else the last line printed.
std::string error_message_of(const ProcessResult& result) {
  std::string last = fmt::format("exit status {}", result.status);
  for (std::string line : split(result.out + '\n' + result.err, "\r\n")) {
    constexpr std::string_view label = "error: ";
    if (const std::size_t at = line.find(label); at != std::string::npos) return line.erase(at, label.size());
    if (!line.empty()) last = line;
  }
  const std::string exception = python_exception_in(result.err);
  return exception.empty() ? last : exception;
}

// The Row::status of a point that did not succeed. Only `tilevm run` has exit statuses that say why.
std::string status_of(int exit_status, const SweepArguments& arguments) {
  if (arguments.timeout_seconds != 0 && exit_status == timed_out) return "timeout";
  if (!arguments.command.empty() || exit_status > guest_fault) return "failed";
  if (exit_status == wrong_result) return "wrong";
  return exit_status == bad_input ? "error" : "fault";
}

std::string options_for(const SweepArguments& arguments, const std::vector<std::string>& machine,
                        const std::string& statistics_file) {
  const char* inherited = std::getenv("TILEVM_OPTIONS");
  std::string options = inherited == nullptr ? "" : inherited;
  for (const std::string& option : arguments.run_options) options += ' ' + option;
  // A kernel's `tilevm run` gets these on its command line.
  if (!arguments.command.empty())
    for (const std::string& argument : machine) options += fmt::format(" --machine \"{}\"", argument);
  return fmt::format("TILEVM_OPTIONS={} --stats \"{}\"", options, statistics_file);
}

Row run_point(const SweepArguments& arguments, const std::vector<Dimension>& dimensions, const Point& point) {
  const TemporaryFolder folder;
  const std::string statistics_file = folder / ".statistics.json";
  std::vector<std::string> command{"env",
                                   options_for(arguments, machine_at(dimensions, point), statistics_file)};
  const std::vector<std::string> words = command_for(arguments, dimensions, point, folder.path());
  if (arguments.timeout_seconds != 0) {
    command.insert(command.end(), {"timeout", "--kill-after=5", std::to_string(arguments.timeout_seconds)});
  } else if (words.front().find('=') != std::string::npos) {
    // `env` would take this name for a setting. `nice` only becomes the command, so signals still reach it.
    command.insert(command.end(), {"nice", "-n0"});
  }
  command.insert(command.end(), words.begin(), words.end());

  const ProcessResult result = run_process(command);
  Row row{point, result.status == 0 ? "ok" : status_of(result.status, arguments)};
  if (row.status == "failed" && records_fault(statistics_file)) row.status = "fault";
  if (row.status == "timeout")
    row.message = fmt::format("still running after {} s", arguments.timeout_seconds);
  else if (result.status != 0)
    row.message = error_message_of(result);
  else if (access(statistics_file.c_str(), R_OK) != 0)
    row = {point, "failed", "the command ran nothing on tilevm, so there are no cycles to rank"};
  else
    row.measured = read_measurement(statistics_file);
  return row;
}

// Whether a key exists is known only once a point has chosen its chip.
void check_machines(const SweepArguments& arguments, const std::vector<Dimension>& dimensions) {
  for (const Dimension& dimension : dimensions) {
    if (!dimension.changes_machine()) continue;
    for (const std::string& value : dimension.values) {
      const std::string argument = machine_at({dimension}, {value}).front();
      if (!arguments.command.empty() && argument.find_first_of("\"\\") != std::string::npos)
        fail({"--machine"}, "TILEVM_OPTIONS cannot carry the quote or backslash in '{}'", argument);
      MachineRequest request;
      request.add(argument);
      for (const std::string& output : {arguments.output, arguments.report})
        refuse_to_replace(request.files(), output);
    }
  }
}

void check_outputs(const SweepArguments& arguments, const RunPlan& plan) {
  check_output(arguments.output, plan);
  check_output(arguments.report, plan);
  if (!arguments.report.empty())
    refuse_clashing_outputs({{"-o", arguments.output}, {"--report", arguments.report}});
}

// What would fail at every point is the sweep's own error.
void check_request(const SweepArguments& arguments, const std::vector<Dimension>& dimensions) {
  const BuildArguments& build = arguments.build;
  if (build.inputs.empty() == arguments.command.empty())
    fail({}, "a sweep takes either a kernel or, after --, a command");
  for (const RequestedFile& file : parse_run_options(arguments.run_options).output_files())
    if (file.option != "--stats" && names_regular_file(file.path))
      fail({"TILEVM_OPTIONS"}, "with {}, each point of the sweep would overwrite '{}'", file.option,
           file.path);
  check_machines(arguments, dimensions);
  if (!arguments.command.empty()) {
    if (!build.entry.empty() || !build.optimisation.empty() || !build.include_folders.empty() ||
        !build.sdk.empty())
      fail({}, "--entry, --sdk, -O and -I are for a kernel: a command does its own building");
    check_outputs(arguments, {});
    return;
  }
  for (const Dimension& dimension : dimensions) {
    for (const std::string& value : dimension.values) {
      if (dimension.prefix == "--target=") target_named(value);
      if (dimension.prefix == "--chip=") chip_named(value);
      if (dimension.prefix.starts_with("--set="))
        for (const std::string& output : {arguments.output, arguments.report})
          refuse_to_replace({value}, output);
    }
  }
  // A plan with the swept names but not their values is enough to check the inputs.
  BuildArguments sample{.inputs = build.inputs, .threads = build.threads.empty() ? "" : "1"};
  for (const std::string& definition : build.definitions)
    sample.definitions.push_back(split_definition(definition).first);
  const RunPlan plan = plan_of(sample);
  for (const std::string& source : plan.build.sources) read_file(source);
  check_outputs(arguments, plan);
  const auto expects_nothing = [](const auto& part) { return part.expectations.empty(); };
  if (expects_nothing(plan) && std::ranges::all_of(plan.launches, expects_nothing))
    fmt::print(stderr, "{}",
               render(Diagnostic::warning({}, "the kernel expects no results, so none are checked")));
}

// A point that cannot be built or run may just be outside what the kernel allows, but a wrong result is a
// bug.
ExitStatus exit_status_of_sweep(const std::vector<Row>& rows) {
  if (std::ranges::count(rows, "wrong", &Row::status) != 0) return wrong_result;
  if (rows.front().measured) return success;
  return rows.front().status == "fault" || rows.front().status == "timeout" ? guest_fault : bad_input;
}

}  // namespace

ExitStatus sweep(const SweepArguments& arguments) {
  const std::vector<Dimension> dimensions = dimensions_of(arguments);
  const std::vector<Point> points = points_of(dimensions);
  check_request(arguments, dimensions);

  // Commands usually build in one folder, where they would overwrite one another's files.
  const EngineOptions pool{.jobs = arguments.jobs == 0 && !arguments.command.empty() ? 1 : arguments.jobs};
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  std::vector<Row> rows(points.size());
  std::atomic<std::size_t> done = 0;
  // The emulator's pool of host threads runs the points as if each were a core.
  for_each_core(points.size(), pool, [&](std::uint32_t index) {
    try {
      rows[index] = run_point(arguments, dimensions, points[index]);
    } catch (const Error& error) {
      rows[index] = {points[index], "failed", error.reason()};
    }
    if (shows_progress) fmt::print(stderr, "{} of {} points\r", ++done, points.size());
  });
  constexpr const char* erase_line = "\x1b[K";
  if (shows_progress) std::fputs(erase_line, stderr);

  std::ranges::stable_sort(
      rows, {}, [&](const Row& row) { return row.measured ? cost_of(*row.measured, dimensions) : INFINITY; });
  const std::string text = format_rows(dimensions, rows, arguments.format);
  if (arguments.output.empty() || arguments.output == "-")
    fmt::print("{}", text);
  else
    write_file(arguments.output, bytes_of(text));
  if (!arguments.report.empty())
    write_file(arguments.report == "-" ? "/dev/stdout" : arguments.report,
               bytes_of(sweep_page(dimensions, rows)));
  return exit_status_of_sweep(rows);
}

}  // namespace tilevm::command
