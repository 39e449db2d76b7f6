#pragma once

// What the compilers take from TILEVM_OPTIONS, since a project's build files pass them none of tilevm's
// flags.

#include <string>

#include "tilevm/isa/chip.hpp"

namespace tilevm {

// What --sdk says, or nothing.
std::string sdk_in_environment();

// The chip to compile for, with those changes of --machine that shape code. Unless the compiler's own flags
// have chosen the name, --machine may choose another chip of the same target. Throws Error.
const Chip& chip_for_sdk_compiler(std::string_view name, bool is_chosen);

}  // namespace tilevm
