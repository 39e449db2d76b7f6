"""Reads variables and traces after a run. Coordinates count from the corner of the whole fabric."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tilevm_sdk.errors import refuse
from tilevm_sdk.platform import require_emulator
from tilevm_sdk.runtime import loaded_sessions
from tilevm_sdk.traces import decode_trace, symbol_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


class debug_util:
    def __init__(self, bindir: str | os.PathLike[str], cmaddr: str | None = None) -> None:
        require_emulator(cmaddr)
        self._folder = Path(bindir).resolve()

    def get_symbol(self, col: int, row: int, symbol: str, dtype: Any) -> NDArray[Any]:
        session = loaded_sessions.get(self._folder)
        if session is None:
            raise refuse(f"no SdkRuntime in this process has loaded '{self._folder}'")
        x, y = col - session.offset_x, row - session.offset_y
        if not (0 <= x < session.width and 0 <= y < session.height):
            raise refuse(f"({col}, {row}) is outside the program, whose {session.width} x {session.height} "
                         f"PEs begin at ({session.offset_x}, {session.offset_y}) on the fabric")
        return session.read_symbol(x, y, symbol, dtype)

    def get_symbol_rect(self, rectangle: tuple[tuple[int, int], tuple[int, int]], symbol: str,
                        dtype: Any) -> NDArray[Any]:
        """The result is indexed by column, then row."""
        (col, row), (width, height) = rectangle
        return np.array([[self.get_symbol(col + x, row + y, symbol, dtype) for y in range(height)]
                         for x in range(width)])

    def read_trace(self, px: int, py: int, name: str) -> list[Any]:
        return decode_trace(self.get_symbol(px, py, symbol_of(name), np.uint16), name)
