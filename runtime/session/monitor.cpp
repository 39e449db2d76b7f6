#include "tilevm/runtime/session/monitor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "tilevm/emulator/spread.hpp"
#include "tilevm/runtime/inspect/energy.hpp"
#include "tilevm/runtime/inspect/progress.hpp"
#include "tilevm/runtime/inspect/statistics.hpp"
#include "tilevm/runtime/session/debug_session.hpp"
#include "tilevm/runtime/session/observers.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace {

// An exit handler that replaces the status with which the host program is exiting.
template <ExitStatus status>
void exit_with() {
  std::fflush(nullptr);
  std::_Exit(status);
}

// What --waits writes.
std::string describe_waits(const Machine& machine, const Diagnostic& fault) {
  std::string text = fault.message + "\n";
  for (std::uint32_t core = 0; core < machine.core_count(); ++core)
    text += machine.describe(core, "waits") + machine.describe(core, "locks");
  return text;
}

}  // namespace

Monitor::Monitor(RunOptions options) : options_(std::move(options)), process_(getpid()) {
  if (options_.debugging != Debugging::off && spread::is_active())
    throw Error(Diagnostic::error({}, "the debugger does not work under `tilevm mpi`")
                    .help("debug a smaller machine without it. Faults, --check and --profile do work"));
  refuse_clashing_outputs(options_.output_files());
  for (const RequestedFile& output : options_.output_files())
    for (const std::string& input : options_.machine.files())
      if (would_replace(output.path, input))
        fail({output.path}, "writing this output would destroy an input");
  record_.keeps_launches = options_.counts || !options_.statistics_file.empty();
  observers_ =
      std::make_unique<Observers>(options_, record_, [this](const Diagnostic& finding) { show(finding); });
  if (options_.debugging != Debugging::off)
    debugger_ = std::make_unique<DebugSession>(options_, [this](std::string_view text) { print(text); });
  else if (ProgressLine::is_wanted())
    progress_ = std::make_unique<ProgressLine>();
}

Monitor::~Monitor() = default;

void Monitor::show(const Diagnostic& finding) {
  if (progress_) progress_->erase();
  std::fputs(render(finding).c_str(), stderr);
  if (finding.severity == Severity::error) found_errors_.push_back(finding);
}

Diagnostics Monitor::take_found_errors() { return std::exchange(found_errors_, {}); }

void Monitor::attach(Observer& observer) { observers_->attach(observer); }
void Monitor::detach(Observer& observer) { observers_->detach(observer); }

LaunchResult Monitor::launch(Machine& machine, const Launch& launch) {
  const EngineOptions options = prepare(machine);
  LaunchResult result = run_prepared([&] { return machine.launch(launch, options); });
  conclude(machine, result);
  record(machine, launch.entry, result.statistics);
  return result;
}

EngineOptions Monitor::prepare(Machine& machine, std::uint64_t start) {
  Observer* debugger = debugger_
                           ? debugger_->before_launch(machine, start, observers_->context().core_numbers,
                                                      observers_->has_tools())
                           : nullptr;
  if (!is_debuggers_copy()) observers_->begin(machine, start);
  const bool limited = options_.max_cycles != UINT64_MAX;
  EngineOptions engine{
      .engine = options_.engine,
      .max_cycles = options_.max_cycles - (limited ? std::min(start, options_.max_cycles) : 0),
      .jobs = debugger != nullptr ? 1 : options_.jobs,
      .observer = debugger,
      .earlier_cycles = start};
  if (debugger == nullptr) {
    engine.observer = observers_->wants_steps() ? observers_.get() : nullptr;
    engine.profile = observers_->collector();
    engine.findings = observers_->findings();
    engine.counts =
        options_.counts || !options_.statistics_file.empty() || has_own_energy_costs(machine.chip());
  }
  engine.print = [this](std::string_view text) { debugger_ ? debugger_->print(text) : print(text); };
  if (progress_) {
    // Cores on a fabric advance together, so no one of them is being run.
    const std::uint32_t cores = traits_of(machine.chip()).has_fabric() ? 1 : machine.core_count();
    engine.progress = [this, cores, launch = record_.launch_count](std::uint32_t core, std::uint64_t cycle) {
      progress_->show(launch, core, cores, cycle);
    };
  }
  return engine;
}

