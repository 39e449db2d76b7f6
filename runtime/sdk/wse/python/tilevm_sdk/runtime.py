"""SdkRuntime: the vendor's interface to a running wafer."""

from __future__ import annotations

import operator
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .artifacts import Port, SdkCompileArtifacts, Stream
from .calls import check_count, pack_arguments
from .errors import refuse, warn
from .platform import SdkExecutionPlatform, require_emulator
from .session import RAMP, Session, Task
from .tensors import (
    MemcpyDataType,
    MemcpyOrder,
    Rectangle,
    bytes_for_wavelets,
    device_type,
    tensor_of,
    words_of,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .tensors import Words

_COLOR_COUNT = 24
_MESSAGE_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")

# The last session loaded from each folder, which debug_util reads after the run.
loaded_sessions: dict[Path, Session] = {}


def _rectangle(*numbers: int) -> Rectangle:
    return Rectangle(*map(operator.index, numbers))


class SdkRuntime:
    def __init__(
        self,
        bindir: SdkCompileArtifacts | str | os.PathLike[str],
        platform: SdkExecutionPlatform | None = None,
        *,
        cmaddr: str | None = None,
        suppress_simfab_trace: bool = False,
        simfab_numthreads: int = 0,
        msg_level: str = "WARNING",
        memcpy_required: bool = True,
        setup_phase_only: bool = False,
        run_phase_only: bool = False,
        wio_flows: str | None = None,
        worker: Any = None,
        **unknown: Any,
    ) -> None:
        """Threads and traces are set through TILEVM_OPTIONS, so the options for those change nothing."""
        require_emulator(cmaddr)
        if msg_level not in _MESSAGE_LEVELS:
            raise refuse(f"msg_level is one of {', '.join(_MESSAGE_LEVELS)}, not {msg_level!r}")
        if setup_phase_only and run_phase_only:
            raise refuse("setup_phase_only and run_phase_only exclude each other")
        if wio_flows or worker:
            raise refuse("wio_flows and worker describe a real system's links, and are not implemented")
        for keyword in unknown:
            warn(f"SdkRuntime has no option '{keyword}'")
        self._artifacts = bindir if isinstance(bindir, SdkCompileArtifacts) else SdkCompileArtifacts(bindir)
        self._platform = platform or SdkExecutionPlatform()
        self._loaded: Session | None = None
        self._last_step = "__init__"
        self._setup_phase_only = setup_phase_only
        self._run_phase_only = run_phase_only

    def _step(self, name: str, after: str) -> None:
        if self._last_step != after:
            raise refuse(f"{name}() is out of turn: a runtime takes one load(), one run() and one stop()")
        self._last_step = name

    @property
    def _session(self) -> Session:
        if self._loaded is None:
            raise refuse("the program is not loaded yet: call load() first")
        return self._loaded

    @property
    def _running(self) -> Session:
        if self._last_step != "run":
            raise refuse("the wafer takes commands only between run() and stop()")
        return self._session

    def _load(self) -> None:
        self._step("load", after="__init__")
        self._loaded = loaded_sessions[self._artifacts.folder] = Session(self._artifacts)

    def load(self) -> None:
        if self._run_phase_only:
            raise refuse("with run_phase_only, run() finds the program loaded")
        self._load()

    def run(self) -> None:
        if self._setup_phase_only:
            raise refuse("with setup_phase_only, the program is loaded but not run")
        if self._run_phase_only and self._loaded is None:
            self._load()
        self._step("run", after="load")
        self._session.wait(self._session.submit(Task("start")))

    def stop(self) -> None:
        if self._setup_phase_only:
            self._step("stop", after="load")
            return
        self._step("stop", after="run")
        self._session.finish()
        if self._platform.config.core_path is not None:
            self.dump_core(self._platform.config.core_path)

    def task_wait(self, task_handle: Task) -> None:
        # A launch counts as done once it is delivered; the next copy waits for the function.
        if task_handle.unblocked:
            self._session.attempt(task_handle)
        else:
            self._session.wait(task_handle)

    def is_task_done(self, task_handle: Task) -> bool:
        return self._session.attempt(task_handle) is None or task_handle.unblocked

    def _await(self, task: Task, nonblock: bool) -> Task:
        if not nonblock:
            self._session.wait(task)
        return task

    def get_id(self, symbol: str) -> int | None:
        return next((entry["id"] for entry in self._artifacts.exports if entry["name"] == symbol), None)

    def _variable_name(self, symbol_id: int | None) -> str:
        names = {entry["id"]: entry["name"] for entry in self._artifacts.exports if entry["kind"] == "Var"}
        if symbol_id not in names:
            raise refuse(f"{symbol_id} is not an exported variable's id; get_id knows {list(names.values())}")
        return str(names[symbol_id])

    def _function(self, name: str) -> dict[str, Any]:
        functions = {entry["name"]: entry for entry in self._artifacts.exports if entry["kind"] == "Func"}
        if name not in functions:
            raise refuse(f"the layout exports no function '{name}'; it exports {list(functions)}")
        return dict(functions[name])

    def launch(self, symbol: str, *args: Any, nonblock: bool = False) -> Task:
        return self.call(symbol, pack_arguments(self._function(symbol), args))

    def call(self, symbol: str, params: Any, *, nonblock: bool = False) -> Task:
        session = self._running
        arguments = np.asarray(params).astype(np.uint32).reshape(-1)
        check_count(self._function(symbol), arguments.size)
        session.attempt_pending()
        session.host.call(symbol, arguments)
        task = session.submit(Task(symbol, unblocked=True))
        session.attempt(task)
        return task

    @staticmethod
    def _ramps(rectangle: Rectangle, color: int) -> list[Port]:
        if color not in range(_COLOR_COUNT):
            raise refuse(f"a streaming copy takes a colour from 0 to {_COLOR_COUNT - 1}, not {color}")
        return [(x, y, int(color), RAMP) for y in rectangle.rows for x in rectangle.columns]

    def _copy_in(
        self,
        dest: int,
        src: NDArray[Any],
        rectangle: Rectangle,
        shape: tuple[int, int, int],
        *,
        streaming: bool = False,
        data_type: MemcpyDataType = MemcpyDataType.MEMCPY_32BIT,
        order: MemcpyOrder = MemcpyOrder.ROW_MAJOR,
        nonblock: bool = False,
    ) -> Task:
        session = self._running
        rectangle.check_within(session.width, session.height)
        given = tensor_of(src, shape, order)
        tensor = np.broadcast_to(given, (len(rectangle.rows), len(rectangle.columns), shape[2]))
        if streaming:
            ports = self._ramps(rectangle, dest)
            session.attempt_pending()
            return self._await(session.send(ports, [words for row in tensor for words in row]), nonblock)
        name = self._variable_name(dest)
        session.await_unblocked()
        session.write(rectangle, name, tensor.astype(device_type(data_type), copy=False))
        session.run_for_transfer_time(rectangle, given.size, to_host=False)
        return Task("copy", done=True)

    def memcpy_h2d(
        self, dest: int, src: NDArray[Any], px: int, py: int, w: int, h: int, elem_per_pe: int, **options: Any
    ) -> Task:
        return self._copy_in(dest, src, _rectangle(px, py, w, h), (h, w, elem_per_pe), **options)

    def memcpy_h2d_rowbcast(
        self, dest: int, src: NDArray[Any], px: int, py: int, w: int, h: int, elem_per_pe: int, **options: Any
    ) -> Task:
        """`src` has the data of one column, and every PE of a row gets the same."""
        return self._copy_in(dest, src, _rectangle(px, py, w, h), (h, 1, elem_per_pe), **options)

    def memcpy_h2d_colbcast(
        self, dest: int, src: NDArray[Any], px: int, py: int, w: int, h: int, elem_per_pe: int, **options: Any
    ) -> Task:
        """`src` has the data of one row, and every PE of a column gets the same."""
        return self._copy_in(dest, src, _rectangle(px, py, w, h), (1, w, elem_per_pe), **options)

    def memcpy_h2d_stride(
        self,
        dest: int,
        src: NDArray[Any],
        px: int,
        py: int,
        w: int,
        h: int,
        elem_per_pe: int,
        row_stride: int,
        col_stride: int,
        **options: Any,
    ) -> Task:
        """Reaches every `row_stride`th PE within a row and every `col_stride`th within a column."""
        rectangle = _rectangle(px, py, w, h, row_stride, col_stride)
        rectangle.check_within(self._running.width, self._running.height)
        shape = (len(rectangle.rows), len(rectangle.columns), elem_per_pe)
        return self._copy_in(dest, src, rectangle, shape, **options)

    def memcpy_d2h(
        self,
        dest: NDArray[Any],
        src: int,
        px: int,
        py: int,
        w: int,
        h: int,
        elem_per_pe: int,
        *,
        streaming: bool = False,
        data_type: MemcpyDataType = MemcpyDataType.MEMCPY_32BIT,
        order: MemcpyOrder = MemcpyOrder.ROW_MAJOR,
        nonblock: bool = False,
    ) -> Task:
        session = self._running
        rectangle = _rectangle(px, py, w, h)
        rectangle.check_within(session.width, session.height)
        tensor = tensor_of(dest, (h, w, elem_per_pe), order, writable=True)

        def deliver(words: NDArray[Any]) -> None:
            tensor[...] = words.reshape(tensor.shape)

        if streaming:
            # Whole wavelets arrive, whatever the data type.
            task = session.receive(self._ramps(rectangle, src), int(elem_per_pe), deliver)
            return self._await(task, nonblock)
        name = self._variable_name(src)
        session.await_unblocked()
        deliver(session.read(rectangle, name, elem_per_pe, device_type(data_type)))
        session.run_for_transfer_time(rectangle, tensor.size, to_host=True)
        return Task("copy", done=True)

    def get_port_id(self, port_name: str) -> int | None:
        names = list(self._artifacts.streams)
        return names.index(port_name) if port_name in names else None

    def report_port_infos(self) -> None:
        for name, stream in self._artifacts.streams.items():
            kind = "input" if stream.is_input else "output"
            print(f"{name}: {kind} on colour {stream.color} at PE ({stream.x}, {stream.y})")

    def _stream(self, port: str | int, is_input: bool) -> Stream:
        for number, (name, stream) in enumerate(self._artifacts.streams.items()):
            if port in (name, number) and stream.is_input == is_input:
                return stream
        raise refuse(f"the layout has no {'input' if is_input else 'output'} stream {port!r}")

    def send(
        self, port: str | int, src: NDArray[Any], n_wavelets: int | None = None, *, nonblock: bool = False
    ) -> Task:
        """Narrow elements share a wavelet, the first in its low bits. Zeros fill up the last wavelet."""
        data = np.ascontiguousarray(src).tobytes()
        words = np.frombuffer(data + bytes(-len(data) % 4), np.uint32)
        wavelets = words_of(words, words.size if n_wavelets is None else n_wavelets)
        return self._await(self._running.send([self._stream(port, True).port], [wavelets]), nonblock)

    def receive(
        self, port: str | int, dest: NDArray[Any], n_wavelets: int, *, nonblock: bool = False
    ) -> Task:
        room = bytes_for_wavelets(dest, n_wavelets)

        def deliver(rows: Words) -> None:
            room[...] = rows[0].view(np.uint8)[: room.size]

        ports = [self._stream(port, False).port]
        return self._await(self._running.receive(ports, int(n_wavelets), deliver), nonblock)

    def receive_tofile(self, port: str | int, outfile: str, *, nonblock: bool = False) -> Task:
        """Writes the raw bytes of as many wavelets as the port was declared with."""
        stream = self._stream(port, False)
        if stream.size == 0:
            raise refuse(f"the stream {port!r} has no port to give its size; use receive()")
        path = Path(outfile).resolve()
        task = self._running.receive([stream.port], stream.size, lambda rows: rows[0].tofile(path))
        return self._await(task, nonblock)

    def read_symbol(self, x: int, y: int, symbol_name: str, dtype: Any = "uint8") -> NDArray[Any]:
        return self._session.read_symbol(x, y, symbol_name, dtype)

    def coord_logical_to_physical(self, logical_coords: tuple[int, int]) -> tuple[int, int]:
        return logical_coords[0] + self._session.offset_x, logical_coords[1] + self._session.offset_y

    def dump_core(self, corefile: str | os.PathLike[str]) -> None:
        """Writes a numpy archive whose `memory` is indexed by row, column and byte address."""
        self._session.dump_core(Path(corefile))

    def dump_elf_core(self, corefile: str | os.PathLike[str]) -> None:
        raise refuse("dump_elf_core is not implemented; dump_core and read_symbol are")
