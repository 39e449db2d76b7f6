// The functions of floats and doubles. A tile has instructions for some on floats; doubles are software.
#pragma once

typedef float float_t;
typedef double double_t;

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.318309886183790671538
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)

// These apply a macro to the name of each function of one argument, or of two.
#define __IPU_UNARY_MATH(each) __IPU_UNARY_ARITHMETIC(each) each(fabs)
#define __IPU_BINARY_MATH(each) __IPU_BINARY_ARITHMETIC(each) each(copysign) each(fmax) each(fmin)
#define __IPU_UNARY_ARITHMETIC(each) \
  each(acos) each(acosh) each(asin) each(asinh) each(atan) each(atanh) each(cbrt) each(ceil) each(cos) \
  each(cosh) each(erf) each(erfc) each(exp) each(exp2) each(expm1) each(floor) each(log) \
  each(log10) each(log1p) each(log2) each(nearbyint) each(rint) each(round) each(sin) each(sinh) \
  each(sqrt) each(tan) each(tanh) each(trunc)
#define __IPU_BINARY_ARITHMETIC(each) \
  each(atan2) each(fdim) each(fmod) each(hypot) each(pow) each(remainder)

#ifdef __cplusplus
extern "C" {
#endif

#define __IPU_DECLARE_UNARY(name) \
  double name(double);            \
  long double name##l(long double); \
  float name##f(float);
#define __IPU_DECLARE_BINARY(name) \
  double name(double, double);     \
  long double name##l(long double, long double); \
  float name##f(float, float);
__IPU_UNARY_MATH(__IPU_DECLARE_UNARY)
__IPU_BINARY_MATH(__IPU_DECLARE_BINARY)
__IPU_DECLARE_UNARY(logb)
__IPU_DECLARE_BINARY(nextafter)

float fmaf(float, float, float);
double frexp(double, int*);
float frexpf(float, int*);
double ldexp(double, int);
float ldexpf(float, int);
double scalbn(double, int);
float scalbnf(float, int);
double modf(double, double*);
float modff(float, float*);
long lrint(double);
long lrintf(float);
long lround(double);
long lroundf(float);
long long llrint(double);
long long llrintf(float);
long long llround(double);
long long llroundf(float);

#ifdef __cplusplus
}

#include "half_math.h"
#else
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define signbit(x) __builtin_signbit(x)
#endif
