#include "tilevm/assembler/ipu/written_operands.hpp"

#include <algorithm>

#include "tilevm/isa/core/half.hpp"
#include "tilevm/isa/ipu/operands.hpp"
#include "tilevm/isa/ipu/registers.hpp"
#include "tilevm/isa/ipu/table.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::ipu {
namespace {

// A branch holds 17 bits of a word's address, and a call 18.
constexpr std::int64_t branch_reach = 1 << 19;
constexpr std::int64_t call_reach = 1 << 20;

std::optional<std::int64_t> constant_in(const Operand& operand) {
  return operand.value ? operand.value->constant() : std::nullopt;
}

// Whether some form of the statement's mnemonic has that kind of operand at that position.
bool takes(const Statement& statement, std::size_t position, const Kind& kind) {
  const InstructionTable& table = instruction_table();
  return std::ranges::any_of(table.forms_named(statement.mnemonic), [&](std::uint16_t index) {
    const std::vector<OperandSlot>& slots = table.form(index).operands;
    return slots.size() == statement.operands.size() && slots[position].kind == &kind;
  });
}

// "1.5h" is a half. The vendor's assembler has no other floats, and ours takes a single only in `ldconst`.
std::optional<Diagnostic> read_float(Operand& operand, std::string_view mnemonic) {
  const bool is_infinity = operand.text == "infh" || operand.text == "-infh";
  if ((operand.value && !is_infinity) || parse_number<Word>(operand.text)) return std::nullopt;
  const bool is_half = operand.text.ends_with('h');
  const auto value =
      parse_number<double>(std::string_view(operand.text).substr(0, operand.text.size() - is_half));
  if (!value) return std::nullopt;
  const Word bits = is_half ? core::to_half(*value) : std::bit_cast<Word>(static_cast<float>(*value));
  operand.value = Expression::of(bits);
  if (is_half || mnemonic == "ldconst") return std::nullopt;
  return Diagnostic::error(operand.where, "'{}' is not a half", operand.text)
      .help("write {}h for a half, or {:#x} for the bits of a single", operand.text, bits);
}

// The chip ignores the low bits of a group's number, so "$a1:2" is "$a0:1".
void align_register_group(Operand& operand) {
  const std::string& text = operand.text;
  const std::size_t colon = text.find(':');
  if (!(text.starts_with("$a") || text.starts_with("$m")) || colon == std::string::npos) return;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", colon + 1), text.size());
  const auto first = parse_number<Word>(text.substr(2, colon - 2));
  const auto last = parse_number<Word>(text.substr(colon + 1, end - colon - 1));
  const Word size = first && last ? *last - *first + 1 : 0;
  if (size != 2 && size != 4) return;
  const Word aligned = *first / size * size;
  operand.text = fmt::format("{}{}:{}{}", text.substr(0, 2), aligned, aligned + size - 1, text.substr(end));
}

// In an address, the vendor's assembler looks only at a register's number, and real code has $azero there
// for $mzero.
bool is_in_plain_address(const std::string& mnemonic, std::size_t position) {
  return position != 0 && (mnemonic.starts_with("ld") || mnemonic.starts_with("st")) &&
         std::isdigit(static_cast<unsigned char>(mnemonic.back())) != 0;
}

std::optional<Word> weight_register_named(std::string_view name, const Chip& chip) {
  for (Word index = 0; name.starts_with("$CWEI_") && index < chip.weight_count(); ++index)
    if (name == reg::weight_name(index)) return index;
  return std::nullopt;
}

// Turns the control register of a `get` or `put` into its number. A name stands for its number, whichever
// file of registers it belongs to.
std::optional<Diagnostic> read_control_name(Statement& statement, const Chip& chip,
                                            const Settings& settings) {
  const bool gets = statement.mnemonic.ends_with("get");
  Operand& control = statement.operands[gets ? 1 : 0];
  const std::optional<Word> in_main_pipe =
      (settings.supervisor ? kinds().supervisor_control : kinds().worker_control).value_of(control.text);
  const std::optional<Word> in_aux_pipe = kinds().float_control.value_of(control.text);
  const std::optional<Word> of_worker =
      in_aux_pipe ? in_aux_pipe : kinds().worker_control.value_of(control.text);
  const std::optional<Word> weight = weight_register_named(control.text, chip);
  const std::optional<Word> of_supervisor =
      weight ? weight : kinds().supervisor_control.value_of(control.text);
  const std::optional<Word> in_own_context = settings.supervisor ? of_supervisor : of_worker;
  if (!of_worker && !of_supervisor) return std::nullopt;

  const std::string name = control.text;
  const Word in_any_context = of_worker ? *of_worker : *of_supervisor;
  control = constant_operand(in_own_context.value_or(in_any_context), control.where);
  if (lacks_control_register(chip, name) && !settings.allows_invalid_operands)
    return Diagnostic::error(control.where, "{} does not have {}", chip.name, name)
        .help("it came with mk21; choose a chip with --chip");
  if (!in_own_context && !settings.allows_either_context)
    return Diagnostic::error(control.where, "{} is not a control register of {}", name,
                             settings.supervisor ? "the supervisor" : "a worker")
        .help("'.worker' and '.supervisor' say whose code follows");

  const Operand& data = statement.operands[gets ? 0 : 1];
  const bool is_aux = kinds().aux.value_of(data.text).has_value();
  if (!in_own_context || (is_aux ? in_aux_pipe : in_main_pipe)) return std::nullopt;
  Diagnostic warning =
      Diagnostic::error(control.where, "{} cannot reach {}, so this uses its own file's control register {}",
                        data.text, name, *in_own_context);
  warning.severity = Severity::warning;
  return warning;
}

// Checks the ranges of the vendor's assembler. The table's are wider, since it also says what a stored image
// may hold.
std::optional<Diagnostic> check_range(const Statement& statement, std::size_t position,
                                      const Settings& settings) {
  const Operand& operand = statement.operands[position];
  const std::optional<std::int64_t> value = constant_in(operand);
  if (value == -INT16_MIN && takes(statement, position, kinds().negated16))
    return Diagnostic::error(operand.where, "{} is out of range for operand 3 of 'sub': expected {}", *value,
                             kinds().negated16.description)
        .help("add -32768 instead");
  const std::int64_t reach = statement.mnemonic == "call" ? call_reach : branch_reach;
  if (value >= reach && !settings.allows_invalid_operands && takes(statement, position, kinds().code_address))
    return Diagnostic::error(operand.where, "{:#x} is out of range: '{}' reaches addresses below {:#x}",
                             *value, statement.mnemonic, reach);
  return std::nullopt;
}

}  // namespace

