#pragma once

// Operations as objects and images store them: a form's signature, the marks, and the operands in written
// order. Opcodes and table rows can then change freely between releases.

#include <vector>

#include "tilevm/isa/table.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm {

// The section of an object that holds its instructions.
inline constexpr const char* records_section = ".tilevm.object";

class CodeWriter {
 public:
  CodeWriter(const InstructionTable& table, RecordWriter& out) : table_(table), out_(out) {}
  void write(const Operation& op);

 private:
  const InstructionTable& table_;
  RecordWriter& out_;
  // For each form that has been written, its number in the file.
  std::map<std::uint16_t, std::size_t> numbers_;
};

class CodeReader {
 public:
  CodeReader(const InstructionTable& table, RecordReader& in) : table_(table), in_(in) {}
  // Does not check the operands' ranges. Throws Error.
  Operation read();

 private:
  const InstructionTable& table_;
  RecordReader& in_;
  std::vector<std::uint16_t> forms_;
};

// The format version and the chip with its changes, with which both kinds of file begin.
void write_preamble(RecordWriter& out, const Chip& chip);
const Chip& read_preamble(RecordReader& in);

}  // namespace tilevm
