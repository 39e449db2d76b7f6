#pragma once

// The stacks at the top of a tile's memory: one for each worker, and above those the supervisor's. They have
// the chip's default sizes, unless the linker has found that a program needs more.

#include "tilevm/isa/image.hpp"
#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm::ipu {

struct Stacks {
  std::uint32_t end = 0;
  std::uint32_t worker_bytes = worker_stack_bytes;
  std::uint32_t supervisor_bytes = supervisor_stack_bytes;

  std::uint32_t begin() const { return end - most_workers * worker_bytes - supervisor_bytes; }
  // The lowest address of a context's stack. A worker's base is the top of its stack.
  std::uint32_t bottom_of(std::uint32_t context) const { return begin() + context * worker_bytes; }

  // Whether they are aligned and lie within region 1.
  bool fit(const Chip& chip) const;
  // The symbols by which a program states these sizes.
  std::vector<Symbol> symbols() const;

  bool operator==(const Stacks&) const = default;
};

// Throws Error for sizes that do not fit.
Stacks stacks_of(const Program& program);

}  // namespace tilevm::ipu
