#include "tilevm/tests/support/checking.hpp"

#include <algorithm>

#include "tilevm/tests/support/inspection.hpp"

namespace tilevm::test {
namespace {

std::string text_of(const check::Place& place) {
  return fmt::format("thread {} at {:#x} from {:#x} in cycle {}", place.thread, place.address, place.caller,
                     place.cycle);
}

// How two launches end, and a hash of the first memory of each core.
std::vector<std::string> launch_twice(Machine& machine, const EngineOptions& options) {
  std::vector<std::string> lines;
  for (int launch = 0; launch < 2; ++launch) {
    const LaunchResult result = machine.launch({}, options);
    lines.push_back(fmt::format("{} cycles, {} instructions, {}", result.statistics.cycles,
                                result.statistics.instructions,
                                result.fault ? result.fault->message : "no fault"));
    if (result.fault) break;
  }
  const AddressSpace& space = machine.chip().spaces.front();
  static Bytes memory;
  memory.resize(space.size);
  for (std::uint32_t core = 0; core < machine.core_count(); ++core) {
    machine.read(core, 0, space.origin, memory);
    lines.push_back(std::to_string(std::hash<std::string_view>()(tilevm::text_of(memory))));
  }
  return lines;
}

}  // namespace

void FindingList::add(check::Finding finding) {
  const std::lock_guard lock(mutex_);
  const std::uint32_t core = finding.core;
  by_core_.emplace(core, std::move(finding));
}

std::vector<std::string> FindingList::lines() const {
  std::vector<std::string> lines;
  for (const auto& [core, finding] : by_core_) {
    std::string& line =
        lines.emplace_back(fmt::format("core {}, {}: {}", core, text_of(finding.place), finding.text));
    for (const auto& [place, text] : finding.notes) line += fmt::format("; {}: {}", text, text_of(place));
  }
  return lines;
}

std::size_t FindingList::count(check::Kind kind) const {
  return std::ranges::count(by_core_, kind, [](const auto& entry) { return entry.second.kind; });
}

FindingCounts check_findings_agree(const std::function<std::unique_ptr<Machine>()>& make, Cycle max_cycles) {
  const std::vector<std::string> plain = launch_twice(*make(), {.max_cycles = max_cycles, .jobs = 1});
  std::vector<std::string> stepped;
  FindingCounts counts;
  for (const Tier& tier : all_tiers) {
    INFO(std::string(tier.name));
    FindingList findings;
    EngineOptions options = tier.options(max_cycles);
    options.findings = &findings;
    options.jobs = tier.engine == Engine::fast ? 2 : 1;
    REQUIRE(first_difference(launch_twice(*make(), options), plain) == "");
    if (tier.engine != Engine::step) {
      REQUIRE(first_difference(findings.lines(), stepped) == "");
      continue;
    }
    stepped = findings.lines();
    for (std::size_t kind = 0; kind < std::size(check::kind_names); ++kind)
      counts[static_cast<check::Kind>(kind)] = findings.count(static_cast<check::Kind>(kind));
  }
  return counts;
}

}  // namespace tilevm::test
