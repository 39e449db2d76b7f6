#pragma once

// The reports on a wafer that has gone quiet with work left. All are collective, and only the host's process
// gets their details.

#include "tilevm/emulator/wse/report/fault_report.hpp"
#include "tilevm/emulator/wse/wafer.hpp"

namespace tilevm::wse {

// Whether a task is stalled, or an operation that should end has not.
bool has_unfinished_work(const Fabric& fabric);

// One diagnostic that lists the wavelets left in the fabric, or none if there are none.
Diagnostics undelivered_wavelets(const Fabric& fabric);

// A line for each wait of one PE, with its cause.
std::string describe_waits(const Fabric& fabric, std::uint32_t core);

// Says who waits for what in a wafer that has gone quiet, and where the missing wavelets are.
Diagnostic explain_deadlock(const Fabric& fabric, const Goal& goal, Cycle cycle, FaultReporter& reporter);

}  // namespace tilevm::wse
