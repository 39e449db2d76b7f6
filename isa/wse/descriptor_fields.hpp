#pragma once

// A descriptor as the debugger shows it.

#include <string>
#include <utility>
#include <vector>

#include "tilevm/isa/wse/descriptor.hpp"

namespace tilevm {
struct Program;
}

namespace tilevm::wse {

// The names and values of the fields that the descriptor's kind has, starting with the kind. Flags appear
// only if they are set. The program gives addresses their names.
std::vector<std::pair<std::string, std::string>> fields_of(const Descriptor& descriptor,
                                                           const Program& program);

}  // namespace tilevm::wse
