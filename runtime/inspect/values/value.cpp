#include "tilevm/runtime/inspect/values/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "tilevm/runtime/inspect/values/variables.hpp"

namespace tilevm::values {
namespace {

constexpr std::uint64_t largest_snapshot = 1 << 20;
// Bounds the search through anonymous members, which a damaged image can nest without end.
constexpr int deepest_anonymous_member = 5;

// Some of a piece's bits, from `skipped` on.
Piece part_of(Piece piece, std::uint64_t skipped, std::uint64_t bits) {
  piece.bits = bits;
  if (piece.kind == Piece::Kind::constant) {
    piece.number >>= skipped;
  } else if (piece.kind == Piece::Kind::memory) {
    piece.number += (piece.first_bit + skipped) / 8;
    piece.first_bit = (piece.first_bit + skipped) % 8;
  } else {
    piece.first_bit += skipped;
  }
  return piece;
}

std::uint32_t live_register(const Frame& frame, std::uint64_t index) {
  const std::vector<RegisterValue> registers = frame.thread.registers();
  if (index >= registers.size()) fail({}, "this thread has no register {}", index);
  return registers[index].value;
}

// The bytes or the register that hold a piece of up to 64 bits.
class Container {
 public:
  Container(const Frame& frame, const Piece& piece) : frame_(frame), piece_(piece) {
    switch (piece.kind) {
      case Piece::Kind::absent: fail({}, "the value is {}", describe(piece.absence));
      case Piece::Kind::constant: bits_ = piece.number; break;
      case Piece::Kind::in_register: bits_ = live_register(frame, piece.number); break;
      case Piece::Kind::memory:
        if (piece.number > UINT32_MAX) fail({}, "there is no address {:#x}", piece.number);
        frame.thread.read(piece.space, static_cast<std::uint32_t>(piece.number), bytes());
    }
  }

  std::uint64_t read() const {
    return wrapped(static_cast<std::uint64_t>(bits_ >> piece_.first_bit), piece_.bits, false);
  }

  void write(std::uint64_t bits) {
    bits_ ^= Wide{read() ^ wrapped(bits, piece_.bits, false)} << piece_.first_bit;
    const auto where = static_cast<std::uint32_t>(piece_.number);
    if (piece_.kind == Piece::Kind::memory)
      frame_.thread.write(piece_.space, where, bytes());
    else
      frame_.thread.set_register(where, static_cast<std::uint32_t>(bits_));
  }

 private:
  // A field of 64 bits that does not begin at a byte spans nine of them.
  __extension__ using Wide = unsigned __int128;

  std::span<std::uint8_t> bytes() { return bytes_in(bits_).first((piece_.first_bit + piece_.bits + 7) / 8); }

