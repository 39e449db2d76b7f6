#include "tilevm/runtime/inspect/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/emulator/parallel.hpp"
#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/table.hpp"
#include "tilevm/runtime/inspect/energy.hpp"
#include "tilevm/runtime/inspect/formatting.hpp"

namespace tilevm {
namespace {

// What --count adds to the summary.
std::string summary_of_counts(const RunRecord& run) {
  constexpr std::size_t most_shown = 6;
  const auto mix = instruction_mix(run);
  std::string text;
  for (const auto& [mnemonic, executions] : std::span(mix).first(std::min(mix.size(), most_shown)))
    text += fmt::format("{}{} {:.1f}%", text.empty() ? "most executed: " : ", ", mnemonic,
                        100 * static_cast<double>(executions) / static_cast<double>(run.sum.instructions));
  const std::vector<EnergyPart> energy = energy_of(run);
  return text + (text.empty() ? "" : "\n") +
         (energy.empty() ? fmt::format("no energy: {}\n", why_no_energy(run))
                         : fmt::format("an estimated {}\n", with_prefix(joules_of(energy), "J")));
}

}  // namespace

void RunRecord::add(LaunchRecord launch, const Chip& launch_chip) {
  ++launch_count;
  launch.seconds = static_cast<double>(launch.statistics.cycles) / launch_chip.clock_hz;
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

void RunRecord::extend_to(std::uint64_t cycle, const Chip& launch_chip) {
  const auto known = std::ranges::find(chips, &launch_chip, [](const auto& entry) { return entry.first; });
  (known != chips.end() ? *known : chips.emplace_back(&launch_chip, 0)).second +=
      std::max(cycle, cycles) - cycles;
  cycles = std::max(cycle, cycles);
}

double RunRecord::seconds() const {
  double total = 0;
  for (const auto& [each, passed] : chips) total += static_cast<double>(passed) / each->clock_hz;
  return total;
}

Statistics total_of(const RunRecord& run) {
  Statistics total = run.sum;
  total.cycles = run.cycles;
  return total;
}

std::string time_on_chip(const RunRecord& run) { return with_prefix(run.seconds(), "s"); }

std::string note_of_changes(const RunRecord& run) {
  std::string text;
  for (const auto& [chip, cycles] : run.chips)
    if (chip->is_changed())
      text += fmt::format("note: tilevm ran {}, with {}\n", title_of(*chip),
                          fmt::join(describe_changes(*chip), "; "));
  return text;
}

std::vector<std::pair<std::string_view, std::uint64_t>> instruction_mix(const RunRecord& run) {
  std::map<std::string_view, std::uint64_t> by_name;
  for (const auto& [form, executions] : run.counts->mix)
    if (executions != 0) by_name[table_of(run.chip->target).form(form).mnemonic] += executions;
  std::vector<std::pair<std::string_view, std::uint64_t>> mix(by_name.begin(), by_name.end());
  std::ranges::stable_sort(mix, [](const auto& one, const auto& other) { return one.second > other.second; });
  return mix;
}

std::string cycle_report(const RunRecord& run) {
  if (run.chip == nullptr) return {};
  const Statistics total = total_of(run);
  std::string text =
      fmt::format("{} cycles, {} instructions", with_commas(total.cycles), with_commas(total.instructions));
  if (run.launch_count > 1) text += fmt::format(" in {} launches", run.launch_count);
  text += fmt::format("\n{} on {} at {:g} MHz ({})\n", time_on_chip(run), title_of(*run.chip),
                      run.chip->clock_hz / 1e6, run.chip->accuracy);
  if (run.chip->is_changed()) text += fmt::format("with {}\n", fmt::join(describe_changes(*run.chip), "; "));
  if (run.counts) text += summary_of_counts(run);
  if (run.transfer_seconds > 0)
    text += fmt::format("about {} more for transfers\n", with_prefix(run.transfer_seconds, "s"));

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

}  // namespace tilevm
