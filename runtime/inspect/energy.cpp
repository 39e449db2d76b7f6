#include "tilevm/runtime/inspect/energy.hpp"

#include <algorithm>

namespace tilevm {
namespace {

constexpr double joules_per_picojoule = 1e-12;

double instruction_picojoules(const RunRecord& run) {
  const EnergyCosts& costs = run.chip->energy;
  double sum = 0;
  for (const auto& [mnemonic, executions] : instruction_mix(run)) {
    const auto own = std::ranges::find(costs.mnemonic_pj, mnemonic, &std::pair<std::string, double>::first);
    sum += static_cast<double>(executions) *
           (own != costs.mnemonic_pj.end() ? own->second : costs.instruction_pj.value_or(0));
  }
  return sum;
}

}  // namespace

std::vector<EnergyPart> energy_of(const RunRecord& run) {
  if (run.chips.size() > 1) return {};
  const EnergyCosts& costs = run.chip->energy;
  const CoreStatistics total = run.counts->total();
  std::vector<EnergyPart> parts;
  const auto add = [&](std::string_view name, std::optional<double> picojoules, auto... kinds) {
    if (picojoules)
      parts.push_back({name, static_cast<double>((total[kinds] + ...)) * *picojoules * joules_per_picojoule});
  };
  if (costs.core_mw)
    parts.push_back(
        {"cores", *costs.core_mw * 1e-3 * static_cast<double>(run.core_cycles) / run.chip->clock_hz});
  if (costs.instruction_pj || !costs.mnemonic_pj.empty())
    parts.push_back({"instructions", instruction_picojoules(run) * joules_per_picojoule});
  add("elements", costs.element_pj, count::elements);
  add("reads", costs.read_byte_pj, count::read_bytes);
  add("writes", costs.written_byte_pj, count::written_bytes);
  add("transfers", costs.transfer_pj, count::dma_reads, count::dma_writes);
  add("transferred_bytes", costs.transferred_byte_pj, count::dma_read_bytes, count::dma_written_bytes);
  add("activations", costs.activation_pj, count::dram_activations);
  add("hops", costs.hop_pj, count::link_west, count::link_east, count::link_south, count::link_north);
  return parts;
}

double joules_of(const std::vector<EnergyPart>& parts) {
  double sum = 0;
  for (const EnergyPart& part : parts) sum += part.joules;
  return sum;
}

bool has_own_energy_costs(const Chip& chip) {
  return std::ranges::any_of(chip.changes,
                             [](const Change& change) { return change.key.starts_with("energy."); });
}

std::string why_no_energy(const RunRecord& run) {
  if (run.chips.size() > 1) return "the launches were on different machines";
  return fmt::format(
      "no costs are published for {0}, so give your own. `tilevm chips {0}` has the table [energy]",
      run.chip->name);
}

}  // namespace tilevm
