#include "tilevm/runtime/inspect/profile/profiler.hpp"

#include <algorithm>
#include <unordered_set>

#include "tilevm/runtime/inspect/profile/summary.hpp"
#include "tilevm/support/platform/output_file.hpp"

namespace tilevm::profile {
namespace {

// Stands for all the paths to a function, and is no real one, since a thread does not begin with a jump.
std::vector<Call> unknown_callers_of(std::uint32_t first_site) { return {{no_site, first_site, true}}; }

}  // namespace

void Profiler::begin() {
  collector_.begin(context_.machine->core_count(), context_.first_cycle, context_.earlier_cycles);
}

PendingOutput Profiler::end(const Statistics& statistics) {
  const std::uint32_t cores = context_.machine->core_count();
  // A profile gives means over the cores that may be running.
  const std::uint32_t sharing_cores = std::max(context_.concurrent_cores, cores);
  add_cores();
  for (const CodeCounts& code : collector_.counts.codes) add_code(code, sharing_cores);

  // The counts above are whole numbers. These are fractions, whose sum depends on the order of the launches.
  std::uint64_t dma_engine_cycles = 0;
  for (const CoreCounts& core : collector_.cores) dma_engine_cycles += core.dma_engine;
  const Floors floors =
      floors_of_launch(statistics.cycles, collector_.cores, collector_.links, *context_.chip);
  return [=, this, programs = programs_of_launch()](Diagnostics&) {
    for (AnnotatedProgram* program : programs)
      if (listed_programs_.insert(program).second) programs_.push_back(program);
    profile_.dma_engine_cycles += static_cast<double>(dma_engine_cycles) / sharing_cores;
    profile_.floors.add(floors, static_cast<double>(cores) / sharing_cores);
  };
}

void Profiler::add_cores() {
  const Machine& machine = *context_.machine;
  const std::string name = machine.core_name(0);
  profile_.core_noun = name.substr(0, name.find(' '));
  profile_.width = std::max(profile_.width, machine.width());
  for (std::uint32_t core = 0; core < machine.core_count(); ++core) {
    const std::uint32_t number = context_.number_of(core);
    if (profile_.cores.size() <= number) profile_.cores.resize(number + 1);
    CoreCost& cost = profile_.cores[number];
    cost.busy += collector_.cores[core].busy;
    cost.running += collector_.cores[core].running;
    cost.was_launched = true;
  }
  for (const LinkCounts& counts : collector_.links) {
    Link& link = profile_.links[{counts.from_core, counts.to_core}];
    link.wavelets += counts.wavelets;
    link.colours |= counts.colours;
  }
}

void Profiler::add_code(const CodeCounts& code, std::uint32_t sharing_cores) {
  AnnotatedProgram& program = context_.programs.of(code.tree->program());
  auto& paths = counts_[&program][sharing_cores];
  const bool has_callers = !code.tree->is_full();
  profile_.has_lost_callers |= !has_callers;
  for (const CallPath* path : code.tree->paths()) {
    // The tree is shared with launches that ran later, or that were rolled back.
    if (path->entry_counter() >= code.sites.size()) break;
    const std::span<const SiteCounts> sites(&code.sites[path->entry_counter() + 1], path->size);
    if (std::ranges::all_of(sites, [](const SiteCounts& site) { return site == SiteCounts{}; })) continue;

    PathCounts& sum = has_callers ? paths[path->calls] : paths[unknown_callers_of(path->first_site)];
    if (has_callers) sum.entries += code.sites[path->entry_counter()].executions;
    if (has_callers && sum.calls.empty())
      for (const Call& call : path->calls)
        sum.calls.push_back({call.from != no_site ? &program.site_in_slot(call.from) : nullptr,
                             &program.site_in_slot(call.to), call.is_jump});
    sum.sites.resize(sites.size());
    for (std::uint32_t index = 0; index < sites.size(); ++index) {
      if (sites[index] == SiteCounts{}) continue;
      auto& [site, counts] = sum.sites[index];
      if (site == nullptr) site = &program.site_in_slot(path->first_site + index);
      counts += sites[index];
    }
  }
}

// In the order of their cores, since host threads meet them in any order.
std::vector<AnnotatedProgram*> Profiler::programs_of_launch() {
  std::unordered_set<const Program*> unlisted;
  for (const CodeCounts& code : collector_.counts.codes) unlisted.insert(&code.tree->program());
  std::vector<AnnotatedProgram*> programs;
  for (std::uint32_t core = 0; core < context_.machine->core_count() && !unlisted.empty(); ++core)
    if (const Program& program = context_.machine->program(core); unlisted.erase(&program) != 0)
      programs.push_back(&context_.programs.of(program));
  return programs;
}

void Profiler::list_paths(AnnotatedProgram& program) {
  for (const auto& [sharing_cores, paths] : std::exchange(counts_[&program], {})) {
    for (const auto& [calls, counts] : paths) {
      PathCost& path = profile_.paths.emplace_back(PathCost{counts.calls, counts.entries});
      for (const auto& [site, own] : counts.sites) {
        if (site == nullptr) continue;
        Cost cost{.executions = own.executions};
        for (std::size_t cause = 0; cause < cause_count; ++cause)
          cost.cycles[cause] = static_cast<double>(own.cycles[cause]) / sharing_cores;
        path.sites.push_back({site, cost});
      }
    }
  }
}

void Profiler::finish() {
  for (AnnotatedProgram* program : programs_) list_paths(*program);
  profile_.activity = collector_.activity();
  share_among_concurrent_sets();
  const Summary summary = summarise(profile_, run_);
  if (!text_file_.empty()) write_file(text_file_, bytes_of(profile_text(summary, run_)));
  if (!page_file_.empty()) write_file(page_file_, bytes_of(profile_page(profile_, summary, run_)));
}

// Figures are means over one set of cores, so those of sets that ran side by side could exceed the run.
void Profiler::share_among_concurrent_sets() {
  double total = 0;
  for (const PathCost& path : profile_.paths)
    for (const SiteCost& each : path.sites) total += each.cost.total();
  if (context_.core_numbers.empty() || total <= static_cast<double>(run_.cycles)) return;
  const double scale = static_cast<double>(run_.cycles) / total;
  for (PathCost& path : profile_.paths)
    for (SiteCost& each : path.sites)
      for (double& cycles : each.cost.cycles) cycles *= scale;
  profile_.dma_engine_cycles *= scale;
}

}  // namespace tilevm::profile
