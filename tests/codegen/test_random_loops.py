"""Random loops that keep both register files full, against a model in NumPy.

Csmith has no floats, so these are what tests bundles, `rpt`, pairs and the moves between the files. Every
value is a small whole number, and so exact in any type. TILEVM_SEEDS sets how many loops there are.
"""

from __future__ import annotations

import os
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tilevm
from popc_tools import compiled, write_codelet

SEEDS = range(int(os.environ.get("TILEVM_SEEDS", "24")))
# The number of lanes, and their type.
TYPES = {"int": (1, "i4"), "short": (1, "i2"), "float": (1, "f4"), "half": (1, "f2"), "float2": (2, "f4"),
         "half2": (2, "f2"), "half4": (4, "f2")}
ROUNDS = 9
LIMIT = 30
# The values of variables and arrays, by name.
State = dict[str, Any]
# C++, and what gives the same lanes from a state.
Expression = tuple[str, Callable[[State], Any]]
PRELUDE = f"""
#include <ipu_intrinsics>
template <class T> T limited(T x) {{
  if constexpr (std::is_integral_v<T>) return x > {LIMIT} ? {LIMIT} : x < -{LIMIT} ? -{LIMIT} : x;
  else return ipu::fmax(ipu::fmin(x, T(T{{}} + half({LIMIT}))), T(T{{}} - half({LIMIT})));
}}
template <class T> __attribute__((noinline)) T called(T x) {{ asm(""); return x; }}
"""


class Loop:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.types = self.random.sample(sorted(TYPES), self.random.randint(2, 5))
        self.variables = {f"v{n}": kind for n, kind in enumerate(self.types * self.random.randint(1, 3))}
        # Half of the loops have no call and no branch, which a `rpt` could not hold.
        self.is_plain = seed % 2 == 0
        self.statements = [self.statement() for _ in range(self.random.randint(1, 7))]

    def statement(self) -> tuple[str, Expression]:
        name, kind = self.random.choice(sorted(self.variables.items()))
        stores = self.random.random() < 0.4 and not (self.is_plain and kind in ["short", "half"])
        return f"{kind}s" if stores else name, self.expression(kind, 3)

    def lane(self, kind: str, depth: int) -> Expression:
        source = self.random.choice(self.types)
        text, value = self.expression(source, depth)
        lane = self.random.randrange(TYPES[source][0])
        picked = f"[{lane}]" if TYPES[source][0] > 1 else ""
        return f"{kind.rstrip('24')}({text}{picked})", lambda state: value(state)[lane:lane + 1]

    def expression(self, kind: str, depth: int) -> Expression:
        choice = self.random.randrange(2 if depth == 0 else 8 if self.is_plain else 10)
        if choice == 0:
            name = self.random.choice([name for name, each in self.variables.items() if each == kind])
            return name, lambda state: state[name]
        if choice == 1:
            ahead = self.random.randrange(2)
            return f"{kind}s[i + {ahead}]", lambda state: state[f"{kind}s"][state["i"] + ahead].copy()
        if choice in [2, 3]:
            parts = [self.lane(kind, depth - 1) for _ in range(TYPES[kind][0])]
            return (f"{kind}{{{', '.join(text for text, _ in parts)}}}",
                    lambda state: np.concatenate([value(state) for _, value in parts]))
        (a, first), (b, second) = self.expression(kind, depth - 1), self.expression(kind, depth - 1)
        if choice == 4 and kind not in ["int", "short", "half"]:
            return f"ipu::absmax({a}, {b})", lambda state: np.maximum(abs(first(state)), abs(second(state)))
        if choice == 8:
            return f"called<{kind}>({a})", first
        if choice == 9:
            test, tested = self.lane(self.random.choice(["int", "float"]), depth - 1)
            return f"({test} > 0 ? {a} : {b})", lambda state: (first if tested(state) > 0 else second)(state)
        sign, operation = self.random.choice([("+", np.add), ("-", np.subtract), ("*", np.multiply)])
        return (f"limited<{kind}>({a} {sign} {b})",
                lambda state: np.clip(operation(first(state), second(state)), -LIMIT, LIMIT))

    def source(self, name: str) -> str:
        """The variables start as elements of the arrays, and end in others that the loop does not reach."""
        counter = self.random.choice(["rptsize_t", "unsigned"])
        places = [(each, kind, f"{kind}s[{ROUNDS + 1 + n}]")
                  for n, (each, kind) in enumerate(self.variables.items())]
        return "\n".join([
            f"struct {name} : Vertex {{", *(f"InOut<Vector<{kind}>> {kind}s;" for kind in self.types),
            f"{counter} count;", "void compute() {", f"const {counter} rounds = count;",
            *(f"{kind}* const {kind}s = this->{kind}s.data();" for kind in self.types),
            *(f"{kind} {each} = {place};" for each, kind, place in places),
            f"for ({counter} i = 0; i < rounds; ++i) {{",
            *(f"{target}{'' if target in self.variables else '[i]'} = {text};"
              for target, (text, _) in self.statements),
            "}", *(f"{place} = {each};" for each, _, place in places), "} };", ""])

    def run_model(self, state: State) -> None:
        places = [(each, f"{kind}s", ROUNDS + 1 + n) for n, (each, kind) in enumerate(self.variables.items())]
        for each, array, index in places:
            state[each] = state[array][index].copy()
        for state["i"] in range(ROUNDS):
            for target, (_, value) in self.statements:
                if target in self.variables:
                    state[target] = value(state)
                else:
                    state[target][state["i"]] = value(state)
        for each, array, index in places:
            state[array][index] = state[each]


@pytest.mark.parametrize("level", ["-O1", "-O3"])
def test_random_loops(level: str) -> None:
    loops = [Loop(seed) for seed in SEEDS]
    source = write_codelet(PRELUDE + "".join(loop.source(f"Loop{seed}") for seed, loop in zip(SEEDS, loops)))
    codelets = compiled(source, Path(), level)
    kernel = tilevm.Kernel(codelets)
    for seed, loop in zip(SEEDS, loops):
        numbers = np.random.default_rng(seed)
        state = {f"{kind}s": numbers.integers(-9, 10, (32, TYPES[kind][0])) for kind in loop.types}
        device = tilevm.Device(kernel)
        for kind in loop.types:
            device.allocate_array(f"{kind}s", state[f"{kind}s"].astype(TYPES[kind][1]))
        fields = {"count": ROUNDS, **{array: array for array in state}}
        device.launch(**device.allocate_vertex("state", f"Loop{seed}", fields))
        loop.run_model(state)
        for kind in loop.types:
            assert device.read(f"{kind}s").tolist() == state[f"{kind}s"].ravel().tolist(), f"seed {seed}"
