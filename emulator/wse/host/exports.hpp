#pragma once

// Finds the variables and functions that the host names, through the symbols that a program exports, and
// checks its ports.

#include "tilevm/emulator/wse/state/fabric.hpp"
#include "tilevm/emulator/wse/wafer.hpp"

namespace tilevm::wse {

// Null if the program has no symbol with that prefix and name.
const Symbol* find_export(const Program& program, std::string_view prefix, std::string_view name);

// The variable that holds an address, rather than an export's alias of it.
const Symbol* variable_at(const Program& program, std::uint32_t address);

// A wafer's Machine::locate. An exported pointer stands for what it points to, up to the end of the variable
// that holds that.
std::optional<Placement> locate_on_pe(const Wafer& wafer, std::uint32_t core, std::string_view name);

// Throws Error unless the layout has the port.
void check_port(const Layout& layout, const Port& port);

// Throws Error if no PE has the function. An empty name stands for each program's own entry, and gives
// nothing if no program has one.
std::optional<HostCall> resolve_call(const Fabric& fabric, std::string_view function,
                                     std::span<const std::uint32_t> arguments, bool through_memcpy);

}  // namespace tilevm::wse
