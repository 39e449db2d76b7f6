#pragma once

// The instructions that reach beyond registers and plain memory: those whose meaning is System.

#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

inline std::uint16_t address_operand(const Pe& pe, const Operation& op) {
  return static_cast<std::uint16_t>(pe.registers[op.a] + op.imm);
}

// The word address of a configuration register. The vendor's libraries hand out both word and byte addresses,
// which do not overlap.
inline std::uint16_t register_operand(const Pe& pe, const Operation& op) {
  const std::uint16_t address = address_operand(pe, op);
  return address >= 2 * config::first ? address / 2 : address;
}

// Adds to ready_at any cycles beyond the slot's own. Returns false if the instruction has to wait or cannot
// be executed early.
bool perform_service(Tick& tick, const Operation& op, Timing timing);

}  // namespace tilevm::wse
