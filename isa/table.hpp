#pragma once

// A target's instruction table: the one place that says what exists and how it is written. The assembler's
// operand checks, the image format, the disassembler, the tracer and the conformance tests' coverage all
// derive from it.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tilevm/isa/chip.hpp"
#include "tilevm/isa/operation.hpp"

namespace tilevm {

struct NamedValue {
  std::string spelling;
  std::uint32_t value = 0;
};

enum class NumberStyle : std::uint8_t { decimal, hex, code_address };

struct NumberRange {
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::uint32_t multiple = 1;
  NumberStyle style = NumberStyle::decimal;
  // Whether a 32-bit pattern may stand for a negative number, as 0xffffffff for -1.
  bool wraps = false;

  bool contains(std::int64_t value) const;
};

// What may be written as one operand: names (registers, conditions), numbers, or either.
struct OperandKind {
  // A short name that must not change, since objects and images identify a form by its mnemonic and its
  // kinds' names.
  std::string name;
  // What the operand may be, in words that follow "expected" in a message.
  std::string description;
  // Whole spellings without spaces, such as "$a0:1". The first spelling of a value is the one printed.
  std::vector<NamedValue> names;
  std::optional<NumberRange> numbers;
  // Whether a symbol may have one of the names without quotes, wherever no form takes it as a name.
  bool names_are_free = false;

  std::optional<std::uint32_t> value_of(std::string_view spelling) const;
};

// The member of Operation that receives an operand.
enum class Field : std::uint8_t { none, d, e, a, b, c, condition, mode, imm, target };

std::uint32_t get(const Operation& op, Field field);
void set(Operation& op, Field field, std::uint32_t value);

struct OperandSlot {
  const OperandKind* kind = nullptr;
  Field field = Field::none;
  // Mandatory text after a name, such as "+=".
  std::string_view suffix;

  // The operand read back from an operation, as a name or as a number within the kind's range.
  const NamedValue* name_in(const Operation& op) const;
  std::optional<std::int64_t> number_in(const Operation& op) const;
};

// One row: one way of writing one operation. An alias is a row of its own with some fields fixed in `fixed`.
struct Form {
  std::string mnemonic;
  std::vector<OperandSlot> operands;
  // The opcode, and every field that no operand sets.
  Operation fixed;
  // The target's own flags: pipe, legal modes, chips.
  std::uint32_t traits = 0;
  // For the instruction reference.
  std::string_view summary;

  // "mnemonic kind, kind": unique within a table.
  std::string signature() const;
  // Whether the assembler could have made the operation from this form.
  bool allows(const Operation& op) const;
};

class InstructionTable {
 public:
  // Rewrites an operation's line in a listing so that its marks assemble again. `previous` has no_form at the
  // start of a section.
  using Decorate = std::string (*)(const Operation& previous, const Operation& op, std::string text);

  // `slot_bytes` is how far apart instructions lie. The assembler takes the first form that fits, and takes a
  // value known only at link time to fit any range, so the widest immediate goes first.
  InstructionTable(Target target, std::vector<Form> forms, std::uint32_t slot_bytes,
                   Decorate decorate = nullptr);

  // These two have only the target's own instructions.
  std::span<const Form> forms() const { return forms_; }
  std::vector<std::string> mnemonics() const;

  // These also know the custom ones (custom_instruction.hpp).
  const Form& form(std::uint16_t number) const {
    return number < first_custom_form ? forms_[number] : custom_form(number);
  }
  const Form& form_of(const Operation& op) const { return form(op.form); }
  std::span<const std::uint16_t> forms_named(std::string_view mnemonic) const;
  // Declares a custom instruction if the signature is one's. Throws Error if that is not valid.
  std::optional<std::uint16_t> form_with_signature(std::string_view signature) const;

  std::uint32_t slot_bytes() const { return slot_bytes_; }
  Decorate decorate() const { return decorate_; }

 private:
  static const Form& custom_form(std::uint16_t number);

  Target target_;
  std::vector<Form> forms_;
  std::map<std::string, std::vector<std::uint16_t>, std::less<>> by_mnemonic_;
  std::uint32_t slot_bytes_;
  Decorate decorate_;
};

const InstructionTable& table_of(Target target);

}  // namespace tilevm
