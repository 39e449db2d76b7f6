// `tilevm run` and `tilevm debug`.

#include "tilevm/runtime/data/array_file.hpp"
#include "tilevm/runtime/plan/runner.hpp"
#include "tilevm/runtime/plan/transfers.hpp"
#include "tilevm/tools/tilevm/commands.hpp"
#include "tilevm/tools/tilevm/outputs.hpp"
#include "tilevm/tools/tilevm/plan.hpp"
#include "tilevm/tools/tilevm/printing.hpp"
#include "tilevm/tools/tilevm/symbol_argument.hpp"

namespace tilevm::command {
namespace {

void dump(Buffers& buffers, const SymbolArgument& request) {
  const ShapedArray dumped = dump_values(buffers, request.name, request.type);
  if (!request.text.empty() && request.text != "-") return write_array(request.text, dumped);
  const Array& values = dumped.values;
  for (std::size_t index = 0; index < values.size(); ++index)
    print(format_element(values.type, values[index]) + '\n');
}

// The outputs are checked before any work is done, so that a bad one does not waste the run.
void check_run_outputs(const RunOptions& options, const std::vector<SymbolArgument>& dumps,
                       const RunPlan& plan) {
  std::vector<RequestedFile> outputs = options.output_files();
  const std::size_t reports = outputs.size();
  for (const SymbolArgument& request : dumps)
    if (!request.text.empty() && request.text != "-")
      outputs.push_back({"--dump " + request.name, request.text});
  refuse_clashing_outputs(outputs);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    refuse_to_replace({options.debug_script}, outputs[index].path);
    check_output(outputs[index].path, plan, index < reports ? OutputKind::other : OutputKind::dump);
  }
}

}  // namespace

ExitStatus run(const RunArguments& arguments) {
  RunPlan plan = plan_of(arguments.build);
  if (!arguments.workers.empty()) {
    if (plan.launches.empty()) plan.launches.emplace_back();
    for (LaunchSpec& launch : plan.launches)
      launch.workers.emplace(arguments.workers, SourceLocation{"--workers"});
  }
  for (const std::string& set : arguments.sets) apply_set(set, plan);
  const std::vector<SymbolArgument> dumps(arguments.dumps.begin(), arguments.dumps.end());
  for (const SymbolArgument& request : dumps) plan.build.kept_symbols.push_back(request.name);
  check_run_outputs(arguments.options, dumps, plan);

  std::string messages;
  const std::unique_ptr<Machine> machine = load_plan(plan, arguments.options.machine, messages);
  print_message(messages);
  Buffers buffers(*machine, plan);
  // A misspelt name should not cost a whole run.
  for (const SymbolArgument& request : dumps) buffers.named(request.name, {});
  Monitor monitor(arguments.options);
  const RunOutcome outcome = run_plan(plan, buffers, monitor);

  const RunEnd end = monitor.finish();
  if (!outcome.fault)
    for (const SymbolArgument& request : dumps) dump(buffers, request);
  // In the order of events, since an earlier finding is often a fault's cause.
  print_message(render(outcome.warnings) +
                (outcome.fault ? render(*outcome.fault) : render(outcome.wrong_results)) +
                render(end.findings) + render(end.option_errors));
  if (buffers.grid()) print_message(describe(buffers.grid()->grid) + '\n');
  print_message(cycle_report(monitor.run_record()));
  if (outcome.fault) return guest_fault;
  if (end.status != success) return end.status;
  if (!outcome.wrong_results.empty()) return wrong_result;
  if (outcome.expectations_checked != 0) print_message("results are as expected\n");
  return success;
}

}  // namespace tilevm::command
