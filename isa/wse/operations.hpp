#pragma once

// The wafer's operations beyond the shared core. Scalar meanings also ask their machine for
//
//   SingleFormat single_format()     HalfFormat half_format()     bool check_divisor(Word)
//
// A machine with symbolic words has formats of its own, which decode them to symbolic floats.
//
// Everything that reaches tasks, descriptors or the fabric is one meaning, System, which the PE carries out.

#include "tilevm/isa/core/custom.hpp"
#include "tilevm/isa/core/operations.hpp"
#include "tilevm/isa/wse/half_format.hpp"
#include "tilevm/isa/wse/registers.hpp"
#include "tilevm/isa/wse/vector.hpp"

namespace tilevm::wse {

using core::compute;

// A DSR, or data structure register, holds an operand of vector instructions. There are three files of them:
// dest, src0 and src1. As operands, 0 to 2 are the compiler's own DSR of each file, and a file's DSR n is 3 *
// (n + 1) + the file.
inline constexpr std::uint8_t dsr_files = 3;
inline constexpr std::uint8_t dsrs_in_file = 48;

// Which instruction a System operation is. It is kept in the operation's `condition`. The sources are
// registers `a` and `b`; an `x` operand is `b` plus `imm`.
// clang-format off
enum class Service : std::uint8_t {
  trap, pe_x, pe_y, pe_constant, random16, set_prng, timestamp, get_config, set_config, put_character,
  bind_local, bind_data, bind_control, bind_teardown, bind_empty, activate, block, unblock,
  flush_input, flush_output, unblock_host,
  load_dsr, load_dsr_value, load_dsr_pointer, store_dsr, set_dsr_address, set_dsr_extent, set_dsr_stride,
  vector, drop_data, options, index, result, count, get_element, put_element,
};
// clang-format on

struct System {
  static constexpr void execute(auto& machine, const Operation& op) { machine.system(op); }
};

// Form::traits: what an instruction is to the timing model.
enum class Unit : std::uint8_t {
  integer,
  floating,
  divider,
  float_divider,
  root,
  load,
  store,
  jump,
  branch,
  repeat,
  timestamp,
  descriptor,
  descriptor_field,
  vector,
  custom,
  none
};

// A function of two words, applied to their low halves.
template <class Narrow, class Function>
struct OnLow {
  static constexpr auto of(auto a, auto b) {
    return compute<Function>(compute<core::Extend<Narrow>>(a), compute<core::Extend<Narrow>>(b));
  }
};

template <class Function>
using Signed16 = OnLow<std::int16_t, Function>;
template <class Function>
using Unsigned16 = OnLow<std::uint16_t, Function>;

template <class Function>
struct Swapped {
  static constexpr auto of(auto a, auto b) { return compute<Function>(b, a); }
};

using Above = Swapped<core::Below>;
using NotAbove = Swapped<core::NotBelow>;
using Greater = Swapped<core::Less>;
using NotGreater = Swapped<core::NotLess>;

// The first source if the comparison holds, and otherwise the second.
template <class Comparison>
struct FirstIf {
  static constexpr auto of(auto a, auto b) { return core::select(compute<Comparison>(a, b), a, b); }
};

using MinimumUnsigned = FirstIf<core::Below>;
using MaximumUnsigned = FirstIf<Above>;

// clang-format off
struct HighProduct { static constexpr Word of(Word a, Word b) { return std::uint64_t{a} * b >> 32; } };
struct CountTrailingZeros { static constexpr Word of(Word a) { return std::countr_zero(a); } };
template <Word mask> struct ClearBits { static constexpr auto of(auto a) { return a & ~mask; } };
template <Word mask> struct FlipBits { static constexpr auto of(auto a) { return a ^ mask; } };
// clang-format on

struct HighProductSigned {
  static constexpr Word of(Word a, Word b) {
    return static_cast<Word>(std::int64_t{core::as_signed(a)} * core::as_signed(b) >> 32);
  }
};

// Division is done in 64 bits, where the most negative number over -1 does not overflow.
template <class Integer, class Function>
struct Dividing {
  static constexpr Word operand_bits = std::numeric_limits<std::make_unsigned_t<Integer>>::max();

  static constexpr Word of(Word a, Word b) {
    const std::int64_t divisor = static_cast<Integer>(b);
    return divisor == 0 ? 0 : static_cast<Word>(Function{}(static_cast<Integer>(a), divisor));
  }
};

template <class Integer>
using Quotient = Dividing<Integer, std::divides<>>;
template <class Integer>
using Remainder = Dividing<Integer, std::modulus<>>;

template <class Function, class Source>
struct Division {
  static constexpr void execute(auto& machine, const Operation& op) {
    const auto divisor = Source::of(machine, op);
    if (machine.check_divisor(divisor & Function::operand_bits))
      machine.write(op.d, compute<Function>(machine.read(op.a), divisor));
  }
};

struct Select {
  static constexpr void execute(auto& machine, const Operation& op) {
    machine.write(op.d, core::select(machine.read(op.c) & 1U, machine.read(op.a), machine.read(op.b)));
  }
};

// How a register's bits are taken as a number, and a number put back.
struct Single {
  static constexpr auto from(auto& machine, auto bits) { return machine.single_format().decode(bits); }
  static constexpr auto to(auto& machine, auto value) { return machine.single_format().encode(value); }
  static constexpr auto fused(auto a, auto b, auto c) { return fused_singles(a, b, c); }
};

struct Half {
  static constexpr auto from(auto& machine, auto bits) { return machine.half_format().decode(bits); }
  static constexpr auto to(auto& machine, auto value) { return machine.half_format().encode(value); }
  static constexpr double fused(float a, float b, float c) { return fused_halves(a, b, c); }
};

// Integers as a format of conversions, which go through a single.
template <class Type>
struct Integer {
  struct ToSingle {
    static constexpr Word of(Word bits) { return float_result(static_cast<float>(static_cast<Type>(bits))); }
  };
  struct FromSingle {
    static constexpr Word of(Word bits) { return truncated<Type>(as_float(bits)); }
  };

