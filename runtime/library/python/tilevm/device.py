"""Running a program on numpy arrays."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from tilevm_ffi import Callback, Handle

from ._calls import UsageError, call, unsigned
from .fields import Field, encoded_fields, encoded_vertex_fields
from .kernel import Kernel
from .schedule import Grid, Threads

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray


class SymbolInfo(NamedTuple):
    address: int
    bytes: int
    # None where the program does not say.
    dtype: np.dtype[Any] | None


class ThreadCost(NamedTuple):
    """Where one worker's or tasklet's cycles went, summed over the cores."""

    name: str
    instructions: int
    issuing: int
    dma: int
    waiting: int


class Cost(NamedTuple):
    cycles: int
    instructions: int
    # The time that the real chip would take.
    seconds: float
    threads: tuple[ThreadCost, ...]


class Executed(NamedTuple):
    cycle: int
    core: int
    thread: int
    address: int
    instruction: str
    file: str
    line: int


class _ExecutedFields(ctypes.Structure):
    _fields_ = [("cycle", ctypes.c_uint64), ("core", ctypes.c_uint32), ("thread", ctypes.c_uint32),
                ("address", ctypes.c_uint32), ("instruction", ctypes.c_char_p), ("file", ctypes.c_char_p),
                ("line", ctypes.c_uint32)]


def _callback_of(observer: Callable[[Executed], object]) -> Callback:
    def show(step: _ExecutedFields) -> None:
        observer(Executed(step.cycle, step.core, step.thread, step.address,
                          step.instruction.decode(errors="replace"), os.fsdecode(step.file), step.line))

    return Callback(show, _ExecutedFields)


def _cost_of(fields: list[Any]) -> Cost:
    cycles, instructions, seconds, threads = fields
    return Cost(cycles, instructions, seconds, tuple(ThreadCost(*each) for each in threads))


def _word_of(value: float) -> int:
    if isinstance(value, (float, np.floating)):
        with np.errstate(over="ignore"):
            single = np.float32(value)
        if np.isinf(single) and not np.isinf(value):
            raise UsageError(f"{value} does not fit in an f32")
        return int(single.view(np.uint32))
    if not -(2**31) <= value < 2**32:
        raise UsageError(f"{value} does not fit in a 32-bit word")
    return int(value) % 2**32


def _optional(name: str, value: int | None) -> int | None:
    return None if value is None else unsigned(name, value)


def _placing(place: str, align: int | None, offset: int) -> tuple[str, int | None, int]:
    return place, _optional("align", align), unsigned("offset", offset)


def _fields_of(array: NDArray[Any], writable: bool) -> tuple[NDArray[np.uint8], str, bool]:
    """The array is contiguous and in this machine's byte order."""
    if array.dtype.hasobject or array.dtype.kind in "US":
        raise UsageError(f"an array of {array.dtype} cannot be copied to a device")
    type_name = f"{array.dtype.kind}{8 * array.itemsize}" if array.dtype.kind in "iuf" else ""
    return array.reshape(-1).view(np.uint8), type_name, writable


