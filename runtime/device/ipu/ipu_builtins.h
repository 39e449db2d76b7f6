// The vendor's compiler has these functions built in, so popc includes this ahead of every C++ file. Most are
// one instruction, which docs/ipu-instructions.md describes. The types have reserved names here, since a
// program that does not include ipudef.h may have a float2 of its own.
#pragma once

#ifdef __cplusplus
#pragma clang system_header

#define __IPU_INLINE inline __attribute__((always_inline, nodebug))

typedef __fp16 __f16;
typedef __f16 __f16v2 __attribute__((vector_size(4)));
typedef __f16 __f16v4 __attribute__((vector_size(8)));
typedef float __f32;
typedef float __f32v2 __attribute__((vector_size(8)));
typedef short __i16v2 __attribute__((vector_size(4)));
typedef short __i16v4 __attribute__((vector_size(8)));
typedef int __i32v2 __attribute__((vector_size(8)));
typedef unsigned __u32v2 __attribute__((vector_size(8)));
typedef signed char __i8v4 __attribute__((vector_size(4)));

// Each macro defines a function that is one instruction. `effect` is `volatile` for an instruction that uses
// the accumulators or the random generator, and so must be neither moved past another such nor dropped.
#define __IPU_NULLARY(name, mnemonic, Result)    \
  __IPU_INLINE Result __builtin_ipu_##name() {   \
    Result result;                               \
    asm volatile(mnemonic " %0" : "=r"(result)); \
    return result;                               \
  }
#define __IPU_UNARY(name, mnemonic, Result, A)       \
  __IPU_INLINE Result __builtin_ipu_##name(A a) {    \
    Result result;                                   \
    asm(mnemonic " %0, %1" : "=r"(result) : "r"(a)); \
    return result;                                   \
  }
#define __IPU_BINARY(name, mnemonic, Result, A, B, effect)              \
  __IPU_INLINE Result __builtin_ipu_##name(A a, B b) {                  \
    Result result;                                                      \
    asm effect(mnemonic " %0, %1, %2" : "=r"(result) : "r"(a), "r"(b)); \
    return result;                                                      \
  }

