"""Each operation of C++ on a tile, against NumPy, at two levels of optimisation."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pytest
from lane_cases import TYPES, Array, Case, check, lanes
from popc_tools import LEVELS


def truncated_quotient(a: Array, b: Array) -> Array:
    return (a - np.fmod(a, b)) // b


def integer_cases() -> list[Case]:
    cases = []
    for name in ["int", "unsigned", "long long", "unsigned long long"]:
        bits = 8 * np.dtype(TYPES[name]).itemsize
        cases += [
            Case(name, name, "a / (b & ~1 | 2)", lambda a, b: truncated_quotient(a, b >> 1 << 1 | 2)),
            Case(name, name, "a / 7 + b % 10", lambda a, b: truncated_quotient(a, 7) + np.fmod(b, 10)),
            Case(name, name, f"a >> (b & {bits - 1})", lambda a, b, bits=bits: a >> (b & bits - 1)),
            Case(name, name, "std::min(a, b) ^ (a <= 32767) ^ (b > 65535) << 1",
                 lambda a, b: np.minimum(a, b) ^ (a <= 32767) ^ (b > 65535).astype(a.dtype) << 1),
            Case(name, "float", "a", lambda a, b: a),
            Case(name, "double", "a", lambda a, b: a),
            Case("float", name, "a", lambda a, b: a, 0,
                 (0 if "unsigned" in name else -2e9, 2.0 ** (bits - 1))),
            Case("half", name, "a", lambda a, b: a, bounds=(0, 60000)),
        ]
    for name in ["char4", "short2", "short4", "int2"]:
        cases += [Case(name, name, "called(a ^ b, b)", lambda a, b: a ^ b),
                  Case(name, name, f"{name}(a < b)", lambda a, b: -(a < b).astype(a.dtype))]
    return cases + [
        Case("unsigned", "unsigned", "(unsigned long long)a * b >> 32",
             lambda a, b: a.astype("u8") * b >> 32),
        Case("int", "int", "(long long)a * b >> 32", lambda a, b: a.astype("i8") * b >> 32),
        Case("unsigned", "unsigned", "__builtin_bswap32(a)", lambda a, b: a.byteswap()),
        Case("signed char", "signed char", "a + b", np.add),
        Case("short", "half", "a", lambda a, b: a),
    ]


def comparisons(a: Array, b: Array) -> Array:
    truths = [a == b, a != b, a < b, a <= b, ~(a > b), ~(a >= b), (a < b) | (a > b), a != a]
    return sum(truth.astype("i4") << n for n, truth in enumerate(truths))


def float_cases() -> list[Case]:
    cases = []
    for name in ["half", "half2", "half4", "half8", "float", "float2", "float4", "double"]:
        cases += [
            Case(name, name, "called(a * b, a) - a", lambda a, b: a * b - a, bounds=(-200, 200)),
            Case(name, name, "a / b", np.divide, bounds=(0.1, 200)),
            Case(name, name, "-a", lambda a, b: -a),
            Case(name, name, "ipu::copysign(ipu::fabs(a), b)", np.copysign),
            Case(name, name, "a < b ? a : b", lambda a, b: np.where(a < b, a, b)),
        ]
    for name in ["half", "float", "double"]:
        tests = ["a == b", "a != b", "a < b", "a <= b", "!(a > b)", "!(a >= b)", "a < b || a > b", "a != a"]
        bits = " | ".join(f"({test}) << {n}" for n, test in enumerate(tests))
        cases.append(Case(name, "int", bits, comparisons))
        cases += [Case(name, to, "a", lambda a, b: a, 0, (-6e4, 6e4)) for to in ["half", "float", "double"]]
    return cases + [
        Case("half4", "half4", "__builtin_shufflevector(a, b, 5, 2, 7, 1)", lanes(4, [5, 2, 7, 1])),
        Case("half4", "half4", "half4{a[0], b[3], 1, a[2]}",
             lambda a, b: np.where(np.arange(a.size) % 4 == 2, 1, lanes(4, [0, 7, 0, 2])(a, b))),
        Case("float2", "float2", "__builtin_shufflevector(a, b, 3, 0)", lanes(2, [3, 0])),
        Case("half4", "float4", "__builtin_convertvector(a, float4)", lambda a, b: a),
        Case("float4", "half4", "__builtin_convertvector(a, half4)", lambda a, b: a, bounds=(-6e4, 6e4)),
        Case("half4", "short4", "a >= b", lambda a, b: -(a >= b).astype("i2")),
        Case("half4", "short4", "ipu::isnan(a)", lambda a, b: np.isnan(a)),
        Case("float2", "int2", "__builtin_ipu_isinf(a)", lambda a, b: np.isinf(a)),
        Case("float", "int", "std::isnan(a) + 2 * std::isinf(a) + 4 * std::isnormal(a)",
             lambda a, b: np.isnan(a) + 2 * np.isinf(a) + 4 * (np.isfinite(a) & (a != 0))),
        Case("half", "half", "std::fmax(a, infinite(b))",
             lambda a, b: np.fmax(a, np.copysign(np.inf, b)), bounds=(-9, 9)),
        Case("half", "half", "std::fmin(infinite(a), b)",
             lambda a, b: np.fmin(np.copysign(np.inf, a), b), bounds=(-9, 9)),
        Case("half", "half", "std::fabs(infinite(a))", lambda a, b: np.full(a.size, np.inf)),
        *(Case(name, name, f"variadic<{name}>(0, a, b)", lambda a, b: b)
          for name in ["int2", "short2", "short4", "char4", "float4", "half4"]),
        Case("half4", "short4", "(short4)a", lambda a, b: a.view("i2")),
        Case("half", "short", "__builtin_bit_cast(short, a)", lambda a, b: a.view("i2")),
        Case("float", "bool", "std::isfinite(a)", lambda a, b: np.isfinite(a)),
        Case("half4", "half4", "ipu::exp(a)", lambda a, b: np.exp(a.astype("f8")), 1.5, (-8, 8)),
        Case("half", "float", """({ float r; asm("f16tof32 %0, %1" : "=r"(r) : "r"(a)); r; })""",
             lambda a, b: a),
        *(Case(name, name, f"""({{ {name} r; asm("mov %0, %1" : "=r"(r) : "r"(a)); r; }})""", lambda a, b: a)
          for name in ["half", "half2", "half4", "short", "short2", "char4"]),
        Case("float", "half", """({ half r; asm("f32tof16 %0, %1" : "=r"(r) : "r"(a)); r; })""",
             lambda a, b: a, 0, (-9, 9)),
        Case("short2", "short2", """({ short2 r = a; asm("swap16 %0, %0" : "+r"(r)); r; })""",
             lanes(2, [1, 0])),
        # One register is left for the operand, which is half of a pair.
        Case("float2", "float2", """({ float2 pair = a; asm("f32add %0, %0, %0" : "+r"(pair[1])
             :: "$a0:1", "$a2:3", "$a4:5", "$a6"); pair * b; })""",
             lambda a, b: a * np.resize(np.float32([1, 2]), a.size) * b, bounds=(-9, 9)),
        Case("float2", "float2", "ipu::rsqrt(a)", lambda a, b: a.astype("f8") ** -0.5, 1.5, (1e-3, 1e3)),
    ]


def by_element(function: Callable[..., float]) -> Callable[..., Array]:
    return lambda *operands: np.array([function(*map(float, each)) for each in zip(*operands)])


def library_cases() -> list[Case]:
    """The host's library is the model, in double precision."""
    wide, unit = (-1e4, 1e4), (-1, 1)
    unary = [("sin", (-1e30, 1e30)), ("sin", (-300, 300)), ("cos", wide), ("tan", wide), ("asin", unit),
             ("acos", unit), ("atan", (-9, 9)), ("exp", (-80, 80)), ("expm1", (-20, 20)), ("log", (0, 1e9)),
             ("log2", (0, 4)), ("log10", (0, 1e9)), ("log1p", (-1, 9)), ("sinh", (-80, 80)),
             ("cosh", (-80, 80)), ("tanh", (-9, 9)), ("asinh", wide), ("acosh", (1, 1e4)), ("atanh", unit),
             ("erf", (-5, 5)), ("erfc", (-5, 8))]
    cases = []
    for name in ["float", "double"]:
        cases += [Case(name, name, f"std::{function}(a)",
                       lambda a, b, f=getattr(math, function): by_element(f)(a), 6, bounds)
                  for function, bounds in unary]
        cases += [Case(name, name, f"std::{function.__name__}(a)", lambda a, b, f=function: f(a), 0, (0, 1e4))
                  for function in [np.sqrt, np.floor, np.ceil, np.trunc, np.rint]]
        cases += [
            Case(name, name, "std::round(a)",
                 lambda a, b: np.trunc(a + np.copysign(0.5, a).astype("f8")), 0, wide),
            Case(name, name, "std::logb(a)", lambda a, b: np.frexp(a)[1] - 1, 0, wide),
            Case(name, name, "std::cbrt(a)", lambda a, b: np.cbrt(a.astype("g")), 2, wide),
            Case(name, name, "std::atan2(a, b)", by_element(math.atan2), 4),
            Case(name, name, "std::hypot(a, b)", by_element(math.hypot), 2, (-1e30, 1e30)),
            Case(name, name, "std::pow(a, b)", by_element(math.pow), 2, (0.01, 15)),
            Case(name, name, "std::pow(std::rint(a), std::rint(b))",
                 lambda a, b: np.rint(a) ** np.rint(b), 0, (1, 7)),
            Case(name, name, "std::fmod(a, b)", np.fmod, 0, (1e-3, 1e9)),
            Case(name, name, "std::remainder(a, b)", by_element(math.remainder), 0, (1e-3, 1e4)),
        ]
    return cases


