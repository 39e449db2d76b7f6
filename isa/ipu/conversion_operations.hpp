#pragma once

// Conversions between formats, classification, and random numbers.

#include <limits>

#include "tilevm/isa/core/half.hpp"
#include "tilevm/isa/ipu/float_operations.hpp"
#include "tilevm/isa/ipu/quarter.hpp"

namespace tilevm::ipu {

template <class Register>
struct HalvesToSingles : Portable<Register(Word)> {
  static auto of(auto& unit, const auto& halves) {
    return single_operands(unit, first_lanes(widened(halves), lanes_in<Register>));
  }
};

// The multiplication copies the half into both halves of the word.
struct SingleToHalves : Portable<Word(Word)> {
  static auto of(auto& unit, const auto& single) {
    return compute<lanes::FromWord>(compute<lanes::Lane<0>>(rounded_halves(unit, single)) * 0x1'0001U);
  }
};

struct TwoSinglesToHalves : Portable<Word(Pair)> {
  static auto of(auto& unit, const auto& singles) { return rounded_halves(unit, singles); }
};

struct FourSinglesToHalves : Portable<Pair(Quad)> {
  static auto of(auto& unit, const auto& singles) { return rounded_halves(unit, singles); }
};

template <class Integer>
struct IntegerToSingle {
  static Word of(FloatUnit&, Word value) { return bits_of(static_cast<float>(static_cast<Integer>(value))); }
};

// A single that is out of range gives the type's least value.
template <class Integer>
struct SingleToInteger {
  static Word of(FloatUnit& unit, Word single) {
    using Limits = std::numeric_limits<Integer>;
    const double rounded = std::nearbyint(single_of(single));
    if (rounded >= Limits::min() && rounded <= Limits::max())
      return static_cast<Word>(static_cast<Integer>(rounded));
    unit.raise(fp::invalid);
    return static_cast<Word>(Limits::min());
  }
};

struct RoundToIntegral {
  enum Mode : Word { nearest_even, up, down, toward_zero, nearest_away };

