#include "tilevm/isa/dpu/encoding.hpp"

#include <algorithm>

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/isa/dpu/conditions.hpp"
#include "tilevm/isa/dpu/registers.hpp"

namespace tilevm::dpu {
namespace {

// The code of a condition to jump on. Conditions that no instruction has together share their codes.
constexpr Word jump_code(Condition condition, bool after_difference) {
  using enum Condition;
  switch (condition) {
      // clang-format off
    case never: return 0;         case always: return 1;
    case z: case eq: return 2;    case nz: case neq: return 3;
    case xz: return 4;            case xnz: return 5;
    case pl: case max: return 8;  case mi: case nmax: return 9;
    case sz: return 12;           case snz: return 13;
    case spl: return 14;          case smi: return 15;
    case ov: return 18;           case nov: return 19;
    case ltu: return 20;          case geu: return 21;
    case lts: return 22;          case ges: return 23;
    case les: case e: return 24;  case gts: case o: return 25;
    case leu: return 26;          case gtu: return 27;
    case xles: case nsh32: return 28;
    case xgts: case sh32: return 29;
    case xleu: case se: case small: return 30;
    case xgtu: case so: case large: return 31;
    case c: return after_difference ? 21 : 20;
    case nc: return after_difference ? 20 : 21;
      // clang-format on
    default: return 22 + static_cast<Word>(condition) - static_cast<Word>(nc5);
  }
}

// A difference can write any of its conditions, with this added to the code that would jump on it.
constexpr Word extended_test = 32;

constexpr Word test_code(Condition condition) {
  const Word code = jump_code(condition, true);
  if (condition == Condition::never) return code;
  // The conditions that every instruction can write have short codes of their own.
  if (code == jump_code(Condition::z, true)) return 6;
  if (code == jump_code(Condition::nz, true)) return 7;
  if (code == jump_code(Condition::xz, true)) return 10;
  if (code == jump_code(Condition::xnz, true)) return 11;
  return code + extended_test;
}

bool is_condition(Coding coding) { return coding >= Coding::jump; }

Word bits_for(const BitField& bit_field, Word value) {
  const auto condition = static_cast<Condition>(value);
  switch (bit_field.coding) {
    case Coding::pair: return value / 2;
    case Coding::jump: return jump_code(condition, false);
    case Coding::difference_jump: return jump_code(condition, true);
    case Coding::test: return test_code(condition);
    case Coding::implied: return 0;
    default: return value;
  }
}

Word number_from(const BitField& bit_field, Word bits) {
  if (bit_field.coding == Coding::pair) return 2 * bits;
  if (bit_field.coding == Coding::plain || bit_field.coding == Coding::general_register) return bits;
  const Word sign = Word{1} << (bit_field.width - 1);
  return (bits ^ sign) - sign;
}

// Whether the bits are an encoding of the value.
bool stands_for(const BitField& bit_field, Word bits, Word value) {
  if (bit_field.coding == Coding::general_register && bits >= reg::general_count) return false;
  if (!is_condition(bit_field.coding)) return number_from(bit_field, bits) == value;
  return bits == bits_for(bit_field, value) ||
         (bit_field.coding == Coding::test && Condition(value) != Condition::never &&
          bits == extended_test + jump_code(Condition(value), true));
}

Word extract(const BitField& bit_field, InstructionWord word) {
  Word bits = 0;
  for (std::uint8_t index = 0; index < bit_field.width; ++index)
    bits |= static_cast<Word>(word >> bit_field.positions[index] & 1) << index;
  return bits;
}

std::span<const Encoding::Operand> operands_of(const Encoding& encoding) {
  return std::span(encoding.operands).first(encoding.operand_count);
}

// Reads the word as one form. An operand that the form does not write must have the form's fixed value.
std::optional<Operation> decode_as(const Form& form, const Encoding& encoding, InstructionWord word) {
  Operation op = form.fixed;
  for (const auto& [field, bit_field] : operands_of(encoding)) {
    const Word bits = extract(*bit_field, word);
    const auto slot = std::ranges::find(form.operands, field, &OperandSlot::field);
    if (slot == form.operands.end()) {
      if (!stands_for(*bit_field, bits, get(op, field))) return std::nullopt;
    } else if (is_condition(bit_field->coding)) {
      const auto name =
          std::ranges::find_if(slot->kind->names, [&, bit_field = bit_field](const NamedValue& each) {
            return stands_for(*bit_field, bits, each.value);
          });
      if (name == slot->kind->names.end()) return std::nullopt;
      set(op, field, name->value);
    } else {
      set(op, field, number_from(*bit_field, bits));
      if (!stands_for(*bit_field, bits, get(op, field))) return std::nullopt;
    }
  }
  // A `zero` destination has no bits of its own.
  for (const OperandSlot& slot : form.operands)
    if (slot.field == Field::d && slot.kind->names.size() == 1) op.d = slot.kind->names[0].value;
  if (!form.allows(op)) return std::nullopt;
  return op;
}

std::optional<InstructionWord> encode_as(const Form& form, const Encoding& encoding, const Operation& op) {
  if (!encoding.exists() || form.fixed.opcode != op.opcode || form.fixed.mode != op.mode || !form.allows(op))
    return std::nullopt;
  // The form must be able to say everything that the operation does.
  Operation written = form.fixed;
  for (const OperandSlot& slot : form.operands) set(written, slot.field, get(op, slot.field));
  written.form = op.form;
  if (written != op) return std::nullopt;

  InstructionWord word = encoding.fixed;
  for (const auto& [field, bit_field] : operands_of(encoding)) {
    const Word value = get(op, field);
    const Word bits = bits_for(*bit_field, value);
    for (std::uint8_t index = 0; index < bit_field->width; ++index)
      word |= InstructionWord{bits >> index & 1} << bit_field->positions[index];
    if (bit_field->coding != Coding::truncated && !stands_for(*bit_field, extract(*bit_field, word), value))
      return std::nullopt;
  }
  return word;
}

}  // namespace

// A row without a word, or with too narrow a one, may share its meaning with another that fits.
std::optional<InstructionWord> encode(const Operation& op) {
  if (op.form == no_form || is_custom(op)) return std::nullopt;
  const std::span<const Form> forms = instruction_table().forms();
  if (const auto word = encode_as(forms[op.form], encodings()[op.form], op)) return word;
  for (std::size_t index = 0; index < forms.size(); ++index)
    if (const auto word = encode_as(forms[index], encodings()[index], op)) return word;
  return std::nullopt;
}

// Of two rows with equally many operands, the later is the alias.
std::optional<Operation> decode(InstructionWord word) {
  if (word >> instruction_word_bits != 0) return std::nullopt;
  const std::span<const Form> forms = instruction_table().forms();
  const std::span<const Encoding> all = encodings();
  std::optional<Operation> best;
  for (std::size_t index = 0; index < forms.size(); ++index) {
    if (!all[index].exists() || (word & all[index].mask) != all[index].fixed) continue;
    if (best && forms[index].operands.size() > forms[best->form].operands.size()) continue;
    if (const auto op = decode_as(forms[index], all[index], word)) best = op;
  }
  return best;
}

Operation operation_of(InstructionWord word) {
  word &= (InstructionWord{1} << instruction_word_bits) - 1;
  return decode(word).value_or(
      Operation{.imm = static_cast<Word>(word), .target = static_cast<Word>(word >> 32)});
}

InstructionWord word_of(const Operation& op) {
  return op.form == no_form ? InstructionWord{op.target} << 32 | op.imm : encode(op).value_or(0);
}

}  // namespace tilevm::dpu
