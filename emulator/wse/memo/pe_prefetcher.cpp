#include "tilevm/emulator/wse/memo/pe_prefetcher.hpp"

#include <map>

#include "tilevm/emulator/wse/run_ahead/shortcuts.hpp"

namespace tilevm::wse {

PePrefetcher::Lines PePrefetcher::variable_lines_of(const Code& code) {
  std::map<std::uint16_t, unsigned> mentions;
  for (const Slot& slot : code.slots) {
    const Operation& op = slot.operation;
    const bool loads_dsr =
        op.opcode == opcode_of<System> && static_cast<Service>(op.condition) == Service::load_dsr;
    if (op.a == reg::zero && op.imm < code.stack && (loads_dsr || is_scalar_access(op)))
      ++mentions[op.imm / 64 * 64];
  }
  std::vector<std::uint16_t> lines;
  for (const auto& [line, count] : mentions) lines.push_back(line);
  std::ranges::stable_sort(lines, std::greater(), [&](std::uint16_t line) { return mentions[line]; });
  Lines chosen;
  // An address of 0 would say that the lines have yet to be found.
  chosen.fill(code.stack | 1);
  std::copy_n(lines.begin(), std::min(lines.size(), chosen.size() - 1), chosen.begin() + 1);
  return chosen;
}

}  // namespace tilevm::wse
