#include "tilevm/runtime/plan/runner.hpp"

#include <algorithm>

#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/grid/grid_launch.hpp"
#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/plan/expectations.hpp"
#include "tilevm/runtime/plan/transfers.hpp"
#include "tilevm/runtime/plan/vertex_call.hpp"

namespace tilevm {
namespace {

constexpr std::int64_t most_rounds = 1'000'000;

// A formula's value as an argument or a register. A fraction is passed as a float's bits.
std::uint32_t word_of(const Formula& formula, Buffers& buffers) {
  const Number value = formula.evaluate(buffers);
  if (!value.is_real) return formula.evaluate_whole(buffers, INT32_MIN, UINT32_MAX);
  if (!fits({ElementType::Kind::floating, 4}, value))
    fail(formula.where(), "{} does not fit in an f32", value.real);
  return std::bit_cast<std::uint32_t>(static_cast<float>(value.real));
}

// `state` is the name for a vertex's state.
Launch prepare_launch(const LaunchSpec& spec, const std::string& state, Buffers& buffers,
                      RunOutcome& outcome) {
  for (const DataSpec& set : spec.sets) add_new_warnings(outcome.warnings, write_values(buffers, set));
  copy_between_cores(buffers, spec.copies);
  buffers.core = 0;
  buffers.index = 0;
  std::optional<VertexCall> vertex = spec.vertex;
  // A vertex that is given no state would read its fields from nowhere.
  if (!vertex && spec.arguments.empty() && spec.registers.empty() && !spec.workers && !buffers.grid())
    vertex = vertex_at(buffers.machine().program(0), spec.entry);
  Launch launch = vertex ? prepare_vertex(buffers, *vertex, state, buffers.round == 0) : Launch{spec.entry};
  for (const auto& [name, value] : spec.registers)
    launch.registers.push_back({name, word_of(value, buffers)});
  for (const Formula& argument : spec.arguments) launch.arguments.push_back(word_of(argument, buffers));
  if (spec.workers) {
    if (!traits_of(buffers.machine().chip()).host_starts_threads())
      fail(spec.workers->where(), "only an IPU has workers to start");
    if (buffers.grid()) fail(spec.workers->where(), "over a domain, a block's threads decide the workers");
    launch.workers = spec.workers->evaluate_whole(buffers, 0, UINT32_MAX);
  }
  return launch;
}

LaunchResult make_launch(const RunPlan& plan, const Launch& launch, Buffers& buffers, Monitor& monitor) {
  if (!buffers.grid()) return monitor.launch(buffers.machine(), launch);
  std::vector<SpreadArray> arrays;
  // A plan does not say which spread buffers are results, so each is scattered and then gathered in place.
  for (const BufferSpec& spec : plan.buffers)
    if (std::optional<Bytes>& array = buffers.named(spec.name, spec.where).spread)
      arrays.push_back({.symbol = spec.name, .where = spec.where, .input = *array, .output = *array});
  return launch_grid(buffers.machine(), monitor, launch, buffers.grid()->tiling, arrays);
}

void compare_results(std::span<const ExpectSpec> expectations, Buffers& buffers, RunOutcome& outcome) {
  for (const ExpectSpec& expectation : expectations) {
    std::optional<Diagnostic> verdict = check_values(buffers, expectation);
    if (!verdict)
      ++outcome.expectations_checked;
    else if (verdict->severity == Severity::error)
      outcome.wrong_results.push_back(std::move(*verdict));
    else
      add_new_warnings(outcome.warnings, {std::move(*verdict)});
  }
}

}  // namespace

BuildRequest build_request_of(const RunPlan& plan) {
  BuildRequest request = plan.build;
  for (std::string& name : plan.symbol_names()) request.kept_symbols.push_back(std::move(name));
  if (request.entry.empty() && !plan.launches.empty()) request.entry = plan.launches.front().entry;
  PlanConstants constants(plan);
  if (plan.cores) request.cores = plan.cores->evaluate_whole(constants, 1, UINT32_MAX);
  if (const std::optional<PlanGrid> grid = grid_of(plan)) request.threads = grid->tiling.threads_per_block();
  return request;
}

std::unique_ptr<Machine> load_image(std::shared_ptr<const Image> image, std::optional<std::uint32_t> cores) {
  std::unique_ptr<Machine> machine = make_machine(std::move(image), cores.value_or(1));
  if (cores && *cores != machine->core_count())
    throw Error(
        Diagnostic::error({}, "{} cores were asked for, and the layout has {}", *cores, machine->core_count())
            .help("a layout decides its own size, which it can take from `param cores`"));
  return machine;
}

std::unique_ptr<Machine> load_plan(const RunPlan& plan, const MachineRequest& changes,
                                   std::string& messages) {
  BuildRequest request = build_request_of(plan);
  request.machine = changes.for_compilers();
  Diagnostics warnings;
  std::shared_ptr<const Image> image = fit_to_machine(load_or_build(request, messages), changes, warnings);
  messages += render(warnings);
  const Chip& chip = *image->chip;
  if (!request.cores && !plan.domain.empty() && !traits_of(chip).has_layout())
    request.cores = std::min<std::uint64_t>(grid_of(plan)->grid.blocks(), chip.max_cores);
  std::unique_ptr<Machine> machine = load_image(std::move(image), request.cores);
  if (plan.domain.empty() && machine->locate(0, grid_symbol))
    throw Error(
        Diagnostic::error({request.sources.front()}, "this program runs over a grid, and has been given none")
            .help("state a 'domain' in its run.toml"));
  return machine;
}

RunOutcome run_plan(const RunPlan& plan, Buffers& buffers, Monitor& monitor) {
  RunOutcome outcome;
  for (const BufferSpec& buffer : plan.buffers)
    add_new_warnings(outcome.warnings, write_values(buffers, buffer));
  const LaunchSpec plain_launch;
  int launches = 0;
  for (const LaunchSpec& spec :
       plan.launches.empty() ? std::span(&plain_launch, 1) : std::span(plan.launches)) {
    const std::string state = fmt::format("vertex.{}", launches++);
    const std::int64_t rounds = spec.repeat ? spec.repeat->evaluate_whole(buffers, 0, most_rounds) : 1;
    for (std::int64_t round = 0; round < rounds; ++round) {
      buffers.round = round;
      LaunchResult result =
          make_launch(plan, prepare_launch(spec, state, buffers, outcome), buffers, monitor);
      outcome.warnings.insert(outcome.warnings.end(), result.warnings.begin(), result.warnings.end());
      outcome.fault = std::move(result.fault);
      if (outcome.fault) return outcome;
      compare_results(spec.expectations, buffers, outcome);
      if (!outcome.wrong_results.empty()) return outcome;
    }
  }
  compare_results(plan.expectations, buffers, outcome);
  return outcome;
}

}  // namespace tilevm
