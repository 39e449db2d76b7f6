#pragma once

// What a PE has to tell the user. Ticks do not run in the order of their cycles, so messages wait until the
// whole wafer has passed theirs, and are then sorted.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tilevm/emulator/check/packed_finding.hpp"
#include "tilevm/emulator/wse/state/stream.hpp"

namespace tilevm::wse {

// A fault, a warning or a printed line.
struct PendingDiagnostic {
  Cycle cycle = 0;
  std::uint32_t core = 0;
  std::uint8_t thread = main_thread;
  // The address of the instruction concerned, if there is one.
  std::optional<std::uint16_t> address;
  std::string text;
  std::string advice;
  // Another instruction, and a note about it.
  std::optional<std::pair<std::uint16_t, std::string>> related;
  // The calls that led to a fault, innermost first.
  std::vector<std::uint32_t> callers;
  // A finding of --check waits among the warnings, and needs no text here.
  std::optional<check::Finding> finding;

  // Within a tick the router, which has no instruction to name, comes last.
  bool precedes(const PendingDiagnostic& other) const {
    return std::tuple(cycle, core, !address) < std::tuple(other.cycle, other.core, !other.address);
  }
};

// Kinds of warning. A PE gives each once.
enum class WarningKind : std::uint8_t {
  microthread_reused,
  queue_rebound,
  unbound_task,
  arrivals_collide,
  unmodelled_register,
  absent_filter,
  queue_uninitialised,
  queue_has_other_colour,
  operand_too_short,
  map_without_single_step
};

}  // namespace tilevm::wse

template <>
inline constexpr std::size_t tilevm::packed_members<tilevm::wse::PendingDiagnostic> = 9;
