// The functions of <cmath> for halves, which math.h includes and libc++ takes into std. A half converts
// equally well to every other type, so it needs overloads of its own.
#pragma once

extern "C++" {

#define __IPU_UNARY_ON_HALF(name) \
  inline __fp16 name(__fp16 x) { return __builtin_##name##f(x); }
#define __IPU_BINARY_ON_HALF(name) \
  inline __fp16 name(__fp16 x, __fp16 y) { return __builtin_##name##f(x, y); }
__IPU_UNARY_ARITHMETIC(__IPU_UNARY_ON_HALF)
__IPU_UNARY_ON_HALF(logb)
__IPU_BINARY_ARITHMETIC(__IPU_BINARY_ON_HALF)

inline long lrint(__fp16 x) { return lrintf(x); }
inline long lround(__fp16 x) { return lroundf(x); }
inline long long llrint(__fp16 x) { return llrintf(x); }
inline long long llround(__fp16 x) { return llroundf(x); }
inline __fp16 frexp(__fp16 x, int* exponent) { return frexpf(x, exponent); }
inline __fp16 ldexp(__fp16 x, int exponent) { return ldexpf(x, exponent); }
inline __fp16 scalbn(__fp16 x, int exponent) { return ldexpf(x, exponent); }
inline __fp16 modf(__fp16 x, __fp16* whole) {
  float wide;
  const float fraction = modff(x, &wide);
  *whole = wide;
  return fraction;
}
// A sum of singles would be rounded twice.
inline __fp16 fma(__fp16 x, __fp16 y, __fp16 z) { return double(float(x) * float(y)) + double(z); }

// An infinity would come back from a single as a NaN, so these stay in halves.
inline __fp16 fabs(__fp16 x) { return __builtin_elementwise_abs(x); }
inline __fp16 copysign(__fp16 x, __fp16 y) { return __builtin_elementwise_copysign(x, y); }
inline __fp16 fmax(__fp16 x, __fp16 y) { return __builtin_elementwise_max(x, y); }
inline __fp16 fmin(__fp16 x, __fp16 y) { return __builtin_elementwise_min(x, y); }

// To the tile's arithmetic an infinite half is a NaN, so these look at the bits.
inline int __ipu_magnitude_bits(__fp16 x) { return __builtin_bit_cast(unsigned short, x) & 0x7fff; }
inline bool isfinite(__fp16 x) { return __ipu_magnitude_bits(x) < 0x7c00; }
inline bool isinf(__fp16 x) { return __ipu_magnitude_bits(x) == 0x7c00; }
inline bool isnan(__fp16 x) { return __ipu_magnitude_bits(x) > 0x7c00; }
inline bool isnormal(__fp16 x) { return isfinite(x) && __ipu_magnitude_bits(x) >= 0x400; }
inline bool signbit(__fp16 x) { return __builtin_bit_cast(short, x) < 0; }

inline int fpclassify(__fp16 x) {
  if (!isfinite(x)) return isnan(x) ? FP_NAN : FP_INFINITE;
  if (isnormal(x)) return FP_NORMAL;
  return __ipu_magnitude_bits(x) == 0 ? FP_ZERO : FP_SUBNORMAL;
}

inline __fp16 nextafter(__fp16 from, __fp16 to) {
  const auto rank = [](__fp16 x) { return signbit(x) ? -__ipu_magnitude_bits(x) : __ipu_magnitude_bits(x); };
  if (isnan(from)) return from;
  if (isnan(to) || rank(from) == rank(to)) return to;
  const int next = rank(from) + (rank(from) < rank(to) ? 1 : -1);
  const bool is_negative = next == 0 ? signbit(from) : next < 0;
  return __builtin_bit_cast(__fp16, static_cast<unsigned short>(is_negative ? 0x8000 - next : next));
}

// Where a half meets another type, all arguments become the widest of them, and an integer counts as a
// double. These give that type for one argument, which may also be an enum or an edge such as Input<int>.
__fp16 __ipu_as_floating(__fp16);
float __ipu_as_floating(float);
double __ipu_as_floating(double);
long double __ipu_as_floating(long double);
double __ipu_as_floating(int);
double __ipu_as_floating(unsigned);
double __ipu_as_floating(long);
double __ipu_as_floating(unsigned long);
double __ipu_as_floating(long long);
double __ipu_as_floating(unsigned long long);

// This has a `type` only if some of its arguments are halves and some are not.
template <bool is_mixed, class... Floats>
struct __ipu_widest {};
template <class... Floats>
struct __ipu_widest<true, Floats...> {
  using type = decltype((Floats() + ...));
};
template <class... Floats>
using __ipu_mixed =
    typename __ipu_widest<(__is_same(Floats, __fp16) || ...) && !(__is_same(Floats, __fp16) && ...),
                          Floats...>::type;

// libc++ declares its overloads for the wider types later, so these call C's functions.
#define __IPU_ON_MIXED_TYPES(name)                                                   \
  template <class... Types>                                                          \
  auto name(Types... x) -> __ipu_mixed<decltype(__ipu_as_floating(x))...> {          \
    if constexpr (__is_same(__ipu_mixed<decltype(__ipu_as_floating(x))...>, float))  \
      return __builtin_##name##f(static_cast<decltype(__ipu_as_floating(x))>(x)...); \
    else                                                                             \
      return __builtin_##name(static_cast<decltype(__ipu_as_floating(x))>(x)...);    \
  }
__IPU_BINARY_MATH(__IPU_ON_MIXED_TYPES)
__IPU_ON_MIXED_TYPES(nextafter)
__IPU_ON_MIXED_TYPES(fma)
}
