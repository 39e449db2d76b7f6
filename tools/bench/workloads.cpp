#include "workloads.hpp"

#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/plan/runner.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::bench {

Workload workload_of(std::string name, const char* chip, const std::string& file,
                     const Parameters& parameters, const Launch& start, std::uint32_t cores, int launches) {
  BuildOptions options{.chip = &chip_named(chip), .c_flags = {"-O2"}};
  for (const auto& [key, value] : parameters) options.definitions.push_back({key, std::to_string(value)});
  const auto load = [image = build({bench_path(file)}, options), start, cores,
                     launches](const MachineRequest& changes) {
    return [machine = std::shared_ptr(make_machine(with_keys_of(changes, image), cores)), start,
            launches](Monitor& monitor) {
      for (int count = 0; count < launches; ++count)
        if (const LaunchResult result = monitor.launch(*machine, start); result.fault)
          throw Error(*result.fault);
    };
  };
  return {std::move(name), load};
}

Workload dpu_workload(const std::string& kernel, int tasklets, int rounds, std::uint32_t dpus) {
  return workload_of(fmt::format("{}, {} tasklets", kernel, tasklets), "v1A", "dpu/" + kernel + ".c",
                     {{"NR_TASKLETS", tasklets}, {"ROUNDS", rounds}}, {}, dpus);
}

Workload ipu_workload(const std::string& entry, std::uint32_t workers, std::uint32_t tiles) {
  return workload_of(fmt::format("{}, {} of 6 workers", entry, workers), "mk2", "ipu/workers.S", {},
                     {.entry = entry, .workers = workers}, tiles);
}

Workload halo_workload(int depth, int steps, int side) {
  return workload_of(fmt::format("halo exchange, {} deep", depth), "wse2", "wse/halo.csl",
                     {{"width", side}, {"height", side}, {"depth", depth}, {"steps", steps}});
}

Workload kernel_workload(const std::string& kernel, int repeats) {
  const auto plan = std::make_shared<RunPlan>(read_run_file(shared_path("kernels/" + kernel + "/run.toml")));
  plan->expectations.clear();
  plan->launches.front().repeat.emplace(Number::whole(repeats), SourceLocation());
  const auto load = [plan](const MachineRequest& changes) {
    std::string messages;
    const std::shared_ptr<Machine> machine = load_plan(*plan, changes, messages);
    return [plan, machine, buffers = std::make_shared<Buffers>(*machine, *plan)](Monitor& monitor) {
      if (const RunOutcome outcome = run_plan(*plan, *buffers, monitor); outcome.fault)
        throw Error(*outcome.fault);
    };
  };
  return {kernel, load};
}

void against_plain(const std::string& what, const Workload& workload, const RunOptions& options,
                   const std::string& goal) {
  const auto seconds_with = [&](RunOptions chosen) {
    chosen.jobs = 1;
    return [&workload, chosen] {
      const auto run = workload.load(chosen.machine);
      return cpu_seconds(
          [&] {
            Monitor monitor(chosen);
            run(monitor);
            monitor.finish();
          },
          1);
    };
  };
  report(what, ratio_of(seconds_with(options), seconds_with({}), 3), "times a plain run", goal);
}

}  // namespace tilevm::bench
