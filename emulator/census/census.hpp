#pragma once

// The engines count only how often each instruction is executed (jit/tally.hpp). A *census* of the code says
// what each execution amounts to: one of a mnemonic, and some accesses to memory. It learns the accesses from
// a trial of the instruction's meaning, so it has no rules of its own for any instruction.

#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "tilevm/emulator/check/trial.hpp"
#include "tilevm/emulator/counts.hpp"
#include "tilevm/isa/table.hpp"

namespace tilevm {

class Census {
 public:
  using Try = std::function<void(const Operation&, check::Trial&)>;

  Census(std::span<const Operation> code, const InstructionTable& table, const Try& try_meaning);

  // Adds the accesses of so many executions of the code's instruction at an index.
  void add_accesses(std::size_t index, std::uint64_t executions, CoreStatistics& core) const {
    const Entry& entry = entries_[index];
    core[count::reads] += executions * entry.reads;
    core[count::read_bytes] += executions * entry.read_bytes;
    core[count::writes] += executions * entry.writes;
    core[count::written_bytes] += executions * entry.written_bytes;
  }

  // These two take the executions of each instruction of the code.
  void add_accesses(std::span<const std::uint64_t> executions, CoreStatistics& core) const;
  void add_mix(std::span<const std::uint64_t> executions, Counts& counts) const;

 private:
  struct Entry {
    // An index into `mnemonics_`.
    std::uint16_t mnemonic = 0;
    std::uint8_t reads = 0, read_bytes = 0, writes = 0, written_bytes = 0;
  };

  std::vector<Entry> entries_;
  // As the keys of Counts::mix.
  std::vector<std::uint16_t> mnemonics_;
};

// The key of Counts::mix for an operation that has a form.
std::uint16_t mnemonic_of(const Operation& op, const InstructionTable& table);

// Takes the census when it is first needed, so that a plain run does not pay for it.
class LazyCensus {
 public:
  const Census& get(std::span<const Operation> code, const InstructionTable& table,
                    const Census::Try& try_meaning) const {
    std::call_once(taken_, [&] { census_.emplace(code, table, try_meaning); });
    return *census_;
  }

 private:
  mutable std::once_flag taken_;
  mutable std::optional<Census> census_;
};

}  // namespace tilevm
