#include "tilevm/isa/code_records.hpp"

#include "tilevm/isa/changed_chip.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// Forms are numbered from 1 as they first appear, and the signature follows that first appearance. 0 is an
// empty slot.
void CodeWriter::write(const Operation& op) {
  if (op.form == no_form) return out_.number(0);
  const Form& form = table_.form_of(op);
  const auto [entry, is_new] = numbers_.try_emplace(op.form, numbers_.size() + 1);
  out_.number(entry->second);
  if (is_new) out_.text(form.signature());
  out_.number(op.marks);
  for (const OperandSlot& slot : form.operands) out_.number(get(op, slot.field));
}

Operation CodeReader::read() {
  const std::size_t number = in_.number(forms_.size() + 1);
  if (number == 0) return {};
  if (number > forms_.size()) {
    const std::string signature = in_.text();
    const std::optional<std::uint16_t> form = table_.form_with_signature(signature);
    if (!form) fail({}, "it uses the instruction '{}', which this release does not know", signature);
    forms_.push_back(*form);
  }
  const Form& form = table_.form(forms_[number - 1]);
  Operation op = form.fixed;
  op.marks = in_.number(UINT8_MAX);
  for (const OperandSlot& slot : form.operands) set(op, slot.field, in_.number());
  return op;
}

void write_preamble(RecordWriter& out, const Chip& chip) {
  out.number(format_version);
  out.text(chip.name);
  out.number(chip.changes.size());
  for (const Change& change : chip.changes) {
    out.text(change.key);
    out.text(change.value);
  }
}

const Chip& read_preamble(RecordReader& in) {
  const std::uint64_t version = in.number();
  if (version == 0 || version > format_version)
    fail({}, "it has format version {}, and this release reads versions up to {}", version, format_version);
  const Chip& shipped = chip_named(in.text());
  std::vector<Setting> changes(version == 1 ? 0 : in.count());
  for (Setting& change : changes) change = {in.text(), in.text()};
  return changed_chip(shipped, changes);
}

}  // namespace tilevm
