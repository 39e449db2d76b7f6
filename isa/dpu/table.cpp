// Builds the DPU's instruction table from its rows, together with each row's encoding.

#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/isa/dpu/rows.hpp"

namespace tilevm::dpu {
namespace {

struct EncodedTable {
  InstructionTable table;
  std::vector<Encoding> encodings;
};

EncodedTable make_table() {
  rows::Rows all;
  rows::add_arithmetic_rows(all);
  rows::add_memory_rows(all);
  rows::add_control_rows(all);
  return {InstructionTable(Target::dpu, std::move(all.forms), 1), std::move(all.encodings)};
}

// It is never destroyed, since a host's statistics are written as it exits.
const EncodedTable& encoded_table() {
  static const EncodedTable& table = *new EncodedTable(make_table());
  return table;
}

}  // namespace

const InstructionTable& instruction_table() { return encoded_table().table; }
std::span<const Encoding> encodings() { return encoded_table().encodings; }

}  // namespace tilevm::dpu
