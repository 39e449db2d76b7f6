#pragma once

// A value says where its bits are, and reads them only when asked. So naming a 60 MB array costs nothing.

#include "tilevm/runtime/inspect/values/frame.hpp"
#include "tilevm/runtime/inspect/values/type.hpp"

namespace tilevm::values {

// Why some bits of a value cannot be shown.
enum class Absence : std::uint8_t {
  optimised_out,
  // They were in a register that a callee may have overwritten.
  not_saved,
  // They lie in a stack frame that the prologue has yet to fill, or that the epilogue has given back.
  no_frame,
  // A comptime value that the image does not hold, since it is too large or differs between too many PEs.
  not_recorded,
};

// "optimised out", "not saved" and so on.
std::string_view describe(Absence absence);

// What the user should know of a value in optimised code.
enum class Caveat : std::uint8_t {
  none,
  // It was read from a global whose newest value may be only in a register.
  may_be_stale,
  // It has just been assigned, and the code may go on with a copy of the old value.
  may_be_ignored,
};

std::string_view describe(Caveat caveat);

// Consecutive bits of a value that are in one place.
struct Piece {
  enum class Kind : std::uint8_t { absent, constant, memory, in_register };

  Kind kind = Kind::absent;
  std::uint64_t bits = 0;
  // A constant's bits, of which there are at most 64; an address; or an index into ThreadView::registers.
  std::uint64_t number = 0;
  // Where the piece begins within the byte at that address, or within that register.
  std::uint32_t first_bit = 0;
  Space space = 0;
  Absence absence = Absence::optimised_out;
};

// It belongs to the Frame that it came from, unless it is all in memory or a `snapshot`.
struct Value {
  const Type* type = nullptr;
  // From the lowest bit up. A bit field has fewer bits than its type, and a scalar in a register has all 32.
  std::vector<Piece> pieces;
  Caveat caveat = Caveat::none;
};

struct NamedValue {
  std::string name;
  Value value;
};

struct Address {
  Space space = 0;
  std::uint32_t offset = 0;
};

Value constant(const Type* type, std::uint64_t bits);
Value from_bytes(const Type* type, ByteView bytes);
Value in_memory(const Type* type, Address address);
Value absent(const Type* type, Absence absence);
// The value of a type that is made of some of another's bits.
Value slice(const Value& whole, const Type* type, std::uint64_t first_bit, std::uint64_t bits);

std::uint64_t bits_in(const Value& value);
// None unless the whole value is in memory, and begins at a byte.
std::optional<Address> address_of(const Value& value);
// Why the first of the value's missing bits is missing, if any is.
std::optional<Absence> absence_of(const Value& value);
// Whether all of the value is in memory or in registers.
bool is_assignable(const Value& value);

// A scalar of up to 64 bits: an integer extended by its sign, or a float's encoding.
std::uint64_t read_bits(const Frame& frame, const Value& value);
// Sets a scalar of up to 64 bits.
void write_bits(const Frame& frame, const Value& value, std::uint64_t bits);
// A copy of the value as it is now, which needs no frame and no longer changes: a watchpoint's old value.
Value snapshot(const Frame& frame, const Value& value);
// Copies the bits of one value into another of the same size.
void copy(const Frame& frame, const Value& to, const Value& from);

// What a pointer points to, and the elements after it.
Value pointee(const Frame& frame, const Value& pointer, std::int64_t index = 0);
Value element_of(const Value& array, std::uint64_t index);
// Also looks inside anonymous members.
std::optional<Value> member_of(const Value& structure, std::string_view name);

// A value's children are an array's elements, named "[0]" and so on; a structure's members; or the target of
// a pointer that is not null, named "*".
std::uint32_t child_count(const Frame& frame, const Value& value);
std::vector<NamedValue> children(const Frame& frame, const Value& value, std::uint32_t first = 0,
                                 std::uint32_t most = UINT32_MAX);

}  // namespace tilevm::values
