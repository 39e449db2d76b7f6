#pragma once

// Random programs for a made-up machine that uses everything the IR has. Its instructions are written once,
// as a real target's are, and so can be stepped on plain values to give the right answer.

#include <random>

#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/emulator/jit/program.hpp"

namespace tilevm::test {

using core::Word;

struct GuestState {
  std::array<Word, 48> registers{};
  std::array<std::uint8_t, 256> memory{};
  // Two words for each jit::Stamp.
  std::array<Word, 128> stamps{};
  std::uint32_t address = 0;
  jit::Cost clock = 0;
  // For each jump taken: its source, its target and the time.
  std::vector<std::array<std::int64_t, 3>> jumps;

  bool operator==(const GuestState&) const = default;
};

class RandomGuest {
 public:
  static constexpr std::uint32_t overrun = 96;
  static constexpr jit::Cost helper_cost = 3;

  // An instruction's operands are drawn from a generator that starts at its `seed`.
  struct Instruction {
    std::uint8_t kind = 0;
    std::uint32_t seed = 0;
    Word target = 0;
    jit::Cost cost = 0;
    // What it adds to the first pointer, which lies that far below memory.
    Word far_offset = 0;
  };

  // Some dozens of instructions, or enough for megabytes of compiled code.
  enum class Length : std::uint8_t { small, huge };

  explicit RandomGuest(std::uint32_t seed, Length length = Length::small);

  jit::Outline outline() const { return {static_cast<std::uint32_t>(code_.size()), 2, overrun}; }
  jit::Guest describe(jit::Tier tier) const;
  const GuestState& first_state() const { return first_state_; }
  jit::Environment environment_of(GuestState& state) const;
  // Returns false, and leaves the state as it is, at an instruction that the JIT must leave to the engine.
  bool step(GuestState& state) const;

 private:
  std::mt19937 random_;
  jit::Conventions conventions_;
  std::vector<Instruction> code_;
  std::array<core::Vector, 2> shared_;
  GuestState first_state_;
};

}  // namespace tilevm::test