  const Frame& frame_;
  const Piece& piece_;
  Wide bits_ = 0;
};

void require_scalar(const Type& type) {
  if (!type.is_scalar()) fail({}, "a '{}' is not a number or a pointer", type.name);
  if (type.bits > 64) fail({}, "computing with integers of more than 64 bits is not implemented");
}

void require_assignable(const Value& value) {
  if (const std::optional<Absence> absence = absence_of(value))
    fail({}, "this cannot be set, since it is {}", describe(*absence));
  if (!is_assignable(value)) fail({}, "this cannot be set, since it is not in memory or in a register");
}

std::uint64_t read_pieces(const Frame& frame, const Value& value, std::uint64_t bits) {
  std::uint64_t number = 0;
  std::uint64_t done = 0;
  for (const Piece& piece : value.pieces) {
    if (done == bits) break;
    const Piece wanted = part_of(piece, 0, std::min(piece.bits, bits - done));
    number |= Container(frame, wanted).read() << done;
    done += wanted.bits;
  }
  return number;
}

// The value has at most 64 bits.
void write_pieces(const Frame& frame, const Value& value, std::uint64_t number) {
  for (const Piece& piece : value.pieces) {
    Container(frame, piece).write(number);
    number = piece.bits < 64 ? number >> piece.bits : 0;
  }
}

Value member_value(const Value& structure, const Member& member) {
  return slice(structure, member.type, member.bit_offset, member.bits);
}

std::optional<Value> find_member(const Value& structure, std::string_view name, int depth) {
  for (const Member& member : structure.type->members) {
    if (member.name == name) return member_value(structure, member);
    if (!member.name.empty() || depth == deepest_anonymous_member) continue;
    if (auto inner = find_member(member_value(structure, member), name, depth + 1)) return inner;
  }
  return std::nullopt;
}

bool leads_somewhere(const Frame& frame, const Value& pointer) {
  if (pointer.type->element->size == 0 || absence_of(pointer)) return false;
  // A PE's first variable may be at address 0, and so may MRAM's.
  if (frame.variables.language() == Language::csl || pointer.type->space != 0) return true;
  try {
    return read_bits(frame, pointer) != 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string_view describe(Absence absence) {
  switch (absence) {
    case Absence::optimised_out: return "optimised out";
    case Absence::not_saved: return "not saved across the call";
    case Absence::no_frame: return "not available during the prologue or epilogue";
    case Absence::not_recorded: return "known only at comptime";
  }
  return {};
}

std::string_view describe(Caveat caveat) {
  switch (caveat) {
    case Caveat::none: break;
    case Caveat::may_be_stale: return "may be out of date: optimised code has yet to store it";
    case Caveat::may_be_ignored: return "optimised code may go on with a copy of the old value";
  }
  return {};
}

Value constant(const Type* type, std::uint64_t bits) {
  return {type, {{Piece::Kind::constant, std::min<std::uint64_t>(std::uint64_t{8} * type->size, 64), bits}}};
}

Value from_bytes(const Type* type, ByteView bytes) {
  Value value{type};
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    Piece& piece = value.pieces.emplace_back(
        Piece{Piece::Kind::constant, 8 * std::min<std::size_t>(8, bytes.size() - at)});
    std::memcpy(&piece.number, &bytes[at], piece.bits / 8);
  }
  return value;
}

Value in_memory(const Type* type, Address address) {
  return {type, {{Piece::Kind::memory, std::uint64_t{8} * type->size, address.offset, 0, address.space}}};
}

Value absent(const Type* type, Absence absence) {
  return {type, {{.bits = std::uint64_t{8} * std::max(type->size, 1U), .absence = absence}}};
}

Value slice(const Value& whole, const Type* type, std::uint64_t first_bit, std::uint64_t bits) {
  // Memory goes on past the value, as an array of unknown length needs.
  if (whole.pieces.size() == 1 && whole.pieces[0].kind == Piece::Kind::memory)
    return {type, {part_of(whole.pieces[0], first_bit, bits)}, whole.caveat};
  Value part{.type = type, .caveat = whole.caveat};
  for (const Piece& piece : whole.pieces) {
    if (bits == 0) break;
    if (first_bit >= piece.bits) {
      first_bit -= piece.bits;
      continue;
    }
    part.pieces.push_back(part_of(piece, first_bit, std::min(bits, piece.bits - first_bit)));
    bits -= part.pieces.back().bits;
    first_bit = 0;
  }
  if (bits != 0) part.pieces.push_back({.bits = bits});
  return part;
}

std::uint64_t bits_in(const Value& value) {
  std::uint64_t bits = 0;
  for (const Piece& piece : value.pieces) bits += piece.bits;
  return bits;
}

std::optional<Address> address_of(const Value& value) {
  if (value.pieces.size() != 1) return std::nullopt;
  const Piece& piece = value.pieces[0];
  const bool is_whole_bytes = piece.first_bit == 0 && piece.bits == std::uint64_t{8} * value.type->size;
  if (piece.kind != Piece::Kind::memory || !is_whole_bytes || piece.number > UINT32_MAX) return std::nullopt;
  return Address{piece.space, static_cast<std::uint32_t>(piece.number)};
}

std::optional<Absence> absence_of(const Value& value) {
  const auto missing = std::ranges::find(value.pieces, Piece::Kind::absent, &Piece::kind);
  return missing == value.pieces.end() ? std::nullopt : std::optional(missing->absence);
}

bool is_assignable(const Value& value) {
  return !value.type->is(Type::Kind::function) && std::ranges::all_of(value.pieces, [](const Piece& piece) {
    return piece.kind == Piece::Kind::memory || piece.kind == Piece::Kind::in_register;
  });
}

std::uint64_t read_bits(const Frame& frame, const Value& value) {
  require_scalar(*value.type);
  const std::uint64_t bits = std::min<std::uint64_t>(value.type->bits, bits_in(value));
  return wrapped(read_pieces(frame, value, bits), bits, value.type->is_signed);
}

void write_bits(const Frame& frame, const Value& value, std::uint64_t bits) {
  require_scalar(*value.type);
  require_assignable(value);
  write_pieces(frame, slice(value, value.type, 0, std::min<std::uint64_t>(bits_in(value), 64)),
               wrapped(bits, value.type->bits, value.type->is_signed));
}

Value snapshot(const Frame& frame, const Value& value) {
  if (bits_in(value) > 8 * largest_snapshot)
    fail({}, "this '{}' is too large to copy: the limit is {} bytes", value.type->name, largest_snapshot);
  if (const std::optional<Address> address = address_of(value); address && value.type->size != 0) {
    Bytes bytes(value.type->size);
    frame.thread.read(address->space, address->offset, bytes);
    return from_bytes(value.type, bytes);
  }
  Value result{value.type};
  for (const Piece& piece : value.pieces) {
    if (piece.kind == Piece::Kind::absent) {
      result.pieces.push_back(piece);
      continue;
    }
    for (std::uint64_t done = 0; done < piece.bits; done += 64) {
      const Piece word = part_of(piece, done, std::min<std::uint64_t>(piece.bits - done, 64));
      result.pieces.push_back({Piece::Kind::constant, word.bits, Container(frame, word).read()});
    }
  }
  return result;
}

void copy(const Frame& frame, const Value& to, const Value& from) {
  require_assignable(to);
  if (const std::optional<Absence> absence = absence_of(from))
    fail({}, "the value is {}", describe(*absence));
  // The two may overlap.
  const Value source = snapshot(frame, from);
  const std::uint64_t bits = bits_in(to);
  std::uint64_t done = 0;
  for (const Piece& piece : source.pieces) {
    if (done >= bits) break;
    write_pieces(frame, slice(to, to.type, done, std::min(piece.bits, bits - done)), piece.number);
    done += piece.bits;
  }
}

Value pointee(const Frame& frame, const Value& pointer, std::int64_t index) {
  const Type& type = *pointer.type;
  if (type.element->is(Type::Kind::opaque))
    throw Error(Diagnostic::error({}, "the layout of what a '{}' points to is unknown", type.name)
                    .help("cast it to another type of pointer"));
  const std::uint64_t address =
      read_bits(frame, pointer) + static_cast<std::uint64_t>(index) * type.element->size;
  return in_memory(type.element,
                   {type.space, static_cast<std::uint32_t>(wrapped(address, type.bits, false))});
}

Value element_of(const Value& array, std::uint64_t index) {
  const Type& type = *array.type;
  const std::uint32_t count = type.count.value_or(0);
  if (index >= (count == 0 ? UINT32_MAX : count))
    fail({}, "there is no element {}: the array has {}", static_cast<std::int64_t>(index), count);
  const std::uint64_t bits = std::uint64_t{8} * type.element->size;
  return slice(array, type.element, index * bits, bits);
}

std::optional<Value> member_of(const Value& structure, std::string_view name) {
  return find_member(structure, name, 0);
}

std::uint32_t child_count(const Frame& frame, const Value& value) {
  const Type& type = *value.type;
  if (type.is(Type::Kind::pointer)) return leads_somewhere(frame, value) ? 1 : 0;
  return type.is(Type::Kind::array) ? type.count.value_or(0)
                                    : static_cast<std::uint32_t>(type.members.size());
}

std::vector<NamedValue> children(const Frame& frame, const Value& value, std::uint32_t first,
                                 std::uint32_t most) {
  const Type& type = *value.type;
  const std::uint32_t count = child_count(frame, value);
  std::vector<NamedValue> found;
  for (std::uint32_t index = first; index < count && index - first < most; ++index) {
    if (type.is(Type::Kind::pointer)) {
      found.push_back({"*", pointee(frame, value)});
    } else if (type.is(Type::Kind::array)) {
      found.push_back({fmt::format("[{}]", index), element_of(value, index)});
    } else {
      const Member& member = type.members[index];
      found.push_back(
          {member.name.empty() ? fmt::format("[{}]", index) : member.name, member_value(value, member)});
    }
  }
  return found;
}

}  // namespace tilevm::values
