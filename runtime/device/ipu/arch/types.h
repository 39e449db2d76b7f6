// The tile's scalar and vector types. A vector is aligned to its size, or to 8 bytes if that is less.
#pragma once

typedef __fp16 half;
typedef half half2 __attribute__((vector_size(2 * sizeof(half))));
typedef half half4 __attribute__((vector_size(4 * sizeof(half))));
typedef half half8 __attribute__((vector_size(8 * sizeof(half))));
typedef float float2 __attribute__((vector_size(2 * sizeof(float))));
typedef float float4 __attribute__((vector_size(4 * sizeof(float))));
typedef char char2 __attribute__((vector_size(2 * sizeof(char))));
typedef char char4 __attribute__((vector_size(4 * sizeof(char))));
typedef unsigned char uchar2 __attribute__((vector_size(2 * sizeof(unsigned char))));
typedef unsigned char uchar4 __attribute__((vector_size(4 * sizeof(unsigned char))));
typedef short short2 __attribute__((vector_size(2 * sizeof(short))));
typedef short short4 __attribute__((vector_size(4 * sizeof(short))));
typedef unsigned short ushort2 __attribute__((vector_size(2 * sizeof(unsigned short))));
typedef unsigned short ushort4 __attribute__((vector_size(4 * sizeof(unsigned short))));
typedef int int2 __attribute__((vector_size(2 * sizeof(int))));
typedef int int4 __attribute__((vector_size(4 * sizeof(int))));
typedef unsigned uint2 __attribute__((vector_size(2 * sizeof(unsigned))));
typedef unsigned uint4 __attribute__((vector_size(4 * sizeof(unsigned))));
typedef long long2 __attribute__((vector_size(2 * sizeof(long))));
typedef long long4 __attribute__((vector_size(4 * sizeof(long))));
typedef long long longlong2 __attribute__((vector_size(2 * sizeof(long long))));
typedef long long longlong4 __attribute__((vector_size(4 * sizeof(long long))));

// A loop whose count has this type can use `rpt`, where the chip's counts have 16 bits.
typedef unsigned short rptsize_t;
