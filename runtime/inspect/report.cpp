#include "tilevm/runtime/inspect/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tilevm/emulator/parallel.hpp"
#include "tilevm/runtime/inspect/formatting.hpp"

namespace tilevm {
namespace {

using Json = nlohmann::ordered_json;

double seconds_of(const RunRecord& run, std::uint64_t cycles) {
  return run.chip == nullptr ? 0 : static_cast<double>(cycles) / run.chip->clock_hz;
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.4g} s", seconds);
  if (seconds >= 1e-3) return fmt::format("{:.4g} ms", seconds * 1e3);
  return seconds >= 1e-6 ? fmt::format("{:.4g} us", seconds * 1e6) : fmt::format("{:.4g} ns", seconds * 1e9);
}

Json json_of(const RunRecord& run, const Statistics& statistics) {
  Json threads = Json::array();
  for (const ThreadStatistics& each : statistics.threads)
    threads.push_back({{"thread", each.thread},
                       {"name", run.thread_names.at(each.thread)},
                       {"instructions", each.instructions},
                       {"issuing", each.issuing},
                       {"dma", each.dma},
                       {"waiting", each.waiting}});
  return {{"cycles", statistics.cycles},
          {"instructions", statistics.instructions},
          {"seconds", seconds_of(run, statistics.cycles)},
          {"threads", std::move(threads)}};
}

Json json_of(const GraphRecord& graph) {
  Json steps = Json::array();
  for (const StepRecord& step : graph.steps)
    steps.push_back({{"name", step.name},
                     {"runs", step.runs},
                     {"compute_cycles", step.compute_cycles},
                     {"estimated_exchange_cycles", step.exchange_cycles},
                     {"estimated_host_cycles", step.host_cycles},
                     {"bytes_moved", step.bytes_moved}});
  Json memory = Json::array();
  for (const TileMemoryRecord& each : graph.memory)
    memory.push_back({{"tile", each.tile},
                      {"bytes", each.total},
                      {"variables", each.variables},
                      {"temporaries", each.temporaries},
                      {"vertex_state", each.vertex_state},
                      {"code_and_stacks", each.code_and_stacks}});
  return {{"steps", std::move(steps)}, {"memory", std::move(memory)}};
}

}  // namespace

void RunRecord::add(LaunchRecord launch, const Chip& launch_chip) {
  ++launch_count;
  core_cycles += launch.statistics.cycles * launch.cores;
  LaunchResult total{std::move(sum)};
  merge(total, {launch.statistics});
  sum = std::move(total.statistics);
  if (launch.position >= last_position) {
    chip = &launch_chip;
    cores = launch.cores;
    last_position = launch.position;
  }
  if (!keeps_launches) return;
  const auto place = std::ranges::upper_bound(launches, launch.position, {}, &LaunchRecord::position);
  launches.insert(place, std::move(launch));
}

Statistics total_of(const RunRecord& run) {
  Statistics total = run.sum;
  total.cycles = run.cycles;
  return total;
}

std::string time_on_chip(const RunRecord& run) { return duration(seconds_of(run, run.cycles)); }

std::string cycle_report(const RunRecord& run) {
  if (run.chip == nullptr) return {};
  const Statistics total = total_of(run);
  std::string text =
      fmt::format("{} cycles, {} instructions", with_commas(total.cycles), with_commas(total.instructions));
  if (run.launch_count > 1) text += fmt::format(" in {} launches", run.launch_count);
  text += fmt::format("\n{} on {} at {:g} MHz ({})\n", time_on_chip(run), run.chip->name,
                      run.chip->clock_hz / 1e6, run.chip->accuracy);
  if (run.transfer_seconds > 0)
    text += fmt::format("about {} more for transfers\n", duration(run.transfer_seconds));

  constexpr std::string_view row = "  {:<16}{:>14}{:>9}{:>8}{:>9}{:>8}{}\n";
  text += fmt::format(row, "thread", "instructions", "running", "DMA", "waiting", "idle",
                      run.cores > 1 ? fmt::format("   (over {} cores)", with_commas(run.cores)) : "");
  for (const ThreadStatistics& each : total.threads) {
    // Shares are of the whole run, as a profile's are.
    const std::uint64_t alive = each.issuing + each.dma + each.waiting;
    const auto whole = std::max<std::uint64_t>({run.core_cycles, alive, 1});
    const auto share = [&](std::uint64_t part) {
      return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
    };
    text += fmt::format(row, run.thread_names.at(each.thread), with_commas(each.instructions),
                        share(each.issuing), share(each.dma), share(each.waiting), share(whole - alive), "");
  }
  return text;
}

std::string statistics_json(const RunRecord& run) {
  Json document = Json::object();
  if (run.chip != nullptr)
    document = {
        {"target", name_of(run.chip->target)}, {"chip", run.chip->name}, {"accuracy", run.chip->accuracy}};
  document.update(json_of(run, total_of(run)));
  document["transfer_seconds"] = run.transfer_seconds;
  document["faulted"] = run.faulted;
  for (const auto& graph : run.graphs) document["graphs"].push_back(json_of(*graph));
  Json& launches = document["launches"] = Json::array();
  for (const LaunchRecord& launch : run.launches) {
    launches.push_back({{"entry", launch.entry}, {"cores", launch.cores}});
    launches.back().update(json_of(run, launch.statistics));
  }
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tilevm
