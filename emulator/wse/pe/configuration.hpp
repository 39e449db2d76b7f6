#pragma once

// A PE's configuration registers. Most are views of its routes, queues and tasks, and hold nothing
// themselves.

#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// Both take a word address. One outside the configuration space is a fault.
std::uint16_t read_configuration(Tick& tick, std::uint16_t address);
void write_configuration(Tick& tick, std::uint16_t address, std::uint16_t value);

// Whether the register shows or sets the PE's routes, queues, tasks or priorities, and nothing else.
bool is_view_of_control(std::uint16_t address);
// Whether the register bears on nothing but the values that the PE computes.
bool is_data_register(std::uint16_t address);

// The timestamp counter has 48 bits.
std::uint64_t read_timestamp(const Tick& tick);

}  // namespace tilevm::wse
