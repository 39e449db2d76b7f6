#include "tilevm/runtime/inspect/values/location.hpp"

#include <algorithm>
#include <cstring>

#include "tilevm/isa/debug_annotations.hpp"
#include "tilevm/runtime/inspect/values/variables.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::values {
namespace {

using Step = Location::Step;

// Older releases of libdw have no name for it.
constexpr int llvm_annotation_tag = 0x6000;
constexpr std::uint64_t first_dropped_address = 0xfffffffe;

std::vector<Step> steps_of(Dwarf_Attribute& attribute, std::span<Dwarf_Op> operations) {
  std::vector<Step> steps;
  for (Dwarf_Op& operation : operations) {
    Dwarf_Block block;
    if (operation.atom == DW_OP_implicit_value &&
        dwarf_getlocation_implicit_value(&attribute, &operation, &block) == 0 && block.length <= 8) {
      steps.push_back({DW_OP_constu});
      std::memcpy(&steps.back().first, block.data, block.length);
      steps.push_back({DW_OP_stack_value});
    } else {
      steps.push_back({operation.atom, operation.number, operation.number2});
    }
  }
  return steps;
}

Bytes constant_of(Dwarf_Die variable) {
  Dwarf_Attribute attribute;
  Dwarf_Block block;
  if (dwarf_formblock(dwarf_attr_integrate(&variable, DW_AT_const_value, &attribute), &block) == 0)
    return {block.data, block.data + block.length};
  Bytes bytes;
  if (const std::optional<std::uint64_t> number = number_of(variable, DW_AT_const_value))
    append_record(bytes, *number);
  return bytes;
}

// Evaluates the part of a location expression that describes one piece.
class PieceEvaluator {
 public:
  PieceEvaluator(const Frame& frame, const Activation& activation) : frame_(frame), activation_(activation) {}

  // The piece's size is not set, except that a register or a computed number has its own.
  Piece evaluate(std::span<const Step> steps) {
    if (steps.empty()) return {};
    const Step& first = steps.front();
    if (steps.size() == 1 && first.code >= DW_OP_reg0 && first.code <= DW_OP_reg31)
      return register_piece(frame_, first.code - DW_OP_reg0);
    const bool is_number = steps.back().code == DW_OP_stack_value;
    for (const Step& step : steps.first(steps.size() - (is_number ? 1 : 0)))
      if (!apply(step)) return {.absence = absence_};
    if (stack_.empty()) return {};
    const Entry& top = stack_.back();
    if (is_number) return {Piece::Kind::constant, top.is_exact ? 64U : 32U, top.number};
    return {Piece::Kind::memory, 0, as_address(top), 0, top.space};
  }

 private:
  struct Entry {
    std::uint64_t number = 0;
    // All 64 bits are right. A register's value is not exact until it is masked, since the bits above a
    // narrow value may be left over from something else.
    bool is_exact = true;
    Space space = 0;
  };

  bool is_csl() const { return frame_.variables.language() == Language::csl; }
  std::uint64_t as_address(const Entry& entry) const {
    return wrapped(entry.number, is_csl() ? 16 : 32, false);
  }

  // These return false if the value cannot be had.
  bool apply(const Step& step) {
    if (step.code >= DW_OP_breg0 && step.code <= DW_OP_breg31)
      return push_register(step.code - DW_OP_breg0, step.first);
    if (step.code >= DW_OP_lit0 && step.code <= DW_OP_lit31)
      return push({std::uint64_t{step.code} - DW_OP_lit0});
    if (step.code >= DW_OP_const1u && step.code <= DW_OP_consts) return push({step.first});
    if (step.code == DW_OP_fbreg)
      return activation_.frame_base && push_register(*activation_.frame_base, step.first);
    if (step.code == DW_OP_addr) {
      const std::optional<Address> address = guest_address(frame_.variables.outline(), step.first);
      return address && push({address->offset, true, address->space});
    }
    if (stack_.empty()) return false;
    Entry& top = stack_.back();
    switch (step.code) {
      case DW_OP_plus_uconst: top.number += step.first; return true;
      case DW_OP_not: top.number = ~top.number; return true;
      case DW_OP_neg: top.number = 0 - top.number; return true;
      case DW_OP_deref: return load(top, 4);
      case DW_OP_deref_size: return load(top, step.first);
      default: break;
    }
    const Entry right = top;
    stack_.pop_back();
    return !stack_.empty() && combine(step.code, stack_.back(), right);
  }