  static constexpr auto from(auto& machine, auto bits) {
    return Single::from(machine, compute<ToSingle>(bits));
  }
  static constexpr auto to(auto& machine, auto value) {
    return compute<FromSingle>(Single::to(machine, value));
  }
};

// The result format of a comparison: 1 or 0.
struct Truth {
  static constexpr auto to(auto&, auto holds) { return as_word(holds); }
};

// clang-format off
struct Identity { constexpr auto operator()(auto a, auto) const { return a; } };
struct SquareRoot { auto operator()(auto a, auto) const { return square_root(a); } };
struct Lesser { constexpr auto operator()(auto a, auto b) const { return lesser_of(a, b); } };
struct Larger { constexpr auto operator()(auto a, auto b) const { return greater_of(a, b); } };
struct Unordered { auto operator()(auto a, auto b) const { return is_nan(a) || is_nan(b); } };
// clang-format on

// d = Function(a, b), with the sources read in the format `From` and the result written in `To`.
template <class Function, class From, class To = From>
struct Float {
  static constexpr void execute(auto& machine, const Operation& op) {
    const auto a = From::from(machine, machine.read(op.a));
    const auto b = From::from(machine, machine.read(op.b));
    machine.write(op.d, To::to(machine, Function{}(a, b)));
  }
};

// d = a * b + c, rounded once.
template <class Format>
struct MultiplyAdd {
  static constexpr void execute(auto& machine, const Operation& op) {
    const auto source = [&](std::uint8_t number) { return Format::from(machine, machine.read(number)); };
    machine.write(op.d, Format::to(machine, Format::fused(source(op.a), source(op.b), source(op.c))));
  }
};

template <class Format>
using FloatOperations =
    OperationSet<Float<std::plus<>, Format>, Float<std::minus<>, Format>, Float<std::multiplies<>, Format>,
                 Float<std::divides<>, Format>, Float<Lesser, Format>, Float<Larger, Format>,
                 Float<SquareRoot, Format>, Float<std::equal_to<>, Format, Truth>,
                 Float<std::less<>, Format, Truth>, Float<std::less_equal<>, Format, Truth>,
                 Float<Unordered, Format, Truth>>;

template <template <class, class> class Shape>
using FurtherComparisons =
    core::WithBothSources<Shape, Above, NotAbove, Greater, NotGreater, Unsigned16<core::Equal>,
                          Unsigned16<core::NotEqual>, Unsigned16<core::Below>, Unsigned16<core::NotBelow>,
                          Unsigned16<Above>, Unsigned16<NotAbove>, Signed16<core::Less>,
                          Signed16<core::NotLess>, Signed16<Greater>, Signed16<NotGreater>>;

template <class... Integers>
using Divisions = core::WithBothSources<Division, Quotient<Integers>..., Remainder<Integers>...>;

using Operations = Join<
    core::Operations, OperationSet<System, Select, core::Custom>, FurtherComparisons<core::Binary>,
    FurtherComparisons<core::Branch>,
    core::WithBothSources<core::Binary, MinimumUnsigned, MaximumUnsigned, HighProduct, HighProductSigned,
                          Unsigned16<core::ShiftRight>, Signed16<core::ShiftRightSigned>,
                          Signed16<core::Minimum>, Signed16<core::Maximum>, Unsigned16<MinimumUnsigned>,
                          Unsigned16<MaximumUnsigned>>,
    Divisions<std::int32_t, std::uint32_t, std::int16_t, std::uint16_t>, FloatOperations<Single>,
    FloatOperations<Half>,
    OperationSet<
        core::Unary<CountTrailingZeros>, core::Unary<ClearBits<0x8000'0000>>,
        core::Unary<FlipBits<0x8000'0000>>, core::Unary<ClearBits<0x8000>>, core::Unary<FlipBits<0x8000>>,
        MultiplyAdd<Single>, MultiplyAdd<Half>, Float<Identity, Half, Single>, Float<Identity, Single, Half>,
        Float<Identity, Integer<std::int32_t>, Single>, Float<Identity, Integer<std::uint32_t>, Single>,
        Float<Identity, Single, Integer<std::int32_t>>, Float<Identity, Single, Integer<std::uint32_t>>>>;

template <class Meaning>
inline constexpr Opcode opcode_of = Operations::opcode<Meaning>();

}  // namespace tilevm::wse
