#pragma once

#include "tilevm/isa/chip.hpp"

namespace tilevm {

// A chip as a file that --machine reads: every key, with its meaning, unit, range and source.
std::string description_of(const Chip& chip);

}  // namespace tilevm
