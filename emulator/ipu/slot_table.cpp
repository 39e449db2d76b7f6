#include "tilevm/emulator/ipu/slot_table.hpp"

#include "tilevm/isa/ipu/operations.hpp"

namespace tilevm::ipu {
namespace {

profile::Flow flow_of(const Operation& op) {
  const bool exits = op.opcode == opcode_of<Exit<core::Equal>> ||
                     op.opcode == opcode_of<Exit<core::NotEqual>> ||
                     op.opcode == opcode_of<Exit<core::Less>> || op.opcode == opcode_of<Exit<core::NotLess>>;
  profile::Flow flow = exits ? profile::Flow{profile::Flow::Kind::exit} : profile::core_flow_of(op);
  if (opens_bundle(op)) flow.half = profile::Flow::Half::first;
  return flow;
}

}  // namespace

SlotTable::SlotTable(const Code& code)
    : totals_(1), call_tree_(code.program(), flow_of, [this](std::uint32_t site) {
        return site < bounds_.size() ? landing_at(site).cell : static_cast<std::uint32_t>(size());
      }) {
  while (bounds_.size() <= code.program().code.size()) {
    const auto site = static_cast<std::uint32_t>(bounds_.size());
    const Group& group = code.at(code.begin() + site * instruction_bytes);
    const std::uint32_t size = group.in_worker ? group.size : 1;
    const std::uint8_t slots = group.in_worker ? group.slots : 1;
    const Bound begin = before_cell(cells_.size());
    for (std::uint8_t slot = 0; slot < slots; ++slot) {
      cells_.push_back({site, site + size - 1, slot, slots});
      totals_.push_back(totals_.back() + one_cell +
                        (slot == 0 ? size * one_activity : one_activity + one_work));
    }
    const Bound end = before_cell(cells_.size());
    bounds_.emplace_back(begin, end);
    if (size == 2) bounds_.emplace_back(Bound{begin.totals + one_activity, begin.cell, true}, end);
  }
}

void SlotTable::add_ranges(profile::CodeCounts& code) const {
  code.take_ranges([&](const profile::CallPath& path, std::uint32_t index,
                       profile::RangeCounts::Entry total) {
    Cell cell = cells_[index];
    cell.first_site += path.offsets.counter;
    cell.last_site += path.offsets.counter;
    code.sites[cell.slot == 0 ? cell.first_site : cell.last_site].cycles[profile::issuing] += total.passes;
    code.sites[cell.last_site].cycles[profile::pipeline] += total.gaps;
    if (cell.slot != 0) return;
    for (std::uint32_t site = cell.first_site; site <= cell.last_site; ++site)
      code.sites[site].executions += total.passes;
  });
}

}  // namespace tilevm::ipu
