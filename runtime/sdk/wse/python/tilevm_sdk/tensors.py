"""How host arrays map onto rectangles of PEs."""

from __future__ import annotations

import enum
import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import refuse

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Words = NDArray[np.uint32]


class MemcpyDataType(enum.IntEnum):
    MEMCPY_32BIT = 0
    MEMCPY_16BIT = 1


class MemcpyOrder(enum.IntEnum):
    ROW_MAJOR = 0
    COL_MAJOR = 1


@dataclass(frozen=True)
class Rectangle:
    """Every `x_step`th column and `y_step`th row of some PEs."""

    x: int
    y: int
    width: int = 1
    height: int = 1
    x_step: int = 1
    y_step: int = 1

    @property
    def columns(self) -> range:
        return range(self.x, self.x + self.width, self.x_step)

    @property
    def rows(self) -> range:
        return range(self.y, self.y + self.height, self.y_step)

    def check_within(self, width: int, height: int) -> None:
        if min(self.x_step, self.y_step) < 1:
            raise refuse("row_stride and col_stride must be positive")
        if not (0 <= self.x < self.x + self.width <= width and 0 <= self.y < self.y + self.height <= height):
            raise refuse(
                f"{self.width} x {self.height} PEs at ({self.x}, {self.y}) are not within the "
                f"program's {width} x {height} rectangle"
            )

    def region(self) -> tuple[int, int, int, int, int, int]:
        return self.x, self.columns[-1], self.x_step, self.y, self.rows[-1], self.y_step


def words_of(array: NDArray[Any], count: int, writable: bool = False) -> Words:
    """The first words of an array as they lie in memory; a view when `writable`."""
    if not isinstance(array, np.ndarray):
        raise refuse(f"the host's data must be a numpy array, not {type(array).__name__}")
    if array.itemsize != 4:
        raise refuse(
            f"the host's array has {array.dtype} elements, but each element travels as 32 bits; "
            "sdk_utils.memcpy_view and input_array_to_u32 widen 16-bit data"
        )
    if not array.dtype.isnative:
        raise refuse(f"the host's array has {array.dtype} elements, whose bytes are in the wrong order")
    if writable and not (array.flags.forc and array.flags.writeable):
        raise refuse("the array to receive into must be contiguous and writable")
    if not 0 <= operator.index(count) <= array.size:
        raise refuse(f"the transfer has {count} elements, but the host's array has {array.size}")
    return np.asarray(array).ravel(order="A").view(np.uint32)[:count]


def bytes_for_wavelets(array: NDArray[Any], count: int) -> NDArray[np.uint8]:
    """A view of the bytes that `count` wavelets fill. The array may end within the last wavelet."""
    if not (isinstance(array, np.ndarray) and array.flags.forc and array.flags.writeable):
        raise refuse("the array to receive into must be contiguous and writable")
    if not 0 <= 4 * operator.index(count) < array.nbytes + 4:
        raise refuse(f"the transfer has {count} wavelets, but the host's array has {array.nbytes} bytes")
    return np.asarray(array).ravel(order="A").view(np.uint8)[: 4 * count]


def tensor_of(
    array: NDArray[Any], shape: tuple[int, int, int], order: MemcpyOrder, writable: bool = False
) -> Words:
    """The array indexed by row, column and element. In COL_MAJOR the row changes fastest."""
    words = words_of(array, int(shape[0]) * int(shape[1]) * int(shape[2]), writable)
    return words.reshape(shape, order="F" if MemcpyOrder(order) == MemcpyOrder.COL_MAJOR else "C")


def device_type(data_type: MemcpyDataType) -> np.dtype[Any]:
    return np.dtype(np.uint16 if MemcpyDataType(data_type) == MemcpyDataType.MEMCPY_16BIT else np.uint32)
