"""Runs C++ expressions of two operands on a tile, and compares each lane of the result with a model."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tilevm
from popc_tools import compiled, write_codelet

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


def lanes(count: int, order: list[int]) -> Callable[..., Array]:
    """Picks from the lanes of `a` and then those of `b`."""
    return lambda a, b: np.hstack([a.reshape(-1, count), b.reshape(-1, count)])[:, order].reshape(-1)


def source_of(cases: list[Case]) -> str:
    return "".join(f"""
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


def check(cases: list[Case], prelude: str, level: str) -> None:
    kernel = tilevm.Kernel(compiled(write_codelet(prelude + source_of(cases)), Path(), level))
    mistakes = [each for index, case in enumerate(cases) for each in mistakes_of(kernel, index, case)]
    assert not mistakes, "\n".join(mistakes)