  bool push(Entry entry) {
    stack_.push_back(entry);
    return true;
  }

  bool push_register(std::uint64_t number, std::uint64_t offset) {
    const std::optional<CallFrame>& call = frame_.call;
    absence_ = Absence::no_frame;
    if (number == activation_.frame_base && !activation_.has_frame) return false;
    absence_ = Absence::not_saved;
    if (!call || number >= frame_registers || (call->known >> number & 1) == 0) return false;
    absence_ = Absence::optimised_out;
    return push({call->registers[number] + offset, false});
  }

  bool load(Entry& entry, std::uint64_t size) const {
    if (size > 4) return false;
    std::uint32_t word = 0;
    try {
      frame_.thread.read(entry.space, static_cast<std::uint32_t>(as_address(entry)),
                         bytes_in(word).first(size));
    } catch (const Error&) {
      return false;
    }
    entry = {word, size < 4};
    return true;
  }

  bool combine(std::uint8_t code, Entry& left, const Entry& right) const {
    const bool is_mask = code == DW_OP_and && right.is_exact && right.number <= UINT32_MAX;
    switch (code) {
      case DW_OP_plus: left.number += right.number; break;
      case DW_OP_minus: left.number -= right.number; break;
      case DW_OP_mul: left.number *= right.number; break;
      case DW_OP_and: left.number &= right.number; break;
      case DW_OP_or: left.number |= right.number; break;
      case DW_OP_xor: left.number ^= right.number; break;
      default: return right.is_exact && shift_or_divide(code, left, static_cast<std::int64_t>(right.number));
    }
    left.is_exact = is_mask || (left.is_exact && right.is_exact);
    return true;
  }

  bool shift_or_divide(std::uint8_t code, Entry& left, std::int64_t right) const {
    const bool is_shift = code == DW_OP_shl || code == DW_OP_shr || code == DW_OP_shra;
    if (is_shift ? right < 0 || right >= 64 : right == 0 || (code != DW_OP_div && code != DW_OP_mod))
      return false;
    if (code == DW_OP_shl) {
      left.number <<= right;
      return true;
    }
    // The others bring upper bits down. Our code generator masks a value first, where it knows the width.
    if (!left.is_exact) return false;
    const auto value = static_cast<std::int64_t>(left.number);
    if (code == DW_OP_shr)
      left.number >>= right;
    else if (code == DW_OP_shra)
      left.number = static_cast<std::uint64_t>(value >> right);
    else if (right == -1)
      left.number = code == DW_OP_div ? 0 - left.number : 0;
    else
      left.number = static_cast<std::uint64_t>(code == DW_OP_div ? value / right : value % right);
    return true;
  }

