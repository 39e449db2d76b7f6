#pragma once

// A tile's state as the debugger and traces show it.

#include "tilevm/emulator/call_frame.hpp"
#include "tilevm/emulator/ipu/tile.hpp"
#include "tilevm/isa/frame_info.hpp"

namespace tilevm::ipu {

// Programs number the accumulators in one sequence, which alternates between the even and the odd chain.
inline constexpr Word accumulator_count = 2 * matrix_units;
std::string accumulator_name(Word number);
Word accumulator_bits(const FloatUnit& unit, Word number);

// The 32 registers in their order, then the control registers and accumulators.
std::vector<RegisterValue> registers_of(const Context& context);
// Throws Error for a register that no instruction could write.
void set_register(Context& context, const RegisterValue& value);

// Where the context stands, then the calls that led there. Empty for one that has never started.
std::vector<CallFrame> frames_of(const Tile& tile, const FrameInfo& frames, const Context& context,
                                 std::size_t most);

}  // namespace tilevm::ipu
