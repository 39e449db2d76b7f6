"""Each operation of C++ on a tile, against NumPy, at two levels of optimisation."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
import tilevm
from popc_tools import LEVELS, compiled

COUNT = 256
# The type of each lane. Vectors are checked lane by lane.
TYPES = {
    "half": "f2", "half2": "f2", "half4": "f2", "half8": "f2", "float": "f4", "float2": "f4", "float4": "f4",
    "double": "f8", "bool": "u1", "signed char": "i1", "char4": "i1", "short": "i2", "short2": "i2",
    "short4": "i2", "unsigned short": "u2", "int": "i4", "int2": "i4", "unsigned": "u4", "long long": "i8",
    "unsigned long long": "u8",
}
Array = Any


class Case(NamedTuple):
    operand: str
    result: str
    # In C++, of the operands `a` and `b`.
    expression: str
    model: Callable[..., Array]
    # How many units in the last place the result may be off.
    ulps: float = 0
    # Where a float's operands lie. Without this they include zeros, NaNs and, for singles, infinities.
    bounds: tuple[float, float] | None = None


def truncated_quotient(a: Array, b: Array) -> Array:
    return (a - np.fmod(a, b)) // b


def lanes(count: int, order: list[int]) -> Callable[..., Array]:
    """Picks from the lanes of `a` and then those of `b`."""
    return lambda a, b: np.hstack([a.reshape(-1, count), b.reshape(-1, count)])[:, order].reshape(-1)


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
        Case("float2", "float2", "ipu::absadd(a, b)", lambda a, b: abs(a) + abs(b), bounds=(-9, 9)),
        Case("float", "float", "ipu::clamp(a, float2{-1, 2})", lambda a, b: np.clip(a, -1, 2), 0, (-9, 9)),
        # One register is left for the operand, which is half of a pair.
        Case("float2", "float2", """({ float2 pair = a; asm("f32add %0, %0, %0" : "+r"(pair[1])
             :: "$a0:1", "$a2:3", "$a4:5", "$a6"); pair * b; })""",
             lambda a, b: a * np.resize(np.float32([1, 2]), a.size) * b, bounds=(-9, 9)),
        # The old contents of the accumulators come out an instruction later, and $TAS is the factor.
        Case("float2", "float2", "(ipu::uput<CSR_W_TAS__INDEX>(3.0F), ipu::axpy(a, b), ipu::gina<0>(a))",
             lambda a, b: 3 * a + b, bounds=(-9, 9)),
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


LANGUAGE = integer_cases() + float_cases()
LIBRARY = library_cases()
PRELUDE = """
#include <algorithm>
#include <ipu_intrinsics>
#include <poplar/Vertex.hpp>
using namespace poplar;
// Makes a value travel by the calling convention, behind another.
template <class T> __attribute__((noinline)) T second(volatile int, T, T x) { return x; }
template <class T> T called(T x, T other) { return second(0, other, x); }
template <class T> __attribute__((noinline)) T variadic(int first, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, first);
  (void)__builtin_va_arg(rest, T);
  return __builtin_va_arg(rest, T);
}
half infinite(half sign) { return std::copysign(__builtin_bit_cast(half, short(0x7c00)), sign); }
"""


def source_of(cases: list[Case]) -> str:
    return PRELUDE + "".join(f"""
struct Case{index} : Vertex {{
  Input<Vector<{case.operand}>> first, second;
  Output<Vector<{case.result}>> result;
  void compute() {{
    for (unsigned i = 0; i < result.size(); ++i) {{
      const {case.operand} a = first[i], b = second[i];
      result[i] = {case.expression};
    }}
  }}
}};""" for index, case in enumerate(cases))


def operands(case: Case, random: np.random.Generator) -> Array:
    dtype = np.dtype(TYPES[case.operand])
    if dtype.kind != "f":
        values = random.integers(0, 256, COUNT * dtype.itemsize, dtype="u1").view(dtype)
        values >>= random.integers(0, 8 * dtype.itemsize, COUNT).astype(dtype)
        limits = np.iinfo(dtype)
        edges = [0, 1, limits.min, limits.max] + [32767, 32768, 65535, 65536] * (dtype.itemsize > 2)
    else:
        low, high = case.bounds or (-100, 100)
        # Half of the values are drawn towards the end of the range that is nearest to zero.
        anchor = np.clip(0, low, high)
        spread = np.where(random.random(COUNT) < 0.5, 1, 10 ** random.uniform(-3, 0, COUNT))
        values = (anchor + (random.uniform(low, high, COUNT) - anchor) * spread).astype(dtype)
        edges = [] if case.bounds else [0, -0.0, 1, np.nan] + [np.inf, -np.inf] * (dtype.itemsize > 2)
    if edges:
        values[:COUNT // 4] = random.choice(np.array(edges, dtype), COUNT // 4)
    return values


def mistakes_of(kernel: tilevm.Kernel, index: int, case: Case) -> list[str]:
    random = np.random.default_rng(index)
    a, b = operands(case, random), operands(case, random)
    device = tilevm.Device(kernel)
    for name, values in [("a", a), ("b", b), ("result", np.zeros(COUNT, TYPES[case.result]))]:
        device.allocate_array(name, values)
    fields = {"first": "a", "second": "b", "result": "result"}
    device.launch(**device.allocate_vertex("state", f"Case{index}", fields))
    got = device.read("result")
    with np.errstate(all="ignore"):
        exact = case.model(a, b)
        wanted = exact.astype(got.dtype)
        right = got == wanted
        if got.dtype.kind == "f":
            right &= np.signbit(got) == np.signbit(wanted)
            right |= np.isnan(got) & np.isnan(wanted)
            right |= abs(got.astype("f8") - exact) < case.ulps * np.spacing(abs(wanted)).astype("f8")
    return [f"{case.operand}: {case.expression} of {a[at]!r}, {b[at]!r} gave {got[at]!r}, not {wanted[at]!r}"
            for at in np.flatnonzero(~right)[:1]]


@pytest.mark.parametrize("cases, level", [(LANGUAGE, level) for level in LEVELS] + [(LIBRARY, "-O2")],
                         ids=[*LEVELS, "library"])
def test_results_are_numpys(cases: list[Case], level: str, tmp_path: Path) -> None:
    source = tmp_path / "cases.cpp"
    source.write_text(source_of(cases))
    kernel = tilevm.Kernel(compiled(source, tmp_path, level))
    mistakes = [each for index, case in enumerate(cases) for each in mistakes_of(kernel, index, case)]
    assert not mistakes, "\n".join(mistakes)
