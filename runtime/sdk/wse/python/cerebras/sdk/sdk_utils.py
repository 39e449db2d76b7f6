"""Helpers for host programs: 16-bit data, timestamps and exported functions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tilevm_sdk.appliance import output_folder_in as getOutputNameFromCompileOptions
from tilevm_sdk.artifacts import read_json
from tilevm_sdk.calls import bits_of, fits, is_valid_primitive_type
from tilevm_sdk.errors import refuse

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "calculate_cycles", "cast_uint32", "check_rpc_api", "float_to_hex", "getOutputNameFromCompileOptions",
    "get_api_info_dict", "get_api_info_dict_from_json", "input_array_to_u32", "is_valid_primitive_type",
    "make_u48", "memcpy_view", "parse_host_callable_api", "sub_ts",
]

# For each exported function, its parameters' names and their types.
ApiInfo = dict[str, tuple[list[str], list[str]]]


def memcpy_view(arr: NDArray[Any], datatype: Any) -> NDArray[Any]:
    """A view of the low bytes of each 32-bit element."""
    size = np.dtype(datatype).itemsize
    if arr.itemsize != 4 or size not in (1, 2, 4):
        raise refuse(f"memcpy_view shows a 32-bit array as 8, 16 or 32 bits, not {arr.dtype} as "
                     f"{np.dtype(datatype)}")
    # Before NumPy 1.23, only a contiguous array has a view with smaller elements.
    return arr.view(np.dtype({"names": ["low"], "formats": [datatype], "itemsize": 4}))["low"]


def input_array_to_u32(np_arr: NDArray[Any], sentinel: int | None, fast_dim_sz: int) -> NDArray[np.uint32]:
    """Widens 16-bit data. With a sentinel, each high half is the index along the fastest dimension."""
    if np_arr.itemsize not in (2, 4):
        raise refuse(f"input_array_to_u32 takes 16-bit or 32-bit elements, not {np_arr.dtype}")
    words = np_arr.ravel().view(f"u{np_arr.itemsize}").astype(np.uint32)
    if sentinel is not None and np_arr.itemsize == 2:
        words |= (np.arange(words.size) % fast_dim_sz << 16).astype(np.uint32)
    return words


def cast_uint32(x: Any) -> np.uint32:
    """A scalar as the word that `call` passes."""
    if isinstance(x, float):
        return bits_of(np.float32(x))
    return np.uint32(x & 0xffffffff) if isinstance(x, int) else bits_of(x)


def float_to_hex(f: float) -> str:
    return hex(bits_of(np.float32(f)))


def make_u48(words: Sequence[int] | NDArray[Any]) -> np.int64:
    return np.int64(int(words[0]) | int(words[1]) << 16 | int(words[2]) << 32)


def sub_ts(words: Sequence[int] | NDArray[Any]) -> np.int64:
    """The second of two timestamps less the first."""
    return make_u48(words[3:]) - make_u48(words[:3])


def calculate_cycles(timestamp_buf: NDArray[Any]) -> np.int64:
    """The same for two timestamps packed into three 32-bit elements."""
    return sub_ts(np.ascontiguousarray(timestamp_buf).reshape(-1).view(np.uint16))


def parse_host_callable_api(rpc_symbols: Sequence[dict[str, Any]]) -> ApiInfo:
    return {symbol["name"]: ([entry["name"] for entry in symbol["inputs"]],
                             [entry["type"] for entry in symbol["inputs"]])
            for symbol in rpc_symbols if symbol["kind"] == "Func"}


def get_api_info_dict_from_json(json_path: str | os.PathLike[str]) -> ApiInfo:
    return parse_host_callable_api(read_json(Path(json_path))["rpc_symbols"])


def get_api_info_dict(app_path: str | os.PathLike[str]) -> ApiInfo:
    return get_api_info_dict_from_json(Path(app_path, "out_rpc.json"))


def check_rpc_api(name: str, arg_list: Sequence[Any], api_info_dict: ApiInfo) -> bool:
    if name not in api_info_dict:
        return False
    _, types = api_info_dict[name]
    return len(arg_list) == len(types) and all(map(fits, arg_list, types))
