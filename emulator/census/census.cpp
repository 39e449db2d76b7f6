#include "tilevm/emulator/census/census.hpp"

#include <algorithm>

#include "tilevm/isa/custom_instruction.hpp"

namespace tilevm {

std::uint16_t mnemonic_of(const Operation& op, const InstructionTable& table) {
  return is_custom(op) ? op.form : table.forms_named(table.form_of(op).mnemonic).front();
}

Census::Census(std::span<const Operation> code, const InstructionTable& table, const Try& try_meaning)
    : entries_(code.size()) {
  for (std::size_t index = 0; index < code.size(); ++index) {
    if (code[index].form == no_form) continue;
    Entry& entry = entries_[index];
    const std::uint16_t mnemonic = mnemonic_of(code[index], table);
    entry.mnemonic = std::ranges::find(mnemonics_, mnemonic) - mnemonics_.begin();
    if (entry.mnemonic == mnemonics_.size()) mnemonics_.push_back(mnemonic);

    check::Trial trial = check::Trial::harmless();
    try_meaning(code[index], trial);
    for (const check::Trial::Access& access : std::span(trial.accesses).first(trial.access_count)) {
      ++(access.stores ? entry.writes : entry.reads);
      (access.stores ? entry.written_bytes : entry.read_bytes) += access.size;
    }
  }
}

void Census::add_accesses(std::span<const std::uint64_t> executions, CoreStatistics& core) const {
  for (std::size_t index = 0; index < entries_.size(); ++index)
    if (executions[index] != 0) add_accesses(index, executions[index], core);
}

void Census::add_mix(std::span<const std::uint64_t> executions, Counts& counts) const {
  std::vector<std::uint64_t> sums(mnemonics_.size());
  for (std::size_t index = 0; index < entries_.size(); ++index)
    if (executions[index] != 0) sums[entries_[index].mnemonic] += executions[index];
  for (std::size_t mnemonic = 0; mnemonic < sums.size(); ++mnemonic)
    if (sums[mnemonic] != 0) counts.mix[mnemonics_[mnemonic]] += sums[mnemonic];
}

}  // namespace tilevm
