"""The builtins and intrinsics, under each of their names, against models of the instruction manual."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pytest
from lane_cases import Array, Case, check, lanes
from popc_tools import LEVELS

PRELUDE = """
#include <ipu_intrinsics>
// The first value, or nonsense if the others have other bits. They must all have one type.
template <class T, class... Others> T same(T first, Others... others) {
  static_assert((std::is_same_v<T, Others> && ...));
  if ((__builtin_memcmp(&first, &others, sizeof first) || ...)) __builtin_memset(&first, 0x5a, sizeof first);
  return first;
}
template <class T> auto both(T a, T b) { return __builtin_shufflevector(a, b, 0, 1, 2, 3); }
void clear() { ipu::uput<CSR_W_FP_CLR__INDEX>(1 << CSR_W_FP_CLR__ZAACC__SHIFT); }
template <class Draw> float mean(Draw draw) {
  float sum = 0;
  for (int i = 0; i < 100; ++i) sum += draw();
  return sum / 100;
}
"""
# The name that each type has in an instruction.
FLOATS = {"float": "f32", "float2": "f32v2", "half2": "f16v2", "half4": "f16v4"}
SMALL = (-9, 9)


def calls(name: str, kind: str, arguments: str) -> str:
    names = [f"__builtin_ipu_{name}", f"ipu::{name}", f"__builtin_ipu_{FLOATS.get(kind, '')}{name}"]
    return f"same({', '.join(f'{each}({arguments})' for each in names)})"


def of_bytes(order: list[int]) -> Callable[..., Array]:
    return lambda a, b: lanes(4, order)(a.view("u1"), b.view("u1")).view("u4")


def of_neighbours(count: int, combine: Callable[..., Array]) -> Callable[..., Array]:
    """Combines lanes two by two, those of `a` and then those of `b`."""
    return lambda a, b: combine(*(lanes(count, [*range(odd, 2 * count, 2)])(a, b) for odd in [0, 1]))


def classes(a: Array) -> Array:
    is_denormal = abs(a) < np.finfo(a.dtype).tiny
    positive = np.select([np.isinf(a), a == 0, is_denormal], [4, 6, 8], 10)
    return np.where(np.isnan(a), 2, positive - np.signbit(a))


def bit_cases() -> list[Case]:
    orders = {"roll8l": [3, 4, 5, 6], "roll8r": [1, 2, 3, 4], "shuf8x8lo": [0, 4, 1, 5],
              "shuf8x8hi": [2, 6, 3, 7], "sort8x8lo": [0, 2, 4, 6], "sort8x8hi": [1, 3, 5, 7],
              "sort8": [0, 2, 1, 3], "swap8": [1, 0, 3, 2]}
    cases = [Case("unsigned", "unsigned", calls(name, "", "a, b" if max(order) > 3 else "a"), of_bytes(order))
             for name, order in orders.items()]
    cases += [Case("float2", "float2", calls(name, "", "a, b"), lanes(2, order))
              for name, order in [("roll32", [1, 2]), ("sort4x32lo", [0, 2]), ("sort4x32hi", [1, 3])]]
    for name, model in [("and", np.bitwise_and), ("or", np.bitwise_or), ("andc", lambda a, b: a & ~b),
                        ("not", lambda a, b: ~a)]:
        operands = "a" if name == "not" else "ab"
        for kind, suffix in [("int", "i32"), ("float", "f32"), ("float2", "v2f32")]:
            bits = kind.replace("float", "int")
            arguments = ", ".join(f"__builtin_bit_cast({kind}, {each})" for each in operands)
            text = f"same(__builtin_ipu_{name}({arguments}), __builtin_ipu_{name}_{suffix}({arguments}))"
            if (name, kind) != ("not", "int"):
                cases.append(Case(bits, bits, f"__builtin_bit_cast({bits}, {text})", model))
    return cases + [
        Case("unsigned", "unsigned", "same(ipu::andc(a, b), unsigned(__builtin_ipu_andc(a, b)))",
             lambda a, b: a & ~b),
        Case("unsigned", "unsigned", calls("bitrev8", "", "a"),
             lambda a, b: np.packbits(np.unpackbits(a.view("u1")), bitorder="little").view("u4")),
        Case("int", "int", calls("cms", "", "a"), lambda a, b: 31 - np.frexp(np.where(a < 0, ~a, a))[1]),
        Case("unsigned long long", "unsigned long long",
             "(unsigned long long)ipu::tapack((void*)(a >> 43), (void*)(b >> 43), (void*)(a & 0x1fffff))",
             lambda a, b: a >> 43 | (a & 0x7ff) << 21 | b >> 43 << 32 | (a >> 11 & 0x3ff) << 53),
    ]


def arithmetic_cases() -> list[Case]:
    cases = []
    for kind, short in FLOATS.items():
        masks = kind.replace("float", "int").replace("half", "short")
        cases += [Case(kind, kind, calls(name, kind, "a, b"), model, 0, SMALL)
                  for name, model in [("absadd", lambda a, b: abs(a) + abs(b)), ("max", np.maximum),
                                      ("min", np.minimum),
                                      ("absmax", lambda a, b: np.maximum(abs(a), abs(b)))]]
        cases += [Case(kind, masks, f"__builtin_bit_cast({masks}, {calls('cmp' + name, kind, 'a, b')})",
                       lambda a, b, name=name: -getattr(a, f"__{name}__")(b).astype("i4"))
                  for name in ["eq", "ne", "lt", "le", "gt", "ge"]]
        cases.append(Case(kind, kind, calls("clamp", kind, f"a, {kind.rstrip('24')}2{{-1, 2}}"),
                          lambda a, b: np.clip(a, -1, 2), 0, SMALL))
        cases += [Case(kind, masks, f"__builtin_ipu_{name}(a)", lambda a, b, name=name: getattr(np, name)(a))
                  for name in ["isfinite", "isinf", "isnan"]]
        cases.append(Case(kind, {"float": "int", "float2": "short2"}.get(kind, masks),
                          f"same(__builtin_ipu_class(a), __builtin_ipu_{short}class(a))",
                          lambda a, b: classes(a)))
    for name, model in [("exp", np.exp), ("exp2", np.exp2), ("ln", np.log), ("log2", np.log2),
                        ("tanh", np.tanh), ("sigm", lambda a: 1 / (1 + np.exp(-a)))]:
        cases += [Case(kind, kind, calls(name, kind, "a"), lambda a, b, f=model: f(a.astype("f8")), 2,
                       (0.01, 8)) for kind in ["float", "half2"]]
    for name, wide, model in [("maxc", "half", np.maximum),
                              ("sum", "float", lambda a, b: a.astype("f4") + b)]:
        for count, join in [(2, f"{wide}2{{%s, %s}}"), (4, "both(%s, %s)")]:
            text = join % tuple(calls(name, f"half{count}", each) for each in "ab")
            cases.append(Case(f"half{count}", f"{wide}{count}", text, of_neighbours(count, model), 0, SMALL))
    return cases


def stateful_cases() -> list[Case]:
    """`gina` gives the first two accumulators of a chain, and puts its operand four places behind them."""
    def dots(a: Array, b: Array) -> Array:
        return np.repeat((a.astype("f4") * b).reshape(-1, 2).sum(1), 2)

    cases = [
        Case("float2", "float2", "(ipu::uput<CSR_W_TAS__INDEX>(3.0F), ipu::axpy(a, b), ipu::gina<0>(a))",
             lambda a, b: 3 * a + b, 0, SMALL),
        Case("float", "float",
             "(__builtin_ipu_uput(a, CSR_W_TAS__INDEX), __builtin_ipu_ugetf(CSR_W_TAS__INDEX))",
             lambda a, b: a),
        Case("int", "int", "(ipu::uput<CSR_W_TAS__INDEX>(a), ipu::uget<CSR_W_TAS__INDEX>())", lambda a, b: a),
        Case("float2", "float2", "(clear(), ipu::aop<0>(a, b), ipu::gina<0>(a))",
             lambda a, b: a * np.repeat(b[::2], 2), 0, SMALL),
        Case("half2", "float2", "(clear(), ipu::cmac(a, b), ipu::gina<0>(float2{}))",
             lambda a, b: dots(a, b) * np.resize([1, 0], a.size), 1, (1, 9)),
        Case("half4", "float4",
             """({ clear(); ipu::cmac(a, b); float2 d = ipu::gina<0>(float2{});
                   float4{d[0], d[0], d[1], d[1]}; })""",
             dots, 1, (1, 9)),
    ]
    cases += [Case(kind, kind, f"({{ ipu::gina<1>(a); for (int n = 0; n < 3; ++n) ipu::gina<1>(b); "
                               f"__builtin_ipu_{FLOATS[kind]}gina(b, 1); }})", lambda a, b: a, 0, SMALL)
              for kind in ["float2", "half2"]]
    for kind in ["float2", "half4"]:
        cases += [Case(kind, kind, calls("rmask", kind, f"a, __builtin_bit_cast(float, {chance})"),
                       model, 0, (1, 9))
                  for chance, model in [(65536, lambda a, b: a), (0, lambda a, b: 0 * a)]]
    # The mean of each of these is 1, and a hundred draws come well within a half of it.
    draws = ["ipu::urand32() / 0x1p31F", "ipu::urand64() / 0x1p63F", "ipu::urand_f32() + 1",
             "ipu::urand_f16() + 1", "4 * std::fabs(ipu::urand_f32())", "4 * std::fabs(ipu::urand_f16())",
             "1.25F * std::fabs(ipu::f32v2grand()[1])", "1.25F * std::fabs(ipu::f16v2grand()[1])"]
    return cases + [Case("int", "int", f"std::lround(mean([] {{ return {draw}; }}))",
                         lambda a, b: np.ones(a.size)) for draw in draws]


@pytest.mark.parametrize("level", LEVELS)
def test_builtins_do_what_the_manual_says(level: str) -> None:
    check(bit_cases() + arithmetic_cases() + stateful_cases(), PRELUDE, level)
