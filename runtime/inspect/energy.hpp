#pragma once

// An estimate of a run's energy: its counts times the costs in the machine's description.

#include "tilevm/runtime/inspect/report.hpp"

namespace tilevm {

struct EnergyPart {
  std::string_view name;
  double joules = 0;
};

// A part for each cost that the chip has. The run must have a chip and counts.
std::vector<EnergyPart> energy_of(const RunRecord& run);
double joules_of(const std::vector<EnergyPart>& parts);

// Whether the user has given any cost, and so wants the estimate.
bool has_own_energy_costs(const Chip& chip);
// For a run that has no parts.
std::string why_no_energy(const RunRecord& run);

}  // namespace tilevm