void Monitor::print(std::string_view text) const {
  if (progress_) progress_->erase();
  if (options_.print)
    options_.print(text);
  else
    std::fwrite(text.data(), 1, text.size(), stdout);
}

bool Monitor::is_debuggers_copy() const { return debugger_ && debugger_->is_copy(); }

void Monitor::stop_if_debuggers_copy(const std::exception& error) const {
  if (is_debuggers_copy()) debugger_->refuse_launch(error.what());
}

void Monitor::select_cores(std::vector<std::uint32_t> numbers, std::uint32_t concurrent_cores) {
  observers_->context().core_numbers = std::move(numbers);
  observers_->context().concurrent_cores = concurrent_cores;
}

void Monitor::hold_next_output() { observers_->context().is_out_of_order = true; }

void Monitor::conclude(const Machine& machine, LaunchResult& result) {
  const PendingOutput output = conclude_later(machine, result);
  result.warnings.clear();
  output(result.warnings);
}

PendingOutput Monitor::conclude_later(const Machine& machine, const LaunchResult& result) {
  if (progress_) progress_->erase();
  record_.faulted |= result.fault.has_value();
  if (result.counts) (record_.counts ? *record_.counts : record_.counts.emplace()).add(*result.counts);
  std::vector<PendingOutput> outputs;
  if (!is_debuggers_copy()) outputs = observers_->end(result);
  if (debugger_) debugger_->after_launch(result);
  if (result.fault && !options_.waits_file.empty() && !is_forked_copy())
    outputs.emplace_back([this, waits = describe_waits(machine, *result.fault)](Diagnostics&) {
      write_file(options_.waits_file, bytes_of(waits));
    });
  return [this, given = result.warnings, outputs = std::move(outputs)](Diagnostics& warnings) {
    std::ranges::move(add_new_warnings(warnings_given_, given), std::back_inserter(warnings));
    for (const PendingOutput& output : outputs) output(warnings);
  };
}

void Monitor::record(const Machine& machine, LaunchRecord launch, std::uint64_t end) {
  record_.extend_to(end, machine.chip());
  for (const ThreadStatistics& each : launch.statistics.threads)
    record_.thread_names[each.thread] = machine.thread_name(each.thread);
  record_.add(std::move(launch), machine.chip());
}

bool Monitor::is_watching() const { return debugger_ || observers_->has_tools(); }

// Reports the names in --trace-function that no program has. They are known only at the end, since a host may
// load any program at any time.
Diagnostics Monitor::unknown_functions() {
  if (options_.filter.functions.empty()) return {};
  const std::set<std::string> known = observers_->context().programs.functions();
  Diagnostics errors;
  for (const std::string& name : options_.filter.functions)
    if (!known.empty() && !known.contains(name))
      errors.push_back(
          Diagnostic::error({}, "--trace-function: no program that ran has a function '{}'", name)
              .help("{}", suggest_spelling(name, std::vector(known.begin(), known.end()))));
  return errors;
}

bool Monitor::is_forked_copy() const { return getpid() != process_; }

RunEnd Monitor::finish() {
  if (is_debuggers_copy()) debugger_->end_run();
  if (std::exchange(has_finished_, true) || is_forked_copy()) return {};
  // The files would look complete, and cover only a part of the run.
  if (spread::is_cut_off()) return {.status = bad_input};
  if (const std::string& path = options_.statistics_file; !path.empty())
    write_file(path, bytes_of(has_ending(path, ".csv") ? statistics_csv(record_) : statistics_json(record_)));
  observers_->finish();

  RunEnd end{.option_errors = unknown_functions()};
  if (!end.option_errors.empty()) end.status = bad_input;
  if (check::FindingLog* log = observers_->findings()) {
    end.findings = log->last_findings();
    if (log->found_errors()) end.status = guest_fault;
  }
  return end;
}

void Monitor::finish_for_host() {
  if (!has_finished_ && !is_forked_copy() && !is_debuggers_copy())
    std::fputs(note_of_changes(record_).c_str(), stderr);
  const RunEnd end = finish();
  std::fputs((render(end.findings) + render(end.option_errors)).c_str(), stderr);
  if (end.status == guest_fault) std::atexit(exit_with<guest_fault>);
  if (end.status == bad_input) std::atexit(exit_with<bad_input>);
}

}  // namespace tilevm
