#include "tilevm/emulator/ipu/fault_report.hpp"

#include <utility>

#include "tilevm/isa/disassembler.hpp"

namespace tilevm::ipu {

Diagnostic explain_refusal(const Tile& tile, const Context& context, const Group& group) {
  if (group.size == 0)
    return Diagnostic::error({}, "invalid instruction: execution ran on to {}, which holds no instruction",
                             tile.memory.describe(context.pc))
        .help("end a worker with 'exitz $mzero', and the supervisor with 'br $lr'");
  const std::string text =
      group.size == 1 ? "'" + disassemble(instruction_table(), *group.operations) + "'" : "this bundle";
  if (!group.in_worker && !group.in_supervisor)
    return Diagnostic::error({}, "invalid instruction: {} cannot issue on {}", text, tile.chip.name);
  if (context.is_supervisor())
    return Diagnostic::error({}, "invalid instruction: only a worker can issue {}", text)
        .help("start worker code with 'run' or 'runall'");
  if (!group.in_worker)
    return Diagnostic::error({}, "invalid instruction: only the supervisor can issue {}", text);
  return Diagnostic::error({}, "invalid instruction: {} cannot be in the body of 'rpt'", text)
      .help("a body is made of 8-byte aligned bundles, without control or system instructions");
}

void report_float_trap(Context& context, Word address) {
  const Word trapped = std::exchange(context.float_unit.trapped, 0);
  if (context.fault) return;
  const auto [what, bit] = (trapped & fp::overflow) != 0  ? std::pair("overflow", "OFLO")
                           : (trapped & fp::invalid) != 0 ? std::pair("invalid operation", "INV")
                                                          : std::pair("division by zero", "DIV0");
  context.fail(address, Diagnostic::error({}, "floating-point exception: {}", what)
                            .help("$FP_CTL.{} is set, which makes this a fault", bit));
}

void report_failed_vertex(Tile& tile, const LaunchSetup& setup) {
  if (setup.vertex.empty()) return;
  for (Context& context : tile.contexts) {
    const bool was_started = setup.in_supervisor ? context.is_supervisor() : context.id() < setup.workers;
    // A worker's result is its exit status, and the first false one ended the consensus.
    const bool has_failed = setup.in_supervisor ? context.registers.read<Word>(reg::m0) == 0
                                                : context.ready_at == tile.consensus_until;
    if (!was_started || !has_failed) continue;
    context.fail(
        setup.entry,
        Diagnostic::error({}, "the vertex '{}' failed", setup.vertex).help("its 'compute' returned false"));
  }
}

}  // namespace tilevm::ipu
