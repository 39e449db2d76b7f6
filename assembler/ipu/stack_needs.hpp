#pragma once

// How much stack a linked program needs, from the frames that the compiler has recorded and the calls in its
// code.

#include "tilevm/isa/image.hpp"

namespace tilevm::ipu {

// The deepest chain of calls from a function. A recursion counts once, and a block of variable size not at
// all.
struct StackNeed {
  std::uint64_t bytes = 0;
  std::string function;
};

struct StackNeeds {
  StackNeed worker;
  StackNeed supervisor;
};

StackNeeds stack_needs_of(const Program& program);

}  // namespace tilevm::ipu
