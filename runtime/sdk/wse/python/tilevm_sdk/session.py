"""A loaded wafer and the order of the host's commands.

The wafer only runs inside these calls. A command runs it as far as it can go; what cannot finish yet stays a
pending task, and a deadlock becomes an error once the host has to wait for such a task.
"""

from __future__ import annotations

import io
import math
import sys
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .artifacts import Port, SdkCompileArtifacts
from .errors import Fault, refuse, warn
from .host import Host, write_file
from .tensors import Rectangle

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .tensors import Words

# The emulator's number for the side of a router that leads to its own PE.
RAMP = 4

# A real host takes about this many cycles to send its next command, and the wafer runs on meanwhile.
_HOST_LATENCY = 100_000
# The vendor's simulator shuts down slowly enough for a program that no host waits for to finish.
_SHUTDOWN_LATENCY = 10_000_000

# <memcpy/memcpy> defines this mask of the colours that stream to the host.
_STREAMING_COLORS_SYMBOL = "__memcpy_colors_to_host"


@dataclass(eq=False)
class Task:
    """A command. It is done once the wafer has reached its goal and `complete` has run."""

    label: str
    # The goal: if `unblocked`, the PEs unblock the command stream; the wafer takes every wavelet at the
    # `sent` ports; and `count` wavelets arrive at each of the `received` ports.
    unblocked: bool = False
    sent: Sequence[Port] = ()
    received: Sequence[Port] = ()
    count: int = 0
    complete: Callable[[], None] | None = None
    done: bool = False


