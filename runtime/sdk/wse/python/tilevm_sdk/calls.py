"""The arguments of exported functions, a 32-bit word each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import refuse

if TYPE_CHECKING:
    from .tensors import Words

_SCALAR_TYPES = {"bool": np.bool_, "i8": np.int8, "u8": np.uint8, "i16": np.int16, "u16": np.uint16,
                 "i32": np.int32, "u32": np.uint32, "f16": np.float16, "f32": np.float32}


def is_valid_primitive_type(para_type: str) -> bool:
    return para_type in _SCALAR_TYPES


def bits_of(value: Any) -> np.uint32:
    """A numpy scalar's bits, zero-extended."""
    scalar = np.asarray(value)
    return np.uint32(scalar.view(f"u{scalar.itemsize}"))


def fits(value: Any, type_name: str) -> bool:
    if not is_valid_primitive_type(type_name) or np.size(value) != 1:
        return False
    wanted = np.dtype(_SCALAR_TYPES[type_name])
    given = np.asarray(value)
    if wanted.kind == "f":
        return given.dtype.kind in "fiu"
    # Like a C cast, either signedness of the right width is let through.
    bits = 8 * wanted.itemsize
    return given.dtype.kind in "biu" and -(1 << (bits - 1)) <= int(given.item()) < 1 << bits


def check_count(function: dict[str, Any], count: int) -> None:
    wanted = len(function["inputs"])
    if count != wanted:
        raise refuse(f"'{function['name']}' takes {wanted} argument{'' if wanted == 1 else 's'}, not {count}")


def pack_arguments(function: dict[str, Any], arguments: Sequence[Any]) -> Words:
    check_count(function, len(arguments))
    words = []
    for position, (value, parameter) in enumerate(zip(arguments, function["inputs"]), start=1):
        if not fits(value, parameter["type"]):
            raise refuse(f"argument {position} of '{function['name']}' has type {parameter['type']}, "
                         f"which cannot hold {value!r}")
        words.append(bits_of(np.asarray(value).reshape(()).astype(_SCALAR_TYPES[parameter["type"]])))
    return np.array(words, np.uint32)
