#pragma once

// Counts how often each instruction of a program is executed. The interpreter and the engines count single
// instructions. Compiled code counts each block, and each early way out of one, with a single addition.

#include <cstdint>
#include <span>
#include <vector>

namespace tilevm::jit {

struct MachineCode;

// For one host thread at a time.
class Tally {
 public:
  // The first counters are by address. An engine may ask for more, to count other things in.
  explicit Tally(std::size_t size) : own_(size) {}

  std::uint64_t& operator[](std::size_t counter) { return own_[counter]; }
  // The counters of compiled code, which must outlast their use here.
  std::uint64_t* counters_of(const MachineCode& code);

  // A checkpoint, for an engine that may roll back.
  void save();
  void restore();

  // All the counters, with what compiled code has counted added to its instructions.
  std::span<const std::uint64_t> totals();

 private:
  struct Compiled {
    const MachineCode* code;
    std::vector<std::uint64_t> counters, saved;
  };

  std::vector<std::uint64_t> own_, saved_;
  std::vector<Compiled> compiled_;
};

}  // namespace tilevm::jit
