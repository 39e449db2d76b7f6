#pragma once

// The types of C and CSL, as the debugger needs them. Typedefs and qualifiers survive only in names.

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tilevm/isa/chip.hpp"
#include "tilevm/isa/element_type.hpp"

namespace tilevm::values {

// Assembly counts as C.
enum class Language : std::uint8_t { c, csl };

struct Type;

struct Member {
  // Empty for C's anonymous structures and unions.
  std::string name;
  const Type* type = nullptr;
  std::uint64_t bit_offset = 0;
  // A bit field has fewer than its type.
  std::uint64_t bits = 0;
};

struct Enumerator {
  std::string name;
  std::uint64_t value = 0;
};

struct Type {
  // `opaque` is `void`, or a type whose layout is unknown. A union is a structure whose members overlap.
  enum class Kind : std::uint8_t {
    opaque,
    boolean,
    integer,
    enumeration,
    floating,
    pointer,
    array,
    structure,
    function
  };
  // How a number is shown or, for the wafer's two further 16-bit floats, encoded.
  enum class Style : std::uint8_t { plain, character, hex, cb16, bf16 };

  Kind kind = Kind::opaque;
  std::string name;
  // In bytes.
  std::uint32_t size = 0;
  // The bits of a scalar that count, such as 3 for CSL's `u3`.
  std::uint32_t bits = 0;
  bool is_signed = false;
  Style style = Style::plain;
  // CSL's `comptime_int` and `comptime_float`, which take the type of the other operand.
  bool is_comptime = false;
  // A pointer's target or an array's element.
  const Type* element = nullptr;
  // The memory that a pointer leads to.
  Space space = 0;
  // An array's length, if it is known.
  std::optional<std::uint32_t> count;
  // The hidden variable that holds the length of C's variable-length array.
  std::string count_variable;
  std::vector<Member> members;
  std::vector<Enumerator> enumerators;

  bool is(Kind other) const { return kind == other; }
  bool is_integral() const { return is(Kind::boolean) || is(Kind::integer) || is(Kind::enumeration); }
  bool is_number() const { return is_integral() || is(Kind::floating); }
  bool is_scalar() const { return is_number() || is(Kind::pointer); }
};

// The number with only its low `bits`, extended by its sign if it has one.
std::uint64_t wrapped(std::uint64_t number, std::uint64_t bits, bool is_signed);
// Between a float type's encoding and its value. Encoding rounds to nearest.
double decode_float(const Type& type, std::uint64_t bits);
std::uint64_t encode_float(const Type& type, double value);

// Owns a program's types, and makes those that expressions need. A type lives as long as its table.
class TypeTable {
 public:
  explicit TypeTable(Language language) : language_(language) {}

  Language language() const { return language_; }
  Type& add(Type type) { return types_.emplace_back(std::move(type)); }

  const Type* nothing();
  const Type* function();
  const Type* boolean();
  const Type* integer(std::uint32_t bits, bool is_signed);
  const Type* floating(std::uint32_t bits, Type::Style style = Type::Style::plain);
  const Type* comptime_int();
  const Type* comptime_float();
  const Type* element(ElementType type);
  // A pointer of CSL that `is_many` is written `[*]T`.
  const Type* pointer_to(const Type* target, Space space, bool is_many = false);
  const Type* array_of(const Type* element, std::optional<std::uint32_t> count);
  // `f32`, `u7`, `bool`, "unsigned long" and so on. Null for any other name.
  const Type* builtin(std::string_view name);

 private:
  const Type* intern(Type type);

  Language language_;
  std::deque<Type> types_;
  std::map<std::tuple<std::string, const Type*, Space>, const Type*> interned_;
  // By the sign and the width, since a breakpoint's condition asks for these all the time.
  std::array<std::array<const Type*, 65>, 2> integers_{};
};

}  // namespace tilevm::values