// These define both a function for one type, such as __builtin_ipu_f32max, and an overload of
// __builtin_ipu_max.
#define __IPU_TYPED_UNARY(name, type, Result)            \
  __IPU_UNARY(type##name, #type #name, Result, __##type) \
  __IPU_UNARY(name, #type #name, Result, __##type)
#define __IPU_TYPED_BINARY(name, type, B, effect)                      \
  __IPU_BINARY(type##name, #type #name, __##type, __##type, B, effect) \
  __IPU_BINARY(name, #type #name, __##type, __##type, B, effect)
#define __IPU_ON_ALL_FLOATS(name)            \
  __IPU_TYPED_BINARY(name, f32, __f32, )     \
  __IPU_TYPED_BINARY(name, f32v2, __f32v2, ) \
  __IPU_TYPED_BINARY(name, f16v2, __f16v2, ) \
  __IPU_TYPED_BINARY(name, f16v4, __f16v4, )
#define __IPU_LOGIC(name, expression)                                              \
  __IPU_INLINE int __builtin_ipu_##name##_i32(int a, int b) { return expression; } \
  __IPU_INLINE int __builtin_ipu_##name(int a, int b) { return expression; }       \
  __IPU_INLINE int __builtin_ipu_##name(unsigned a, int b) { return expression; }  \
  __IPU_BINARY(name##_f32, #name, __f32, __f32, __f32, )                           \
  __IPU_BINARY(name, #name, __f32, __f32, __f32, )                                 \
  __IPU_BINARY(name##_v2f32, #name "64", __f32v2, __f32v2, __f32v2, )              \
  __IPU_BINARY(name, #name "64", __f32v2, __f32v2, __f32v2, )

__IPU_LOGIC(and, a& b)
__IPU_LOGIC(andc, a & ~b)
__IPU_LOGIC(or, a | b)
__IPU_UNARY(not_f32, "not", __f32, __f32)
__IPU_UNARY(not, "not", __f32, __f32)
__IPU_UNARY(not_v2f32, "not64", __f32v2, __f32v2)
__IPU_UNARY(not, "not64", __f32v2, __f32v2)

__IPU_UNARY(bitrev8, "bitrev8", unsigned, unsigned)
__IPU_UNARY(cms, "cms", unsigned, int)
__IPU_UNARY(sort8, "sort8", unsigned, unsigned)
__IPU_UNARY(swap8, "swap8", unsigned, unsigned)
#define __IPU_SHUFFLE(name, type) __IPU_BINARY(name, #name, type, type, type, )
__IPU_SHUFFLE(roll8l, unsigned)
__IPU_SHUFFLE(roll8r, unsigned)
__IPU_SHUFFLE(shuf8x8hi, unsigned)
__IPU_SHUFFLE(shuf8x8lo, unsigned)
__IPU_SHUFFLE(sort8x8hi, unsigned)
__IPU_SHUFFLE(sort8x8lo, unsigned)
__IPU_SHUFFLE(roll32, __f32v2)
__IPU_SHUFFLE(sort4x32hi, __f32v2)
__IPU_SHUFFLE(sort4x32lo, __f32v2)

__IPU_ON_ALL_FLOATS(absadd)
__IPU_ON_ALL_FLOATS(absmax)
__IPU_ON_ALL_FLOATS(max)
__IPU_ON_ALL_FLOATS(min)
__IPU_ON_ALL_FLOATS(cmpeq)
__IPU_ON_ALL_FLOATS(cmpne)
__IPU_ON_ALL_FLOATS(cmplt)
__IPU_ON_ALL_FLOATS(cmple)
__IPU_ON_ALL_FLOATS(cmpgt)
__IPU_ON_ALL_FLOATS(cmpge)
__IPU_TYPED_BINARY(clamp, f32, __f32v2, )
__IPU_TYPED_BINARY(clamp, f32v2, __f32v2, )
__IPU_TYPED_BINARY(clamp, f16v2, __f16v2, )
__IPU_TYPED_BINARY(clamp, f16v4, __f16v2, )
__IPU_TYPED_BINARY(rmask, f32v2, __f32, volatile)
__IPU_TYPED_BINARY(rmask, f16v4, __f32, volatile)
__IPU_TYPED_BINARY(axpy, f32v2, __f32v2, volatile)

__IPU_TYPED_UNARY(maxc, f16v2, __f16)
__IPU_TYPED_UNARY(maxc, f16v4, __f16v2)
__IPU_TYPED_UNARY(sum, f16v2, __f32)
__IPU_TYPED_UNARY(sum, f16v4, __f32v2)
#define __IPU_FUNCTION(name) __IPU_TYPED_UNARY(name, f32, __f32) __IPU_TYPED_UNARY(name, f16v2, __f16v2)
__IPU_FUNCTION(exp)
__IPU_FUNCTION(exp2)
__IPU_FUNCTION(ln)
__IPU_FUNCTION(log2)
__IPU_FUNCTION(sigm)
__IPU_FUNCTION(tanh)
__IPU_TYPED_UNARY(oorx, f32, __f32)

__IPU_INLINE __f32 __builtin_ipu_f16tof32(__f16 a) { return a; }
__IPU_INLINE __f16 __builtin_ipu_f32tof16(__f32 a) { return a; }

__IPU_NULLARY(f16v2grand, "f16v2grand", __f16v2)
__IPU_NULLARY(f32v2grand, "f32v2grand", __f32v2)
__IPU_NULLARY(random_bits, "urand32", __f32)
__IPU_NULLARY(random_pair, "urand64", __f32v2)
__IPU_TYPED_UNARY(sufromui, f32, __f32)
__IPU_TYPED_UNARY(sufromui, f16v2, __f16v2)

__IPU_INLINE unsigned __builtin_ipu_urand32() {
  return __builtin_bit_cast(unsigned, __builtin_ipu_random_bits());
}
__IPU_INLINE unsigned long long __builtin_ipu_urand64() {
  return __builtin_bit_cast(unsigned long long, __builtin_ipu_random_pair());
}
__IPU_INLINE __f32 __builtin_ipu_urand_f32() { return __builtin_ipu_sufromui(__builtin_ipu_random_bits()); }
__IPU_INLINE __f16 __builtin_ipu_urand_f16() {
  return __builtin_ipu_sufromui(__builtin_bit_cast(__f16v2, __builtin_ipu_random_bits()))[0];
}

__IPU_INLINE void __builtin_ipu_f16v2cmac(__f16v2 a, __f16v2 b) {
  asm volatile("f16v2cmac %0, %1" ::"r"(a), "r"(b));
}
__IPU_INLINE void __builtin_ipu_f16v4cmac(__f16v4 a, __f16v4 b) {
  asm volatile("f16v4cmac %0, %1" ::"r"(a), "r"(b));
}
__IPU_INLINE void __builtin_ipu_cmac(__f16v2 a, __f16v2 b) { __builtin_ipu_f16v2cmac(a, b); }
__IPU_INLINE void __builtin_ipu_cmac(__f16v4 a, __f16v4 b) { __builtin_ipu_f16v4cmac(a, b); }

// The `class` instructions give a byte for each lane, which these widen. The tests give 1 or 0 in each lane.
#define __IPU_CLASSES(type, suffix, Classes, Masks, ...)                                          \
  __IPU_UNARY(type##class_bytes, #type "class", __f32, __##type)                                  \
  __IPU_INLINE Classes __builtin_ipu_##type##class(__##type a) {                                  \
    const auto bytes = __builtin_bit_cast(__i8v4, __builtin_ipu_##type##class_bytes(a));          \
    return __builtin_convertvector(__builtin_shufflevector(bytes, bytes, __VA_ARGS__), Classes);  \
  }                                                                                               \
  __IPU_INLINE Classes __builtin_ipu_class(__##type a) { return __builtin_ipu_##type##class(a); } \
  __IPU_TEST(isfinite, type, suffix, Masks, <)                                                    \
  __IPU_TEST(isinf, type, suffix, Masks, ==)                                                      \
  __IPU_TEST(isnan, type, suffix, Masks, >)
// A test compares a lane's bits, less its sign, with those of infinity.
#define __IPU_TEST(name, type, suffix, Masks, compared)                                             \
  __IPU_INLINE Masks __builtin_ipu_##name(__##type a) {                                             \
    const Masks bits = __builtin_bit_cast(Masks, a);                                                \
    constexpr bool is_half = sizeof a[0] == 2;                                                      \
    const Masks size = bits & (is_half ? 0x7fff : 0x7fffffff);                                      \
    return -Masks(size compared(is_half ? 0x7c00 : 0x7f800000));                                    \
  }                                                                                                 \
  __IPU_INLINE Masks __builtin_ipu_##name##_##suffix(__##type a) { return __builtin_ipu_##name(a); }
__IPU_CLASSES(f16v2, v2f16, __i16v2, __i16v2, 0, 1)
__IPU_CLASSES(f16v4, v4f16, __i16v4, __i16v4, 0, 1, 2, 3)
__IPU_CLASSES(f32v2, v2f32, __i16v2, __i32v2, 0, 1)

__IPU_UNARY(f32class_bytes, "f32class", __f32, __f32)
__IPU_INLINE int __builtin_ipu_f32class(__f32 a) {
  return __builtin_bit_cast(int, __builtin_ipu_f32class_bytes(a)) & 0xff;
}
__IPU_INLINE int __builtin_ipu_class(__f32 a) { return __builtin_ipu_f32class(a); }
#define __IPU_SCALAR_TEST(name)                                                          \
  __IPU_INLINE int __builtin_ipu_##name(__f32 a) { return __builtin_##name(a) ? 1 : 0; } \
  __IPU_INLINE int __builtin_ipu_##name##_f32(__f32 a) { return __builtin_ipu_##name(a); }
__IPU_SCALAR_TEST(isfinite)
__IPU_SCALAR_TEST(isinf)
__IPU_SCALAR_TEST(isnan)

__IPU_INLINE __u32v2 __builtin_ipu_tapack(const void* a, const void* b, const void* c) {
  __u32v2 packed;
  asm("tapack %0, %1, %2, %3" : "=r"(packed) : "r"(a), "r"(b), "r"(c));
  return packed;
}

// The last argument of each of these is an immediate, and so must be constant.
__IPU_INLINE unsigned __builtin_ipu_get(unsigned index) {
  unsigned value;
  asm volatile("get %0, %1" : "=r"(value) : "i"(index));
  return value;
}
__IPU_INLINE __f32 __builtin_ipu_ugetf(unsigned index) {
  __f32 value;
  asm volatile("uget %0, %1 & 255" : "=r"(value) : "i"(index));
  return value;
}
__IPU_INLINE unsigned __builtin_ipu_uget(unsigned index) {
  return __builtin_bit_cast(unsigned, __builtin_ipu_ugetf(index));
}
__IPU_INLINE void __builtin_ipu_put(unsigned value, unsigned index) {
  asm volatile("put %1, %0" ::"r"(value), "i"(index) : "memory");
}
__IPU_INLINE void __builtin_ipu_uputf(__f32 value, unsigned index) {
  asm volatile("uput %1 & 255, %0" ::"r"(value), "i"(index) : "memory");
}
__IPU_INLINE void __builtin_ipu_uput(unsigned value, unsigned index) {
  __builtin_ipu_uputf(__builtin_bit_cast(__f32, value), index);
}
__IPU_INLINE void __builtin_ipu_uput(int value, unsigned index) {
  __builtin_ipu_uput(unsigned(value), index);
}
template <class Integer, class = char[__is_integral(Integer) ? 1 : -1]>
__IPU_INLINE void __builtin_ipu_uput(Integer value, unsigned index) {
  __builtin_ipu_uput(unsigned(value), index);
}
__IPU_INLINE void __builtin_ipu_uput(__f32 value, unsigned index) { __builtin_ipu_uputf(value, index); }
__IPU_INLINE void __builtin_ipu_ld64putcs(unsigned index) {
  asm volatile("ld64putcs %0" ::"i"(index) : "memory");
}
__IPU_INLINE void __builtin_ipu_ld128putcs(unsigned index) {
  asm volatile("ld128putcs %0" ::"i"(index) : "memory");
}
__IPU_INLINE void __builtin_ipu_f32v2aop(__f32v2 a, __f32v2 b, unsigned flags) {
  asm volatile("f32v2aop %0, %1, %2" ::"r"(a), "r"(b), "i"(flags));
}
__IPU_INLINE void __builtin_ipu_aop(__f32v2 a, __f32v2 b, unsigned flags) {
  __builtin_ipu_f32v2aop(a, b, flags);
}
#define __IPU_GINA(name, type)                                                 \
  __IPU_INLINE __##type __builtin_ipu_##name(__##type a, unsigned flags) {     \
    __##type result;                                                           \
    asm volatile(#type "gina %0, %1, %2" : "=r"(result) : "r"(a), "i"(flags)); \
    return result;                                                             \
  }
__IPU_GINA(f32v2gina, f32v2)
__IPU_GINA(f16v2gina, f16v2)
__IPU_GINA(gina, f32v2)
__IPU_GINA(gina, f16v2)

#define __IPU_READER(name, Result, text)       \
  __IPU_INLINE Result __builtin_ipu_##name() { \
    Result result;                             \
    asm volatile(text : "=r"(result));         \
    return result;                             \
  }
// A worker's $COUNT_L and $COUNT_U have the same numbers as the supervisor's $SCOUNT_L and $SCOUNT_U.
__IPU_READER(get_scount_l, unsigned, "get %0, 0x60")
__IPU_READER(get_scount_u, unsigned, "get %0, 0x61")
__IPU_READER(get_tile_id, unsigned, "get %0, $TILE_ID")
__IPU_READER(get_worker_id, unsigned, "get %0, $WSR; and %0, %0, 7")
__IPU_READER(get_vertex_base, void*, "mov %0, $mvertex_base")
// The supervisor has no base.
__IPU_READER(is_worker_mode, bool, "cmpne %0, $mworker_base, $mzero")

#endif
