#include "tilevm/isa/dpu/operands.hpp"

#include <algorithm>
#include <cctype>

#include "tilevm/isa/dpu/operations.hpp"

namespace tilevm::dpu {
namespace {

using enum Condition;
using Conditions = std::vector<Condition>;

Conditions operator+(Conditions first, const Conditions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string upper_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return text;
}

// Conditions may also be written in capitals or, as in early releases, after a question mark.
OperandKind condition_kind(std::string name, const Conditions& members) {
  OperandKind kind{std::move(name), members.size() == 1 ? "the condition" : "one of the conditions"};
  const auto add = [&](const std::string& spelling, Condition member) {
    for (const std::string& each : {spelling, upper_case(spelling), "?" + spelling})
      kind.names.push_back({each, static_cast<std::uint32_t>(member)});
  };
  for (const Condition member : members) {
    const std::string spelling = condition_names[static_cast<std::size_t>(member)];
    kind.description += " " + spelling;
    add(spelling, member);
    if (member == always) add("t", member);
    if (member == snz) add("nsz", member);
    if (member == xnz) add("nxz", member);
  }
  return kind;
}

OperandKind number_kind(std::string name, std::int64_t min, std::int64_t max) {
  std::string description = "a number from " + std::to_string(min) + " to " + std::to_string(max);
  return {std::move(name), std::move(description), {}, NumberRange{.min = min, .max = max, .wraps = min < 0}};
}

OperandKind signed_kind(int bits) {
  const std::int64_t limit = std::int64_t{1} << (bits - 1);
  return number_kind("s" + std::to_string(bits), -limit, limit - 1);
}

// A number that fits the bits, whether signed or unsigned.
OperandKind pattern_kind(int bits) {
  const std::int64_t limit = std::int64_t{1} << (bits - 1);
  return number_kind("i" + std::to_string(bits), -limit, 2 * limit - 1);
}

std::vector<NamedValue> numbered(const std::string& prefix, std::uint32_t stride) {
  std::vector<NamedValue> names;
  for (std::uint32_t number = 0; number < reg::general_count; number += stride)
    names.push_back({prefix + std::to_string(number), number});
  return names;
}

}  // namespace

OperandKinds::OperandKinds() {
  work_register = {"r", "a register from r0 to r23", numbered("r", 1)};
  any_register = {"ra", "a register: r0 to r23, zero, one, lneg, mneg, id, id2, id4 or id8",
                  numbered("r", 1)};
  for (const std::string_view name : reg::constant_names)
    any_register.names.push_back({std::string(name), static_cast<std::uint32_t>(any_register.names.size())});
  constant_register = {"k", "a read-only register"};
  constant_register.names.assign(any_register.names.begin() + reg::general_count, any_register.names.end());
  safe_register = {"s", "a safe register from s0 to s23", numbered("s", 1)};
  safe_register.names_are_free = true;
  zero = {"zero", "zero", {{"zero", reg::discard}}};
  pair = {"d", "a register pair: d0, d2 and so on to d22", numbered("d", 2)};
  byte_order = {"endian", "!little or !big", {{"!little", 0}, {"!big", big_endian}}};

  shift = number_kind("u5", 0, 31);
  dma_size = number_kind("u8", 0, 255);
  code_address = {"pc", "a code address", {}, NumberRange{0, 0xffff, 1, NumberStyle::code_address}};
  code_offset = {
      "pc24", "a code address", {}, NumberRange{-0x800000, 0x7fffff, 1, NumberStyle::code_address, true}};
  far_code_offset = {
      "pc28", "a code address", {}, NumberRange{-0x8000000, 0x7ffffff, 1, NumberStyle::code_address, true}};
  signed8 = signed_kind(8);
  signed11 = signed_kind(11);
  signed12 = signed_kind(12);
  signed16 = signed_kind(16);
  signed17 = signed_kind(17);
  signed24 = signed_kind(24);
  signed27 = signed_kind(27);
  signed28 = signed_kind(28);
  byte = pattern_kind(8);
  half = pattern_kind(16);
  word = pattern_kind(32);

  const Conditions on_zero{z, nz, xz, xnz};
  const Conditions on_source{Condition::always, sz, snz, spl, smi};
  const Conditions on_logic = on_zero + on_source + Conditions{pl, mi};
  const Conditions on_sum = on_logic + Conditions{c, nc, ov, nov};
  // Of two names for one code, a decoded instruction gets the first.
  const Conditions on_difference = on_logic + Conditions{eq,  neq,  ltu,  leu,  gtu,  geu, lts, les, gts,
                                                         ges, xleu, xgtu, xles, xgts, c,   nc,  ov,  nov};
  const Conditions on_shift = on_logic + Conditions{e, o, se, so};
  never = condition_kind("false", {Condition::never});
  always = condition_kind("true", {Condition::always});
  constant = condition_kind("true_false_cc", {Condition::always, Condition::never});
  zero_test = condition_kind("set_cc", on_zero);
  difference_test = condition_kind("sub_set_cc", on_zero + Conditions{eq, neq});
  sum_jump =
      condition_kind("add_cc", on_sum + Conditions{nc5, nc6, nc7, nc8, nc9, nc10, nc11, nc12, nc13, nc14});
  difference_jump = condition_kind("sub_cc", on_difference);
  logic_jump = condition_kind("log_cc", on_logic);
  shift_jump = condition_kind("shift_cc", on_shift + Conditions{sh32, nsh32});
  immediate_shift_jump = condition_kind("imm_shift_cc", on_shift);
  count_jump = condition_kind("count_cc", on_zero + on_source + Conditions{max, nmax});
  product_jump = condition_kind("mul_cc", on_zero + on_source + Conditions{small, large});
  source_jump = condition_kind("source_cc", on_source);
  divide_jump = condition_kind("div_cc", on_source + Conditions{Condition::never});
  tasklet_jump = condition_kind("boot_cc", on_zero + on_source + Conditions{Condition::never});
  acquire_jump = condition_kind("acquire_cc", {z, nz, Condition::always});
  release_jump = condition_kind("release_cc", {nz});
}

const OperandKinds& operand_kinds() {
  // Never destroyed, since a host's exit handler may disassemble.
  static const OperandKinds& kinds = *new OperandKinds;
  return kinds;
}

}  // namespace tilevm::dpu
