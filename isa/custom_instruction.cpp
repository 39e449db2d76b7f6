#include "tilevm/isa/custom_instruction.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "tilevm/isa/targets.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm {
namespace {

// In the order of CustomRole. They also name the operands' kinds, so a form's signature is its definition's.
constexpr std::array<std::string_view, 7> role_names{"out", "in", "inout", "imm", "load", "store", "update"};

// The engines read the first `custom_count` entries without a lock. None is ever changed or destroyed.
std::array<const CustomInstruction*, 4096> custom_instructions;
std::atomic<std::size_t> custom_count = 0;

std::span<const CustomInstruction* const> known_instructions() {
  return std::span(custom_instructions).first(custom_count.load(std::memory_order_acquire));
}

std::string_view mnemonic_in(std::string_view signature) { return signature.substr(0, signature.find(' ')); }

bool is_mnemonic(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; });
}

// Empty if some operand is not a role.
std::vector<CustomRole> roles_in(std::string_view signature) {
  std::vector<CustomRole> roles;
  for (const std::string& word : split(signature.substr(mnemonic_in(signature).size()), ",")) {
    const auto name = std::ranges::find(role_names, trimmed(word));
    if (name == role_names.end()) return {};
    roles.push_back(static_cast<CustomRole>(name - role_names.begin()));
  }
  return roles;
}

void check_definition(Target target, const CustomDefinition& definition, std::span<const CustomRole> roles) {
  const SourceLocation where{definition.file};
  const std::string_view mnemonic = mnemonic_in(definition.signature);
  if (!is_mnemonic(mnemonic))
    fail(where, "'{}' cannot be a mnemonic: it takes a letter, then letters, digits, '_' and '.'", mnemonic);
  if (std::ranges::count(table_of(target).mnemonics(), mnemonic) != 0)
    fail(where, "the {} target has an instruction '{}' already", name_of(target), mnemonic);
  if (roles.empty())
    throw Error(Diagnostic::error(where, "cannot read the operands of '{}'", definition.signature)
                    .help("list them with commas. Each is one of {}", fmt::join(role_names, ", ")));
  const auto count = [&](auto predicate) -> std::size_t { return std::ranges::count_if(roles, predicate); };
  const std::size_t results = count(writes_register) + count(stores);
  if (count(is_input) > most_custom_inputs || results == 0 || results > most_custom_results)
    fail(where, "'{}' has {} and {}: an instruction takes up to {} inputs, and gives 1 or {} results",
         mnemonic, counted(count(is_input), "input"), counted(results, "result"), most_custom_inputs,
         most_custom_results);
  if (count(stores) > 1 || std::ranges::count(roles, CustomRole::imm) > 1)
    fail(where, "'{}' can have only one immediate, and only one operand that it stores to", mnemonic);
  if (const std::uint32_t most = traits_of(target).custom_support().most_cycles;
      definition.cycles == 0 || definition.cycles > most)
    fail(where, "'{}' cannot take {} cycles: on the {} target an instruction takes 1 to {}", mnemonic,
         definition.cycles, name_of(target), most);
}

// Inputs go in the fields a, b and c, and the other registers in d and e.
Form make_form(Target target, std::string_view mnemonic, std::span<const CustomRole> roles) {
  static auto& kinds = *new std::deque<OperandKind>;
  const CustomSupport support = traits_of(target).custom_support();
  const OperandKind immediate{
      {}, "a 32-bit number", {}, NumberRange{INT32_MIN, INT32_MAX, 1, NumberStyle::decimal, true}};
  Form form = support.form;
  form.mnemonic = mnemonic;
  std::vector<Field> input_fields{Field::c, Field::b, Field::a};
  std::vector<Field> other_fields{Field::e, Field::d};
  for (const CustomRole role : roles) {
    OperandKind& kind = kinds.emplace_back(role == CustomRole::imm ? immediate
                                           : writes_register(role) ? support.writable_register
                                                                   : support.readable_register);
    kind.name = role_names[static_cast<std::size_t>(role)];
    std::vector<Field>& fields = is_input(role) ? input_fields : other_fields;
    form.operands.push_back({&kind, role == CustomRole::imm ? Field::imm : fields.back()});
    fields.pop_back();
  }
  return form;
}

struct Evaluation {
  std::array<std::uint32_t, most_custom_results> results{};
  const char* failure = nullptr;
};

Evaluation evaluate(const void* instruction, const CustomInstruction::Inputs& inputs) {
  const auto& defined = *static_cast<const CustomInstruction*>(instruction);
  Evaluation evaluation;
  evaluation.failure = defined.meaning(defined.context, inputs.data(), evaluation.results.data());
  return evaluation;
}

}  // namespace

std::string CustomInstruction::describe() const {
  return fmt::format("{} from {}, in {}{}", form.mnemonic, file, counted(cycles, "cycle"),
                     replaces.empty() ? "" : ", for " + replaces);
}

std::string CustomInstruction::explain_failure(const Inputs& inputs) const {
  const char* const failure = evaluate(this, inputs).failure;
  return fmt::format("the custom instruction '{}' failed on ({:#x}): {}", form.mnemonic,
                     fmt::join(std::span(inputs).first(std::ranges::count_if(roles, is_input)), ", "),
                     failure != nullptr ? failure : "its meaning does not give the same answer twice");
}

const CustomInstruction& define_custom(Target target, const CustomDefinition& definition) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  for (const CustomInstruction* known : known_instructions())
    if (known->target == target && static_cast<const CustomDefinition&>(*known) == definition) return *known;

  const std::vector<CustomRole> roles = roles_in(definition.signature);
  check_definition(target, definition, roles);
  const std::size_t number = custom_count.load(std::memory_order_relaxed);
  if (number == custom_instructions.size())
    fail({definition.file}, "one process can load at most {} custom instructions", number);
  Form form = make_form(target, mnemonic_in(definition.signature), roles);
  form.fixed.form = static_cast<std::uint16_t>(first_custom_form + number);
  custom_instructions[number] = new CustomInstruction{definition, target, std::move(form), roles};
  custom_count.store(number + 1, std::memory_order_release);
  return *custom_instructions[number];
}

bool is_custom_signature(std::string_view text) { return !roles_in(text).empty(); }

const CustomInstruction* find_custom(Target target, std::string_view mnemonic) {
  const CustomInstruction* latest = nullptr;
  for (const CustomInstruction* known : known_instructions())
    if (known->target == target && known->form.mnemonic == mnemonic) latest = known;
  return latest;
}

const CustomInstruction& custom_instruction(std::uint16_t form) {
  return *custom_instructions[form - first_custom_form];
}

std::uint32_t first_custom_result(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                  const void* instruction) {
  return evaluate(instruction, {a, b, c}).results[0];
}

std::uint32_t second_custom_result(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                   const void* instruction) {
  return evaluate(instruction, {a, b, c}).results[1];
}

std::uint32_t custom_fails(std::uint32_t a, std::uint32_t b, std::uint32_t c, const void* instruction) {
  return evaluate(instruction, {a, b, c}).failure != nullptr ? 1 : 0;
}

}  // namespace tilevm