class Session:
    def __init__(self, artifacts: SdkCompileArtifacts) -> None:
        self.host = Host(artifacts.image, Path("sim.log"))
        # Runs once, at the latest when Python exits: a trace is most wanted when a fault prevents stop().
        self._finish_once = weakref.finalize(self, self.host.finish)
        self.offset_x, self.offset_y, self.width, self.height = self.host.rectangle()
        self._channels = int(artifacts.settings["channels"])
        self._costs = self.host.copy_costs()
        self._pending: list[Task] = []
        self._listen_to_streams(artifacts)
        for entry in artifacts.initial_data:
            data = np.frombuffer(bytes.fromhex(entry["bytes"]), np.uint8)
            self.write(Rectangle(*entry["rectangle"]), entry["name"], data)

    def _listen_to_streams(self, artifacts: SdkCompileArtifacts) -> None:
        self.host.listen([stream.port for stream in artifacts.streams.values() if not stream.is_input])
        if self.host.size_of(0, 0, _STREAMING_COLORS_SYMBOL):
            colors = int(self.read_symbol(0, 0, _STREAMING_COLORS_SYMBOL, np.uint32)[0])
            for color in range(colors.bit_length()):
                if colors >> color & 1:
                    self.host.listen_to_color(color)

    def submit(self, task: Task) -> Task:
        self._pending.append(task)
        return task

    def attempt(self, task: Task, linger: int = _HOST_LATENCY) -> str | None:
        """Runs the wafer for a task, and then for up to `linger` more cycles.

        Returns the report of the deadlock that keeps the task from finishing, if there is one.
        """
        if task.done:
            return None
        if task not in self._pending:
            raise refuse("this task belongs to another SdkRuntime")
        # Earlier tasks that receive from the same ports must take their wavelets first.
        ports = set(task.received)
        for earlier in self._pending[:self._pending.index(task)]:
            if not ports.isdisjoint(earlier.received) and (deadlock := self.attempt(earlier)):
                return deadlock
        sys.stdout.flush()
        deadlock = self.host.run(task.label, task.unblocked, task.sent, task.received, task.count, 0, linger)
        if deadlock:
            return deadlock
        self._pending.remove(task)
        task.done = True
        if task.complete:
            task.complete()
        return None

    def wait(self, task: Task, linger: int = _HOST_LATENCY) -> None:
        if deadlock := self.attempt(task, linger):
            raise Fault(deadlock)

    def attempt_pending(self) -> None:
        """Commands take effect in order, as far as the earlier ones can finish without the next."""
        for task in list(self._pending):
            self.attempt(task)

    def await_unblocked(self) -> None:
        self.attempt_pending()
        for task in [task for task in self._pending if task.unblocked]:
            self.wait(task)

    def _abandon(self, launch: Task, deadlock: str) -> None:
        """The vendor's stop() does not need the command stream, so idle PEs that hold it are no error."""
        if self.host.is_stalled():
            raise Fault(deadlock)
        self._pending.remove(launch)
        launch.done = True
        warn(f"stop() ends the run although '{launch.label}' has not unblocked the command stream",
             notes=deadlock.replace("error: deadlock", "note: the wafer went quiet", 1))

    def finish(self) -> None:
        for task in list(self._pending):
            if not task.unblocked:
                self.wait(task)
            elif deadlock := self.attempt(task):
                self._abandon(task, deadlock)
        self.wait(self.submit(Task("stop")), _SHUTDOWN_LATENCY)
        sys.stdout.flush()
        self._finish_once()
        sys.stderr.write(self.host.report())

    def run_for_transfer_time(self, rectangle: Rectangle, words: int, to_host: bool) -> None:
        """Each channel moves the words of its own rows. Outwards, the PEs' code is slower still."""
        channels = min(max(1, self._channels * rectangle.height // self.height), rectangle.height)
        rows_per_channel = math.ceil(rectangle.height / channels)
        words_per_row = math.ceil(words / rectangle.height)
        cycles = math.ceil(rows_per_channel * words_per_row * self._costs.channel_word)
        if to_host:
            per_word = max(self._costs.word_out, self._costs.word_out_per_column * rectangle.width)
            cycles = max(cycles, words * per_word // (rectangle.width * rectangle.height))
        command = self._costs.command_out if to_host else self._costs.command_in
        duration = command + cycles + self.width + self.height
        # The run's only goal is its duration.
        self.host.run("copy", False, (), (), 0, duration, 0)

    def write(self, rectangle: Rectangle, name: str, data: NDArray[Any]) -> None:
        raw = np.ascontiguousarray(data).reshape(-1).view(np.uint8)
        self._check_overrun(rectangle, name, raw.size, self.host.write(rectangle.region(), name, raw))

    def read(self, rectangle: Rectangle, name: str, count: int, dtype: Any) -> NDArray[Any]:
        data = np.zeros((len(rectangle.rows), len(rectangle.columns), count), dtype)
        raw = data.reshape(-1).view(np.uint8)
        self._check_overrun(rectangle, name, raw.size, self.host.read(rectangle.region(), name, raw))
        return data

    def _check_overrun(self, rectangle: Rectangle, name: str, total: int, available: int) -> None:
        share = total // (len(rectangle.rows) * len(rectangle.columns))
        if share > available:
            warn(f"this copies {share} bytes a PE, but '{name}' has {available}; the rest is other variables",
                 subject=f"an overrun of {name}")

    def read_symbol(self, x: int, y: int, name: str, dtype: Any) -> NDArray[Any]:
        Rectangle(x, y).check_within(self.width, self.height)
        size = self.host.size_of(x, y, name)
        if size is None:
            raise refuse(f"PE ({x}, {y}) has no symbol '{name}'; `export var` keeps a variable from being "
                         "optimised away")
        return self.read(Rectangle(x, y), name, size // np.dtype(dtype).itemsize, dtype).reshape(-1)

    def send(self, ports: Sequence[Port], wavelets: Sequence[Words]) -> Task:
        for port, words in zip(ports, wavelets):
            self.host.send(port, np.ascontiguousarray(words))
        return self.submit(Task("stream to the wafer", sent=ports))

    def receive(self, ports: Sequence[Port], count: int, deliver: Callable[[Words], None]) -> Task:
        """`deliver` gets a row of wavelets for each port."""
        self.host.listen(ports)

        def complete() -> None:
            deliver(self.host.take(ports, count))

        return self.submit(Task("stream from the wafer", received=ports, count=count, complete=complete))

    def dump_core(self, path: Path) -> None:
        memories = [[self.host.memory_of(x, y) for x in range(self.width)] for y in range(self.height)]
        archive = io.BytesIO()
        np.savez_compressed(archive, memory=np.array(memories))
        write_file(path, archive.getvalue())
