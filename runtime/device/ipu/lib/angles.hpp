// The trigonometric functions and their inverses.
#pragma once

#include "real.hpp"

namespace {

template <class T>
constexpr Wide<T> right_angle = wide<T>(0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54);

// The bits of 2/pi, with 64 zeros before them.
constexpr uint32_t turns_per_radian[] = {
    0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};

// An angle as a number of right angles, modulo 4, and a rest of at most half of one.
template <class T>
struct Reduced {
  unsigned quadrant;
  T rest;
};

// Payne and Hanek's method. Only 192 bits of 2/pi matter: those before give whole turns, and those after are
// too small.
template <class T>
Reduced<T> reduce_by_integers(T x) {
  constexpr int words = 6;
  const Unpacked<T> parts(x);
  const int first_bit = parts.exponent + 62;
  const uint64_t significand = parts.significand;
  // The low word comes first. The top two bits count right angles.
  uint32_t product[words] = {};
  for (int shift = 0; shift < int(sizeof x / 4); ++shift) {
    uint64_t carry = 0;
    for (int word = 0; word + shift < words; ++word) {
      const uint32_t* source = turns_per_radian + first_bit / 32 + (words - 1 - word);
      const auto factor = uint32_t((uint64_t(source[0]) << 32 | source[1]) >> (32 - first_bit % 32));
      carry += uint64_t(factor) * uint32_t(significand >> 32 * shift) + product[word + shift];
      product[word + shift] = uint32_t(carry);
      carry >>= 32;
    }
  }
  // The fraction is signed, so from a half on it belongs to the next right angle. Pieces of 16 bits convert
  // exactly.
  Wide<T> fraction{T(int32_t(product[words - 1] << 2) >> 18) * power_of_two<T>(-14)};
  for (int piece = 1; piece < (is_single<T> ? 5 : 9); ++piece) {
    const auto bits = uint16_t(product[words - 1 - piece / 2] >> (piece % 2 == 0 ? 16 : 0));
    fraction = fraction + Wide<T>{T(bits) * power_of_two<T>(-14 - 16 * piece)};
  }
  return {(product[words - 1] + (1U << 29)) >> 30, (fraction * right_angle<T>).high};
}

// For an x that is finite and not negative.
template <class T>
Reduced<T> reduce(T x) {
  if (x <= right_angle<T>.high / 2) return {0, x};
  if (!is_single<T> || x > 256) return reduce_by_integers(x);
  // The first two parts of the right angle have so few bits that their multiples are exact.
  const T count = nearest_whole(x / right_angle<T>.high);
  return {unsigned(count),
          x - count * T(0x1.921ep+0f) - count * T(0x1.b544p-16f) - count * T(0x1.0b4612p-34f)};
}

constexpr double sine_coefficient(int n) { return (n % 2 == 0 ? -1 : 1) / factorial(2 * n + 3); }
constexpr double cosine_coefficient(int n) { return (n % 2 == 0 ? -1 : 1) / factorial(2 * n + 2); }

// The sine of the angle with some further right angles.
template <class T>
T sine_of(Reduced<T> angle, unsigned further = 0) {
  const unsigned quadrant = angle.quadrant + further;
  const T x = angle.rest, square = x * x;
  const T value = quadrant % 2 == 0 ? x + x * square * series<4, 8, sine_coefficient>(square)
                                    : 1 + square * series<5, 8, cosine_coefficient>(square);
  return (quadrant & 2) != 0 ? -value : value;
}

template <class T>
T sine(T x) {
  if (!is_finite(x)) return not_a_number<T>;
  const T value = sine_of(reduce(magnitude(x)));
  return is_negative(x) ? -value : value;
}

template <class T>
T cosine(T x) {
  return is_finite(x) ? sine_of(reduce(magnitude(x)), 1) : not_a_number<T>;
}

template <class T>
T tangent(T x) {
  if (!is_finite(x)) return not_a_number<T>;
  const Reduced<T> angle = reduce(magnitude(x));
  const T value = sine_of(angle) / sine_of(angle, 1);
  return is_negative(x) ? -value : value;
}

constexpr double arctangent_coefficient(int n) { return (n % 2 == 0 ? -1.0 : 1.0) / (2 * n + 3); }

// For a slope from 0 to 1. One near 1 is first turned back by half a right angle.
template <class T>
T small_arctangent(T slope) {
  const bool is_turned = slope > T(0.4375);
  const T x = is_turned ? (slope - 1) / (slope + 1) : slope;
  const T angle = x + x * (x * x) * series<10, 22, arctangent_coefficient>(x * x);
  return is_turned ? right_angle<T>.high / 2 + (angle + right_angle<T>.low / 2) : angle;
}

template <class T>
T arctangent(T y, T x) {
  if (is_nan(x) || is_nan(y)) return not_a_number<T>;
  const T across = magnitude(x), up = magnitude(y);
  const bool is_steep = up > across;
  // Two zeros lie along the axis, and two infinities on the diagonal.
  const T slope = up == across ? (up == 0 ? 0 : 1) : is_steep ? across / up : up / across;
  const T angle = small_arctangent(slope);
  const T right_angles = is_steep ? 1 : is_negative(x) ? 2 : 0;
  const T turn = is_steep == is_negative(x) ? angle : -angle;
  return with_sign(right_angles * right_angle<T>.high + (turn + right_angles * right_angle<T>.low), y);
}

// The cosine for a sine, or the reverse.
template <class T>
T complement(T x) {
  return root((1 - x) * (1 + x));
}

}  // namespace