def half_library_cases() -> list[Case]:
    """C++ makes a double of an integer among a function's arguments, and then all as wide as the widest."""
    wide, large = (-1000, 1000), 100003
    cases = [Case("half", "double", f"std::{name}({large}, a)",
                  lambda a, b, f=getattr(np, model): f(np.float64(large), a.astype("f8")), 4, (1, 50))
             for name, model in [("fmod", "fmod"), ("fmax", "fmax"), ("pow", "power"), ("hypot", "hypot"),
                                 ("atan2", "arctan2"), ("copysign", "copysign"), ("nextafter", "nextafter")]]
    return cases + [
        Case("half", "double", "ipu::fmin(a, -2049LL)", lambda a, b: np.full(a.size, -2049), 0, wide),
        *(Case(name, "double", "std::fmax(a, 3) + std::fmin(0.1, b)",
               lambda a, b: np.fmax(a, 3) + np.fmin(0.1, b.astype("f8"))) for name in ["half", "float"]),
        Case("half", "double", "std::fdim(Edge{2049}, a)", lambda a, b: 2049 - a.astype("f8"), 0, wide),
        Case("half", "float", "std::fmax(a, 0.1F)", lambda a, b: np.fmax(a.astype("f4"), 0.1), 0, wide),
        Case("half", "float", "std::fma(a, 1e5F, b)", lambda a, b: a.astype("f8") * 1e5 + b, 0, wide),
        Case("half", "half", "std::fma(a, b, a)", lambda a, b: a.astype("f8") * b + a, 0, (-200, 200)),
        Case("half", "half", "std::ldexp(a, -12)", lambda a, b: np.ldexp(a, -12), 0, wide),
        Case("half", "half", "({ int e; std::frexp(a, &e) * e; })",
             lambda a, b: np.frexp(a)[0] * np.frexp(a)[1].astype("f2"), 0, wide),
        Case("half", "half", "({ half whole, part = std::modf(a, &whole); part - whole; })",
             lambda a, b: np.modf(a)[0] - np.modf(a)[1], 0, wide),
        Case("half", "half", "std::nextafter(a, b)", lambda a, b: np.where(a == b, b, np.nextafter(a, b))),
        Case("half", "int", "std::lround(a)", lambda a, b: a + np.copysign(0.5, a.astype("f8")), 0, wide),
        Case("half", "int", "std::lrint(a)", lambda a, b: np.rint(a), 0, wide),
        Case("short", "int", "class_of(__builtin_bit_cast(half, a))",
             lambda a, b: np.select([np.isnan(h := a.view("f2")), np.isinf(h), h == 0, abs(h) < 2.0**-14],
                                    [0, 1, 2, 3], 4)),
    ]


LANGUAGE = integer_cases() + float_cases()
LIBRARY = library_cases() + half_library_cases()
PRELUDE = """
#include <algorithm>
#include <ipu_intrinsics>
// Makes a value travel by the calling convention, behind another.
template <class T> __attribute__((noinline)) T second(volatile int, T, T x) { return x; }
template <class T> T called(T x, T other) { return second(0, other, x); }
template <class T> __attribute__((noinline)) T variadic(int first, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, first);
  (void)__builtin_va_arg(rest, T);
  return __builtin_va_arg(rest, T);
}
struct Edge { int value; operator const int&() const { return value; } };
int class_of(half x) {
  const int classes[] = {FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL};
  return std::find(classes, classes + 5, std::fpclassify(x)) - classes;
}
half infinite(half sign) { return std::copysign(__builtin_bit_cast(half, short(0x7c00)), sign); }
"""


@pytest.mark.parametrize("cases, level", [(LANGUAGE, level) for level in LEVELS] + [(LIBRARY, "-O2")],
                         ids=[*LEVELS, "library"])
def test_results_are_numpys(cases: list[Case], level: str) -> None:
    check(cases, PRELUDE, level)