  static Word of(FloatUnit& unit, Word single, Selector mode) {
    const float x = single_of(single);
    check_signalling(unit, x);
    switch (mode.value) {
      case up: return bits_of(canonical(std::ceil(x)));
      case down: return bits_of(canonical(std::floor(x)));
      case toward_zero: return bits_of(canonical(std::trunc(x)));
      case nearest_away: return bits_of(canonical(std::round(x)));
      default: return bits_of(canonical(std::nearbyint(x)));
    }
  }
};

// Unsigned integers spread evenly over (-1/2, 1/2), missing zero.
template <class Register>
struct SymmetricSingles {
  static Register of(FloatUnit&, Register values) {
    const auto spread = [](Word value) { return bits_of(static_cast<float>((value + 0.5) * 0x1p-32 - 0.5)); };
    return static_cast<Register>(pair_of(spread(low_word(values)), spread(high_word(values))));
  }
};

template <class Register>
struct SymmetricHalves {
  static Register of(FloatUnit&, Register values) {
    Pair halves = 0;
    for (Word shift = 0; shift < 8 * sizeof(Register); shift += 16)
      halves |= Pair{core::to_half((static_cast<Word>(values >> shift & 0xffff) + 0.5) * 0x1p-16 - 0.5)}
                << shift;
    return static_cast<Register>(halves);
  }
};

struct TwoHalvesToQuarters {
  static Word of(FloatUnit& unit, Word halves) {
    return low_word(halves_to_quarters(unit, {halves})) * 0x1'0001;
  }
};

struct EightHalvesToQuarters {
  static Pair of(FloatUnit& unit, Quad halves) { return halves_to_quarters(unit, halves); }
};

template <class Register>
struct QuartersToHalves {
  static Register of(FloatUnit& unit, Word quarters) {
    return static_cast<Register>(
        quarters_to_halves(unit, std::is_same_v<Register, Word> ? quarters & 0xffff : quarters));
  }
};

// A float's class: 1 and 2 for signalling and quiet NaNs. From 3 on come pairs, the negative first:
// infinities, zeros, denormals and normal numbers. Graphcore's compiler and poplibs show the numbers up to 5,
// and the rest follow the order of the tests in the manual's f16v4class.
inline Word class_of(float value, float least_normal) {
  if (is_nan(value)) return is_signalling(value) ? 1 : 2;
  const float magnitude = std::fabs(value);
  const Word pair = magnitude == INFINITY ? 0 : 1 + Word{magnitude > 0} + Word{magnitude >= least_normal};
  return 3 + 2 * pair + Word{!std::signbit(value)};
}

// The classifications give a byte for each lane. 2^-126 is the least normal single, and 2^-14 the least
// normal half.
template <class Register>
struct ClassifySingles {
  static Word of(FloatUnit&, Register singles) {
    Word classes = 0;
    for (Word lane = 0; lane < lanes_in<Register>; ++lane)
      classes |= class_of(single_of(to_lanes(singles)[lane]), 0x1p-126F) << 8 * lane;
    return classes;
  }
};

template <class Register>
struct ClassifyHalves {
  static Word of(FloatUnit&, Register halves) {
    Word classes = 0;
    for (Word lane = 0; lane < sizeof(Register) / 2; ++lane)
      classes |= class_of(single_in(widened(to_lanes(halves)), lane), 0x1p-14F) << 8 * lane;
    return classes;
  }
};

struct ClassifyQuarters {
  static Word of(FloatUnit& unit, Word quarters) {
    const QuarterFormat format = QuarterFormat::of(unit, fp::registers_are_143);
    const float least_normal = format.value_of(1 << format.fraction_bits);
    Word classes = 0;
    for (Word lane = 0; lane < 4; ++lane) {
      const auto quarter = static_cast<std::uint8_t>(quarters >> 8 * lane);
      classes |= (quarter == quarter_error ? 1 : class_of(format.value_of(quarter), least_normal))
                 << 8 * lane;
    }
    return classes;
  }
};

template <class Register>
struct UniformRandom : Portable<Register()> {
  static auto of(auto& unit) {
    const auto [low, high] = draw_words(unit)[0];
    return two_lanes(low, high);
  }
};

// Two halves in a Word, or two singles in a Pair: each the centred sum of twelve 5-bit numbers.
template <class Register>
struct GaussianRandom {
  static Register of(FloatUnit& unit) {
    const auto sample = [](std::uint64_t bits) {
      constexpr int mean = 12 * 31 / 2;
      int sum = 0;
      for (int field = 0; field < 12; ++field) sum += static_cast<int>(bits >> 5 * field & 31);
      return static_cast<float>(sum - mean) / 32;
    };
    const auto [first, second] = draw(unit);
    const Vector samples = singles_of({sample(first), sample(second)});
    return from_lanes<Register>(std::is_same_v<Register, Word> ? lanes::SinglesToHalves::of(samples)
                                                               : samples);
  }
};

// Keeps each lane with a probability given in 65,536ths, and zeroes the others.
template <Word LaneBits>
struct RandomMask {
  static Pair of(FloatUnit& unit, Pair values, Word probability) {
    const std::uint64_t noise = draw(unit)[0];
    Pair kept = 0;
    for (Word lane = 0; lane < 64; lane += LaneBits)
      if ((noise >> lane & 0xffff) < (probability & 0x1'ffff)) kept |= ((Pair{1} << LaneBits) - 1) << lane;
    return values & kept;
  }
};

struct GetFloatControl {
  static Word of(FloatUnit& unit, Selector index) { return unit.get(static_cast<FloatControl>(index.value)); }
};

struct PutFloatControl {
  static void of(FloatUnit& unit, Word value, Selector index) {
    unit.put(static_cast<FloatControl>(index.value), value);
  }
};

using ConversionOperations =
    Join<ForWordAndPair<HalvesToSingles, SymmetricSingles, SymmetricHalves, QuartersToHalves, ClassifySingles,
                        ClassifyHalves, UniformRandom, GaussianRandom>,
         AuxSet<SingleToHalves, TwoSinglesToHalves, FourSinglesToHalves, IntegerToSingle<std::int32_t>,
                IntegerToSingle<Word>, SingleToInteger<std::int32_t>, SingleToInteger<Word>, RoundToIntegral,
                TwoHalvesToQuarters, EightHalvesToQuarters, ClassifyQuarters, RandomMask<16>, RandomMask<32>,
                GetFloatControl, PutFloatControl>>;

}  // namespace tilevm::ipu