Operand constant_operand(std::int64_t value, const SourceLocation& where) {
  return {std::to_string(value), Expression::of(value), where};
}

bool lacks_control_register(const Chip& chip, std::string_view name) {
  // These control the quarter, the 8-bit float, which came with Mk21.
  constexpr std::string_view for_quarters[] = {"$FP_NFMT", "$FP_SCL", "$FP_INFMT", "$FP_ISCL"};
  return chip.generation < Generation::mk21 && std::ranges::count(for_quarters, name) != 0;
}

std::vector<NamedValue> control_register_names(const Chip& chip) {
  std::vector<NamedValue> names;
  for (const Kind* kind : {&kinds().worker_control, &kinds().supervisor_control, &kinds().float_control})
    names.insert(names.end(), kind->names.begin(), kind->names.end());
  for (std::uint32_t index = 0; index < chip.weight_count(); ++index)
    names.push_back({reg::weight_name(index), index});
  return names;
}

bool read_operands(Statement& statement, const Chip& chip, const Settings& settings, Emitter& out) {
  bool is_valid = true;
  const auto report = [&](std::optional<Diagnostic> problem) {
    if (!problem) return;
    is_valid &= problem->severity != Severity::error;
    out.report(std::move(*problem));
  };
  for (std::size_t position = 0; position < statement.operands.size(); ++position) {
    Operand& operand = statement.operands[position];
    report(read_float(operand, statement.mnemonic));
    report(check_range(statement, position, settings));
    if (settings.allows_invalid_operands) align_register_group(operand);
    if (operand.text == "$azero" && is_in_plain_address(statement.mnemonic, position))
      operand.text = "$mzero";
    // The table has these flags as names, each of which stands for the flags in our own layout.
    if (const auto flags = constant_in(operand);
        flags && takes(statement, position, kinds().single_amp_flags))
      operand.text = std::to_string(*flags);
  }
  constexpr std::string_view control_accesses[] = {"get", "put", "uget", "uput"};
  if (statement.operands.size() == 2 && std::ranges::count(control_accesses, statement.mnemonic) != 0)
    report(read_control_name(statement, chip, settings));
  return is_valid;
}

}  // namespace tilevm::ipu
