#pragma once

// Turns the faults and warnings of PEs into diagnostics, with their source lines.

#include <map>

#include "tilevm/emulator/wse/pe/pending_diagnostic.hpp"
#include "tilevm/emulator/wse/state/fabric.hpp"
#include "tilevm/isa/debug_info.hpp"

namespace tilevm::wse {

// Opens each program's DWARF when it is first needed, and keeps it.
class FaultReporter {
 public:
  explicit FaultReporter(const Fabric& fabric) : fabric_(fabric) {}

  // Empty without an address, or on a PE without a program.
  SourceLocation source_of(std::uint32_t core, std::optional<std::uint16_t> address);
  Diagnostic describe(const PendingDiagnostic& pending, Severity severity);

 private:
  const Fabric& fabric_;
  std::map<const Code*, DebugInfo> programs_;
};

// The fault of a run that has reached its limit of cycles. It names a PE that is still at work. Collective.
PendingDiagnostic limit_reached(const Fabric& fabric, Cycle now, std::uint64_t max_cycles);

}  // namespace tilevm::wse
