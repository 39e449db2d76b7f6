"""The C++ class Host, which holds the emulated wafer. runtime/sdk/wse/host.hpp explains its functions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from tilevm_ffi import SIGNAL_HANDLERS, Handle

from .artifacts import Port
from .native import call

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The first, last and step of x, then of y.
Region = tuple[int, int, int, int, int, int]


class CopyCosts(NamedTuple):
    """The cycles of memcpy, which are the keys of [host] in the machine's description."""

    command_in: int
    command_out: int
    channel_word: float
    word_out: int
    word_out_per_column: int


def write_file(path: Path, contents: bytes) -> None:
    """The file gets its name only when it is complete."""
    call("write_file", os.fsencode(path), np.frombuffer(contents, np.uint8))


class Host:
    """Every call keeps Python's global lock, so a script's threads may share a wafer."""

    def __init__(self, image: Path, log: Path) -> None:
        self._handle = Handle(call("host.load", os.fsencode(image), os.fsencode(log)))

    def rectangle(self) -> list[int]:
        """The program's offsets on the fabric, its width and its height."""
        return call("host.rectangle", self._handle)

    def copy_costs(self) -> CopyCosts:
        return CopyCosts(*call("host.copy_costs", self._handle))

    def size_of(self, x: int, y: int, name: str) -> int | None:
        return call("host.size_of", self._handle, x, y, name)

    def write(self, region: Region, name: str, data: NDArray[np.uint8]) -> int:
        return call("host.write", self._handle, region, name, data)

    def read(self, region: Region, name: str, data: NDArray[np.uint8]) -> int:
        return call("host.read", self._handle, region, name, data)

    def memory_of(self, x: int, y: int) -> NDArray[np.uint8]:
        memory = np.empty(call("host.memory_size", self._handle), np.uint8)
        call("host.read_memory", self._handle, x, y, memory)
        return memory

    def call(self, function: str, arguments: NDArray[np.uint32]) -> None:
        call("host.call", self._handle, function, arguments)

    def send(self, port: Port, wavelets: NDArray[np.uint32]) -> None:
        call("host.send", self._handle, port, wavelets)

    def listen_to_color(self, color: int) -> None:
        call("host.listen_to_color", self._handle, color)

    def listen(self, ports: Sequence[Port]) -> None:
        call("host.listen", self._handle, ports)

    def take(self, ports: Sequence[Port], count: int) -> NDArray[np.uint32]:
        """A row of `count` wavelets from each port."""
        wavelets = np.zeros((len(ports), count), np.uint32)
        call("host.take", self._handle, ports, wavelets)
        return wavelets

    def run(self, label: str, unblocked: bool, sent: Sequence[Port], received: Sequence[Port], count: int,
            duration: int, linger: int) -> str | None:
        """Returns the report of a deadlock, and raises any other fault. Ctrl-C interrupts the run."""
        return call("host.run", self._handle, label, unblocked, sent, received, count, duration, linger,
                    SIGNAL_HANDLERS)

    def is_stalled(self) -> bool:
        return call("host.is_stalled", self._handle)

    def finish(self) -> None:
        call("host.finish", self._handle)

    def report(self) -> str:
        return call("host.report", self._handle)
