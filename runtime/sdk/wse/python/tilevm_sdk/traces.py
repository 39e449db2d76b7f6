"""Decodes the buffers of CSL's <debug> library, whose source describes the records."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import refuse, warn

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The numpy type for each tag. An 8-bit value shares the tag's 16-bit word, and a wider one follows it.
_TYPES_IN_THE_TAG_WORD = {1: "?", 2: "u1", 3: "i1"}
_TYPES_AFTER_IT = {4: "<u2", 5: "<i2", 6: "<f2", 7: "<u4", 8: "<i4", 9: "<f4", 12: "<u8", 13: "<i8"}
_STRING = 10
_TIMESTAMP = 11


def symbol_of(key: str) -> str:
    return f"__debug_trace.{key.encode().hex()}"


def _decode_record(data: bytes, start: int) -> tuple[Any, int] | None:
    """The value and where the next record starts, or None if this one is cut off."""
    tag, body = data[start], start + 2
    if tag in _TYPES_IN_THE_TAG_WORD:
        return np.frombuffer(data, _TYPES_IN_THE_TAG_WORD[tag], 1, start + 1)[0].item(), body
    if tag in _TYPES_AFTER_IT:
        end = body + np.dtype(_TYPES_AFTER_IT[tag]).itemsize
        if end > len(data):
            return None
        return np.frombuffer(data, _TYPES_AFTER_IT[tag], 1, body)[0].item(), end
    # A timestamp has 6 bytes. A string has 2 bytes of length, and is padded to a whole word.
    if tag == _TIMESTAMP:
        return (int.from_bytes(data[body:body + 6], "little"), body + 6) if body + 6 <= len(data) else None
    if tag != _STRING:
        raise refuse(f"the trace has an unknown tag, {tag}, at word {start // 2}")
    end = body + 2 + int.from_bytes(data[body:body + 2], "little")
    return (data[body + 2:end].decode(errors="replace"), end + end % 2) if end <= len(data) else None


def decode_trace(buffer: NDArray[np.uint16], key: str) -> list[Any]:
    used = int(buffer[0])
    if used >= buffer.size:
        warn(f"the trace '{key}' outgrew its {buffer.size - 1} words, and its last records are lost")
    data = buffer[1:used + 1].tobytes()
    values = []
    position = 0
    while position < len(data) and (record := _decode_record(data, position)):
        value, position = record
        values.append(value)
    return values