  const Frame& frame_;
  const Activation& activation_;
  std::vector<Entry> stack_;
  Absence absence_ = Absence::optimised_out;
};

// Appends `bits` of a piece. Those that a register or a number does not have are missing.
void append_piece(Value& value, Piece piece, std::uint64_t first_bit, std::uint64_t bits) {
  if (piece.bits == 0) piece.bits = first_bit + bits;
  Value whole{value.type, {piece}};
  if (piece.bits < first_bit + bits) whole.pieces.push_back({.bits = first_bit + bits - piece.bits});
  for (const Piece& part : slice(whole, value.type, first_bit, bits).pieces) value.pieces.push_back(part);
}

Value evaluate_steps(const Frame& frame, const Activation& activation, const Type* type,
                     std::span<const Step> steps) {
  const std::uint64_t size = std::uint64_t{8} * type->size;
  Value value{type};
  std::uint64_t done = 0;
  std::size_t start = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (step.code != DW_OP_piece && step.code != DW_OP_bit_piece) continue;
    const bool counts_bits = step.code == DW_OP_bit_piece;
    const std::uint64_t bits = std::min(counts_bits ? step.first : 8 * step.first, size - done);
    append_piece(value, PieceEvaluator(frame, activation).evaluate(steps.subspan(start, index - start)),
                 counts_bits ? step.second % 64 : 0, bits);
    done += bits;
    start = index + 1;
  }
  if (start != 0) {
    if (done < size) value.pieces.push_back({.bits = size - done});
    return value;
  }
  const Piece whole = PieceEvaluator(frame, activation).evaluate(steps);
  if (whole.kind == Piece::Kind::absent) return absent(type, whole.absence);
  // A narrow scalar keeps all of its register, so that setting it extends it as the code may expect.
  append_piece(value, whole, 0,
               type->is_scalar() && whole.bits == 32 ? std::max<std::uint64_t>(size, 32) : size);
  return value;
}

// One "OFFSET,SIZE,NUMBER[,SYMBOL]" of an annotation.
struct ComptimePart {
  std::uint64_t first_bit = 0;
  std::uint64_t bits = 0;
  std::optional<std::uint64_t> number;
};

ComptimePart comptime_part(const Frame& frame, std::string_view text) {
  const std::vector<std::string> fields = split(text, ",");
  if (fields.size() < 3) return {};
  ComptimePart part{std::uint64_t{8} * parse_number<std::uint32_t>(fields[0]).value_or(0),
                    std::uint64_t{8} * parse_number<std::uint32_t>(fields[1]).value_or(0),
                    parse_number<std::int64_t>(fields[2])};
  if (fields[2].starts_with(annotation::pe_constant)) {
    const std::span<const std::uint32_t> constants = frame.thread.constants();
    const std::size_t index =
        parse_number<std::size_t>(std::string_view(fields[2]).substr(1)).value_or(SIZE_MAX);
    if (index < constants.size()) part.number = wrapped(constants[index], 32, true);
  }
  if (part.number && fields.size() > 3) {
    const Symbol* symbol = frame.variables.outline().find_symbol(fields[3]);
    part.number = symbol != nullptr ? std::optional(*part.number + symbol->address) : std::nullopt;
  }
  return part;
}

// Replaces the parts of a value that an annotation gives. They are in order.
Value with_comptime_parts(const Frame& frame, const Value& rest, std::string_view parts) {
  const std::uint64_t size = std::uint64_t{8} * rest.type->size;
  Value value{rest.type};
  std::uint64_t done = 0;
  const auto keep_up_to = [&](std::uint64_t end) {
    if (end == done) return;
    for (const Piece& piece : slice(rest, rest.type, done, end - done).pieces) value.pieces.push_back(piece);
  };
  for (const std::string& text : split(parts, " ")) {
    const ComptimePart part = comptime_part(frame, text);
    if (part.first_bit < done || part.first_bit + part.bits > size)
      return absent(rest.type, Absence::not_recorded);
    keep_up_to(part.first_bit);
    if (!part.number) value.pieces.push_back({.bits = part.bits, .absence = Absence::not_recorded});
    for (std::uint64_t bit = 0; part.number && bit < part.bits; bit += 64) {
      const std::uint64_t extension = wrapped(*part.number >> 63, 1, true);
      value.pieces.push_back({Piece::Kind::constant, std::min<std::uint64_t>(64, part.bits - bit),
                              bit == 0 ? *part.number : extension});
    }
    done = part.first_bit + part.bits;
  }
  keep_up_to(size);
  return value;
}

}  // namespace

