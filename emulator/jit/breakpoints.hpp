#pragma once

#include <algorithm>
#include <map>

#include "tilevm/emulator/jit/program.hpp"

namespace tilevm::jit {

// The instructions of one program at which a debugger may want to stop. They cost the other instructions
// nothing, since they are compiled into a version of the program.
class Breakpoints {
 public:
  // The slots are indices into the program's code, in ascending order.
  explicit Breakpoints(std::vector<std::uint32_t> slots) : slots_(std::move(slots)) {}
  Breakpoints(const Breakpoints&) = delete;
  Breakpoints& operator=(const Breakpoints&) = delete;

  bool contains(std::uint32_t slot) const { return std::ranges::binary_search(slots_, slot); }
  // The version of the program that leaves these instructions to the engine. `first` is its address of slot
  // 0.
  const Program& inserted_in(const Program& program, std::uint32_t first = 0) const;

 private:
  std::vector<std::uint32_t> slots_;
  mutable std::map<const Program*, Program> versions_;
};

}  // namespace tilevm::jit
