#include "tilevm/emulator/wse/state/code.hpp"

#include <algorithm>

#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/emulator/launch.hpp"
#include "tilevm/emulator/wse/state/scalar_timing.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {
namespace {

// Real programs write a little past their last array without harm, so the stack begins up to this many bytes
// later.
constexpr std::uint32_t stack_gap = 512;
// Lowering an instruction takes about as long as this many ticks.
constexpr std::int64_t ticks_per_lowered_instruction = 16;
// What an average instruction costs.
constexpr std::uint32_t typical_cycles = 2;
// How far compiled code may run past its limit, unless one instruction takes longer.
constexpr std::uint32_t overrun_cycles = 192;

}  // namespace

Code::Code(const Program& source, std::uint32_t index, Lowering lowering)
    : program(&source),
      number(index),
      base(source.code_base),
      size(source.code.size()),
      ticks_until_lowered_(ticks_per_lowered_instruction * size) {
  const std::vector<InstructionCycles> cycles = scalar_cycles(source);
  slots.reserve(size);
  std::uint32_t overrun = overrun_cycles;
  for (const Operation& op : source.code) {
    const auto [own, landing] = cycles[slots.size()];
    overrun = std::max<std::uint32_t>(overrun, own + chip.scalar.landing + 1);
    slots.push_back({op, own, landing, lowering.stops_before(op)});
  }
  for (unsigned format = 0; format < HalfFormat::count; ++format)
    for (const Specialisation each : {Specialisation{format}, {format, true}, {format, false, true}})
      jits_.emplace_back(jit::Outline{size, typical_cycles, overrun},
                         [=, this](jit::Tier tier) { return lowering.describe(*this, each, tier); });

  for (const Section& section : source.sections)
    if (section.space == data_space)
      stack = std::max<std::uint16_t>(stack, round_up(section.address + section.size, 4));
  const std::uint32_t quarter_of_free_words = (chip.memory_size - stack) / sizeof(Word) / 4;
  stack += std::min<std::uint32_t>(stack_gap, quarter_of_free_words * sizeof(Word));
}

bool Code::count_tick(const EngineOptions& options) const {
  if (options.engine == Engine::interpreter || options.compiles_at_once) return true;
  return ticks_until_lowered_.fetch_sub(1, std::memory_order_relaxed) <= 1;
}

}  // namespace tilevm::wse