Location::Location(Dwarf_Die variable) : constant_(constant_of(variable)) {
  for (const Dwarf_Die& child : entries_in(entry_of(variable, DW_AT_abstract_origin).value_or(variable))) {
    const std::string name = tag_of(child) == llvm_annotation_tag ? string_of(child, DW_AT_name) : "";
    if (name == annotation::value) comptime_value_ = string_of(child, DW_AT_const_value);
    if (name == annotation::address) comptime_address_ = string_of(child, DW_AT_const_value);
  }
  Dwarf_Attribute attribute;
  if (dwarf_attr(&variable, DW_AT_location, &attribute) == nullptr) return;
  is_list_ = dwarf_whatform(&attribute) == DW_FORM_sec_offset;
  Dwarf_Addr base = 0;
  CodeRange range;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &range.begin, &range.end,
                                                           &operations, &count)) > 0;)
    entries_.push_back({range, steps_of(attribute, {operations, count})});
}

std::optional<std::uint64_t> Location::fixed_address() const {
  if (is_list_ || entries_.empty() || entries_[0].steps.size() != 1 ||
      entries_[0].steps[0].code != DW_OP_addr)
    return std::nullopt;
  return entries_[0].steps[0].first;
}

bool Location::lists(std::uint64_t pc) const {
  return is_list_ && std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.range.holds(pc); });
}

Value Location::evaluate(const Frame& frame, const Activation& activation, const Type* type) const {
  if (!comptime_address_.empty()) {
    const std::optional<std::uint64_t> address = comptime_part(frame, comptime_address_).number;
    if (!address) return absent(type, Absence::not_recorded);
    return in_memory(type, {0, static_cast<std::uint16_t>(*address)});
  }
  const auto entry =
      std::ranges::find_if(entries_, [&](const Entry& each) { return each.range.holds(activation.pc); });
  Value value = absent(type, Absence::optimised_out);
  if (!comptime_value_.empty()) {
    // Only a location in pieces says anything of such a variable. Any other is the compiler's dummy.
    if (entry != entries_.end() && std::ranges::count(entry->steps, DW_OP_piece, &Step::code) != 0)
      value = evaluate_steps(frame, activation, type, entry->steps);
    return with_comptime_parts(frame, value, comptime_value_);
  }
  if (entry != entries_.end()) return evaluate_steps(frame, activation, type, entry->steps);
  return constant_.empty() ? value
                           : slice(from_bytes(type, constant_), type, 0, std::uint64_t{8} * type->size);
}

std::optional<Address> guest_address(const Program& program, std::uint64_t elf_address) {
  if (elf_address >= first_dropped_address) return std::nullopt;
  const std::vector<AddressSpace>& spaces = program.chip->spaces;
  Space space = 0;
  for (std::size_t other = 1; other < spaces.size(); ++other)
    if (spaces[other].elf_base <= elf_address && spaces[other].elf_base > spaces[space].elf_base)
      space = static_cast<Space>(other);
  const std::uint32_t scale = space == program.chip->code_space ? program.debug_address_scale : 1;
  return Address{space, static_cast<std::uint32_t>(elf_address - spaces[space].elf_base) / scale};
}

Piece register_piece(const Frame& frame, std::uint64_t number) {
  const std::optional<CallFrame>& call = frame.call;
  if (!call || number >= frame_registers || (call->known >> number & 1) == 0)
    return {.absence = Absence::not_saved};
  if (const std::optional<std::uint32_t> slot = call->saved_at[number])
    return {Piece::Kind::memory, 32, *slot};
  if (!call->is_innermost) {
    // An outer frame's stack pointer is computed, and is nowhere.
    const std::vector<RegisterValue> live = frame.thread.registers();
    if (number >= live.size() || live[number].value != call->registers[number])
      return {Piece::Kind::constant, 32, call->registers[number]};
  }
  return {Piece::Kind::in_register, 32, number};
}

}  // namespace tilevm::values
