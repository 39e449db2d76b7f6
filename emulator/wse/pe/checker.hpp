#pragma once

// The wafer's part of --check. Each function is for a checked tick (Tick::is_checked), and is called just
// before what it names is done. A PE's findings wait among its warnings, and so reach the user in the order
// of their cycles.

#include "tilevm/emulator/check/instrument.hpp"
#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

const check::ProgramFacts& facts_of(const Code& code);
// Executes a scalar meaning on a trial's registers.
void try_meaning(const Operation& op, check::Trial& trial);
// How lowered code is checked. Its helpers' context is the Tick.
check::Instrumentation instrumentation();

// The main thread's next instruction. Calling this again, if the instruction has had to wait, does no harm.
void check_instruction(Tick& tick, const Operation& op);
// An operation on memory alone.
void check_vector_operation(Tick& tick, const VectorOperation& operation);
// A stream that is about to join the PE's others.
void check_stream_start(Tick& tick, Stream& stream);
// The element at which a memory operand stands. `stored` is the value, if it is written.
void check_element(Tick& tick, const Cursor& cursor, std::optional<Word> stored);
// A store that is neither a scalar instruction's nor an element's, such as a reduction's result.
void check_other_store(Tick& tick, std::uint16_t address, int size);
// A change of a colour's route, from `before` to the lane's present one.
void check_route_change(Tick& tick, unsigned colour, SwitchPosition before);

// Dsr::variable for the descriptor or the address that the main thread's next instruction takes.
std::uint8_t enter_noted_variable(Tick& tick);
inline std::uint8_t noted_variable(Tick& tick) { return tick.is_checked() ? enter_noted_variable(tick) : 0; }

// The accesses to the element at which a memory operand stands, checked if the tick is.
inline Word load_element(Tick& tick, const Cursor& cursor) {
  if (tick.is_checked()) [[unlikely]]
    check_element(tick, cursor, std::nullopt);
  return tick.load(cursor.address, cursor.size);
}

inline void store_element(Tick& tick, const Cursor& cursor, Word value) {
  if (tick.is_checked()) [[unlikely]]
    check_element(tick, cursor, value);
  tick.store(cursor.address, cursor.size, value);
}

void report_finding(Tick& tick, check::Kind kind, std::string text);

}  // namespace tilevm::wse
