#include "tilevm/isa/table.hpp"

#include <algorithm>

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm {
namespace {

// Calls `use` with the member that a field names.
void visit_field(auto& op, Field field, auto use) {
  switch (field) {
      // clang-format off
    case Field::none: return;
    case Field::d: return use(op.d);
    case Field::e: return use(op.e);
    case Field::a: return use(op.a);
    case Field::b: return use(op.b);
    case Field::c: return use(op.c);
    case Field::condition: return use(op.condition);
    case Field::mode: return use(op.mode);
    case Field::imm: return use(op.imm);
    case Field::target: return use(op.target);
      // clang-format on
  }
}

}  // namespace

bool NumberRange::contains(std::int64_t value) const {
  const auto holds = [this](std::int64_t number) {
    return number >= min && number <= max && number % multiple == 0;
  };
  if (holds(value)) return true;
  return wraps && value >= INT32_MIN && value <= UINT32_MAX &&
         (holds(static_cast<std::int32_t>(value)) || holds(static_cast<std::uint32_t>(value)));
}

std::optional<std::uint32_t> OperandKind::value_of(std::string_view spelling) const {
  for (const NamedValue& each : names)
    if (each.spelling == spelling) return each.value;
  return std::nullopt;
}

std::uint32_t get(const Operation& op, Field field) {
  std::uint32_t value = 0;
  visit_field(op, field, [&](auto member) { value = member; });
  return value;
}

void set(Operation& op, Field field, std::uint32_t value) {
  visit_field(op, field, [&]<class Member>(Member& member) { member = static_cast<Member>(value); });
}

const NamedValue* OperandSlot::name_in(const Operation& op) const {
  for (const NamedValue& each : kind->names)
    if (each.value == get(op, field)) return &each;
  return nullptr;
}

std::optional<std::int64_t> OperandSlot::number_in(const Operation& op) const {
  if (!kind->numbers) return std::nullopt;
  NumberRange range = *kind->numbers;
  range.wraps = false;
  const std::int64_t plain = get(op, field);
  std::int64_t extended = 0;
  visit_field(op, field, [&]<class Member>(Member member) {
    extended = static_cast<std::make_signed_t<Member>>(member);
  });
  // The field's bits may stand for an unsigned or a negative number. Where both fit, only a decimal operand
  // is shown as negative.
  const bool prefer_signed = range.style == NumberStyle::decimal;
  for (const std::int64_t value : {prefer_signed ? extended : plain, plain, extended})
    if (range.contains(value)) return value;
  return std::nullopt;
}

bool Form::allows(const Operation& op) const {
  return std::ranges::all_of(operands,
                             [&](const OperandSlot& slot) { return slot.name_in(op) || slot.number_in(op); });
}

std::string Form::signature() const {
  std::string text = mnemonic;
  const char* separator = " ";
  for (const OperandSlot& operand : operands) {
    text.append(separator).append(operand.kind->name).append(operand.suffix);
    separator = ", ";
  }
  return text;
}

InstructionTable::InstructionTable(Target target, std::vector<Form> forms, std::uint32_t slot_bytes,
                                   Decorate decorate)
    : target_(target), forms_(std::move(forms)), slot_bytes_(slot_bytes), decorate_(decorate) {
  for (std::size_t index = 0; index < forms_.size(); ++index) {
    forms_[index].fixed.form = static_cast<std::uint16_t>(index);
    by_mnemonic_[forms_[index].mnemonic].push_back(static_cast<std::uint16_t>(index));
  }
}

std::span<const std::uint16_t> InstructionTable::forms_named(std::string_view mnemonic) const {
  const auto found = by_mnemonic_.find(mnemonic);
  if (found != by_mnemonic_.end()) return found->second;
  const CustomInstruction* custom = find_custom(target_, mnemonic);
  return custom != nullptr ? std::span(&custom->form.fixed.form, 1) : std::span<const std::uint16_t>();
}

const Form& InstructionTable::custom_form(std::uint16_t number) { return custom_instruction(number).form; }

std::optional<std::uint16_t> InstructionTable::form_with_signature(std::string_view signature) const {
  const std::string_view mnemonic = signature.substr(0, signature.find(' '));
  if (!by_mnemonic_.contains(mnemonic) && is_custom_signature(signature))
    return define_custom(target_, {std::string(signature)}).form.fixed.form;
  for (const std::uint16_t index : forms_named(mnemonic))
    if (form(index).signature() == signature) return index;
  return std::nullopt;
}

std::vector<std::string> InstructionTable::mnemonics() const {
  std::vector<std::string> names;
  for (const auto& [name, forms] : by_mnemonic_) names.push_back(name);
  return names;
}

const InstructionTable& table_of(Target target) { return traits_of(target).instruction_table(); }

}  // namespace tilevm
