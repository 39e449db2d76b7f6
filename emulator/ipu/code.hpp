#pragma once

// What the engines need to know about a program's code. It is worked out once and shared by all tiles.

#include <algorithm>
#include <bit>
#include <vector>

#include "tilevm/isa/image.hpp"
#include "tilevm/isa/ipu/registers.hpp"
#include "tilevm/isa/ipu/stacks.hpp"
#include "tilevm/isa/ipu/table.hpp"

namespace tilevm::ipu {

// What issues at one address: an instruction, or a bundle of two.
struct Group {
  const Operation* operations = nullptr;
  // How many operations it has: 0 where there is no code.
  std::uint8_t size = 0;
  // How many of a worker's issue slots it takes.
  std::uint8_t slots = 0;
  // The extra slots that a jump to here costs.
  std::uint8_t landing_slots = 0;
  // Where the group may issue: in a worker, in the supervisor, and in the body of a `rpt` loop.
  bool in_worker = false;
  bool in_supervisor = false;
  bool in_repeat = false;
  // Whether the group empties the supervisor's pipeline, as a jump does.
  bool flushes = false;
  bool is_sync = false;
  bool starts_workers = false;
  bool changes_weights = false;
  // The registers that the first instruction reads and writes.
  Footprint footprint;

  Word bytes() const { return size * instruction_bytes; }
};

class Code {
 public:
  explicit Code(const Program& program);

  const Program& program() const { return program_; }
  const Stacks& stacks() const { return stacks_; }
  // Where printf writes, or null for a program without it.
  const Symbol* print_logs() const { return print_logs_; }
  Word begin() const { return program_.code_base; }
  Word end() const { return begin() + static_cast<Word>(program_.code.size()) * instruction_bytes; }

  // Any address will do: outside the code the group is empty.
  const Group& at(Word address) const { return groups_[index_of(address)]; }

  // The number of the instruction at an address, or one past the last if there is none.
  std::size_t index_of(Word address) const {
    // Rotating divides by the instruction's size, and makes a misaligned address too large.
    return std::min<std::size_t>(std::rotr(address - begin(), 2), program_.code.size());
  }

  // The first bank boundary that no instruction fetch reaches.
  Word end_of_fetched_banks() const;

 private:
  const Program& program_;
  Stacks stacks_ = stacks_of(program_);
  const Symbol* print_logs_ = nullptr;
  std::vector<Group> groups_;
};

}  // namespace tilevm::ipu
