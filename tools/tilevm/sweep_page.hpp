#pragma once

#include "tilevm/tools/tilevm/sweep_rows.hpp"

namespace tilevm::command {

// What --report writes: time against each setting, a roofline, and the ranking. The rows are in order of
// rank.
std::string sweep_page(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows);

}  // namespace tilevm::command
