"""What a wafer's image says of its programs, without running it."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass

from .native import call


@dataclass(frozen=True)
class Program:
    """Sizes are in bytes. Each region is a range of columns and one of rows, on the whole fabric."""

    data: int
    code: int
    memcpy: int
    # The size of a PE's memory.
    capacity: int
    # The name, address and size of each variable.
    variables: list[tuple[str, int, int]]
    regions: list[tuple[range, range]]

    def coordinates(self) -> Iterator[tuple[int, int]]:
        for columns, rows in self.regions:
            yield from itertools.product(columns, rows)

    def rectangles(self) -> Iterator[tuple[int, int, int, int]]:
        for columns, rows in self.regions:
            for (x, width), (y, height) in itertools.product(_runs(columns), _runs(rows)):
                yield x, y, width, height


@dataclass(frozen=True)
class Image:
    fabric: tuple[int, int]
    programs: list[Program]


def _runs(numbers: range) -> list[tuple[int, int]]:
    """The start and length of each run of neighbours."""
    return [(numbers.start, len(numbers))] if numbers.step == 1 else [(number, 1) for number in numbers]


def read_image(path: str | os.PathLike[str]) -> Image:
    width, height, programs = call("describe_image", os.fsencode(path))
    return Image((width, height), [
        Program(data, code, memcpy, capacity, [(name, address, size) for name, address, size in variables],
                [(range(*region[:3]), range(*region[3:])) for region in regions])
        for data, code, memcpy, capacity, variables, regions in programs
    ])
