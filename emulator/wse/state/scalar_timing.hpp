#pragma once

// The timing model of the main thread. docs/wse-timing.md gives its rules.

#include <vector>

#include "tilevm/isa/image.hpp"

namespace tilevm::wse {

struct InstructionCycles {
  // The instruction's cost with its stalls, but without a vector operation's work.
  std::uint16_t own = 0;
  // What a jump to the instruction costs on top.
  std::uint16_t landing = 0;
};

// An entry for each instruction. Stalls depend only on the instructions that come before in the same basic
// block, since a jump takes longer than any result, so every cost is known before the program runs.
std::vector<InstructionCycles> scalar_cycles(const Program& program);

}  // namespace tilevm::wse
