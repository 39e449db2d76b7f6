#pragma once

// What --stats writes. docs/statistics.md defines every figure.

#include "tilevm/runtime/inspect/report.hpp"

namespace tilevm {

std::string statistics_json(const RunRecord& run);

// A row for each figure of the JSON but the launches: the core if it is one core's, the name, and the value.
std::string statistics_csv(const RunRecord& run);

// The numbers among those, with names such as "stalls.dma" and "per_core.3.instructions".
std::map<std::string, double> statistics_by_name(const RunRecord& run);

}  // namespace tilevm