def _contiguous_native(array: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(array, array.dtype.newbyteorder("="))


class Device:
    """Tiles, DPUs or PEs with a kernel loaded. Memory survives from one launch to the next.

    The options are those that TILEVM_OPTIONS takes, and are laid over it: "--engine=step", "--trace=t.txt".
    """

    def __init__(self, kernel: Kernel, *options: str) -> None:
        self._handle = Handle(call("device.load", kernel._handle, [os.fsencode(each) for each in options]))
        # Keeps alive every callback that the C++ device may hold.
        self._observers: list[Callback | None] = []

    def __enter__(self) -> Device:
        return self

    def __exit__(self, *exception: object) -> None:
        self.finish()

    @property
    def cores(self) -> int:
        return call("device.cores", self._handle)

    @property
    def total(self) -> Cost:
        """The cost of all launches so far."""
        return _cost_of(call("device.total", self._handle))

    def statistics(self) -> dict[str, Any]:
        """What --stats writes, for all launches so far. It needs the option "--count" or "--stats"."""
        return json.loads(call("device.statistics_json", self._handle))

    def statistics_csv(self) -> str:
        return call("device.statistics_csv", self._handle)

    def symbol(self, name: str, core: int | None = None) -> SymbolInfo:
        """Without a core, the symbol on the first that has it: a wafer's PEs may run different programs."""
        address, size, kind = call("device.symbol", self._handle, name, _optional("core", core))
        return SymbolInfo(address, size, np.dtype(f"{kind[0]}{int(kind[1:]) // 8}") if kind else None)

    def allocate(
        self, name: str, size: int, *, place: str = "", align: int | None = None, offset: int = 0
    ) -> int:
        """Sets aside `size` bytes on every core, to be used like a symbol. Returns their address.

        They lie in a `place` such as "region0" or "bank14", `offset` bytes past a multiple of `align`.
        """
        placing = _placing(place, align, offset)
        return call("device.allocate", self._handle, name, unsigned("size", size), placing)

    def allocate_array(
        self, name: str, values: NDArray[Any], *, place: str = "", align: int | None = None, offset: int = 0
    ) -> int:
        """Like `allocate`, for a copy of an array. The memory takes the array's type."""
        if not isinstance(values, (np.ndarray, np.generic)):
            raise UsageError(f"'{name}' takes its type from its values: give a numpy array")
        array = _contiguous_native(np.asarray(values, np.uint8 if values.dtype.kind == "b" else None))
        placing = _placing(place, align, offset)
        return call("device.allocate_array", self._handle, name, _fields_of(array, False), placing)

    def allocate_structure(
        self, name: str, fields: Sequence[Field], *, place: str = "", align: int | None = None,
        offset: int = 0,
    ) -> int:
        """Like `allocate`, for a structure with the fields of a run.toml: [{"span": "data"}, {"u16": 3}]."""
        placing = _placing(place, align, offset)
        return call("device.allocate_structure", self._handle, name, encoded_fields(fields, name), placing)

    def allocate_vertex(self, name: str, vertex: str, fields: Mapping[str, object]) -> dict[str, Any]:
        """Builds the state of a vertex in C++: {"data": "samples", "factor": 2.5}.

        An edge takes the names of its buffers. Returns the keywords with which `launch` runs the vertex.
        """
        texts = encoded_vertex_fields(fields, name)
        entry, arguments, workers = call("device.allocate_vertex", self._handle, name, vertex, texts)
        return {"entry": entry, "arguments": arguments, "workers": workers}

    def write(self, name: str, values: ArrayLike, core: int | None = None, *, offset: int = 0) -> None:
        """Writes from `offset` bytes into a symbol, on every core that has it unless one is named."""
        call("device.check_shape", self._handle, name, np.shape(values))
        array = _fields_of(self._converted(name, values, core), False)
        call("device.write", self._handle, name, array, _optional("core", core), unsigned("offset", offset))

    def read(
        self, name: str, dtype: DTypeLike = None, core: int = 0, count: int | None = None, *, offset: int = 0
    ) -> NDArray[Any]:
        """`count` elements, or all the rest, from `offset` bytes into a symbol.

        A `dtype` says how to read the bytes.
        """
        core, offset = unsigned("core", core), unsigned("offset", offset)
        symbol = self.symbol(name, core)
        if dtype is None and symbol.dtype is None:
            raise UsageError(f"the program does not say what type '{name}' has: give a dtype")
        element = np.dtype(symbol.dtype if dtype is None else dtype).newbyteorder("=")
        rest = max(symbol.bytes - offset, 0) // element.itemsize
        values = np.empty(rest if count is None else unsigned("count", count), element)
        raw, type_name, _ = _fields_of(values, True)
        # Without a type's name, the bytes need not suit the symbol's type.
        call("device.read_into", self._handle, name, (raw, type_name if dtype is None else "", True), core,
             offset)
        return values

    def launch(
        self,
        grid: Grid | None = None,
        *,
        inputs: Mapping[str, ArrayLike] | None = None,
        outputs: Mapping[str, NDArray[Any]] | None = None,
        halo: int | Sequence[int] = (),
        entry: str = "",
        arguments: Sequence[float] = (),
        registers: Mapping[str, float] | None = None,
        workers: int = 1,
    ) -> Cost:
        """Runs every core once or, given a grid, every point once.

        Both `inputs` and `outputs` cover the grid's domain and are scattered. The outputs are then gathered,
        in place. An argument that is a float is passed as an f32.
        """
        inputs, outputs = inputs or {}, outputs or {}
        options = (
            entry,
            [_word_of(value) for value in arguments],
            {name: _word_of(value) for name, value in (registers or {}).items()},
            unsigned("workers", workers),
        )
        if grid is None:
            if inputs or outputs or halo:
                raise UsageError("inputs, outputs and a halo need a grid: without one, use write and read")
            return self._launch(options, [], Threads(), {}, [])

        arrays = {name: self._converted(name, values, None) for name, values in inputs.items()}
        for name, output in outputs.items():
            if name in inputs:
                raise UsageError(f"'{name}' is both an input and an output: an output is scattered too")
            if not isinstance(output, np.ndarray) or not output.flags.writeable:
                raise UsageError(f"the output for '{name}' must be a numpy array that can be written")
            arrays[name] = _contiguous_native(output)
        axes = [(axis.name, axis.extent) for axis in grid.axes]
        for name, array in arrays.items():
            call("grid.check_shape", axes, name, array.shape)
        cost = self._launch(
            options,
            axes,
            grid.threads,
            {name: _fields_of(array, name in outputs) for name, array in arrays.items()},
            [unsigned("halo", width) for width in (halo if isinstance(halo, Sequence) else [halo])],
        )
        for name, output in outputs.items():
            output[...] = arrays[name]
        return cost

    def observe(self, observer: Callable[[Executed], object] | None) -> None:
        """Calls the function for each instruction of later launches, in each core's order. None ends that."""
        self._observers.append(None if observer is None else _callback_of(observer))
        call("device.observe", self._handle, self._observers[-1])
        del self._observers[:-1]

    def finish(self) -> None:
        """Completes the files that the options ask for, and allows no more launches."""
        call("device.finish", self._handle)

    def _launch(self, *arguments: object) -> Cost:
        try:
            fields = call("device.launch", self._handle, *arguments, release_lock=True)
        finally:
            for observer in filter(None, self._observers):
                observer.raise_pending()
        return _cost_of(fields)

    def _converted(self, name: str, values: ArrayLike, core: int | None) -> NDArray[Any]:
        """Numbers take the symbol's type, if that loses no more than a float's rounding."""
        array = np.asarray(values)
        wanted = self.symbol(name, core).dtype
        if wanted is None and not isinstance(values, (np.ndarray, np.generic)):
            raise UsageError(f"the program does not say what type '{name}' has: give numpy values")
        if wanted is None or array.dtype.kind not in "biuf":
            return _contiguous_native(array)
        # As in C, integers of the symbol's width may have the other sign.
        same_width = array.dtype.kind in "iu" and array.itemsize == wanted.itemsize
        with np.errstate(invalid="ignore", over="ignore"):
            converted = np.ascontiguousarray(array.astype(wanted, copy=False))
        if wanted.kind == "f":
            fits = bool(np.all(np.isinf(converted) == np.isinf(array)))
        else:
            fits = same_width or bool(np.all(converted == array))
        if not fits:
            raise UsageError(f"'{name}' holds {wanted}, which cannot represent all of these values")
        return converted
