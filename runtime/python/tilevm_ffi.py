"""Calls libtilevm.so through ctypes, so that one build serves every version of Python.

A call names a C++ function, and its arguments and result travel as JSON. Arrays, objects and callbacks travel
as addresses, so they are never copied. functions.hpp is the other half.
"""

from __future__ import annotations

import ctypes
import json
import operator
import os
from collections.abc import Callable, Generator
from typing import Any, NoReturn

# In a build folder this file is a link into the sources, so its own path must not be resolved.
_LIBRARY_PATH = os.path.realpath(os.path.join(os.path.dirname(__file__), "libtilevm.so.0"))
# The folder with tilevm's bin, lib and share.
HOME = os.path.dirname(os.path.dirname(_LIBRARY_PATH))

_library = ctypes.CDLL(_LIBRARY_PATH)
# A PYFUNCTYPE keeps the global interpreter lock during the call, and a CFUNCTYPE releases it.
_CALL_TYPES = (ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p)
_call_locked = ctypes.PYFUNCTYPE(*_CALL_TYPES)(("tilevm_python_call", _library))
_call_unlocked = ctypes.CFUNCTYPE(*_CALL_TYPES)(("tilevm_python_call", _library))

# A callback for a long call that keeps the lock. It runs Python's pending signal handlers, and if one raises,
# as that of Ctrl-C does, then ctypes raises the same exception when the call returns.
SIGNAL_HANDLERS = ctypes.cast(ctypes.pythonapi.PyErr_CheckSignals, ctypes.c_void_p).value


class Handle:
    """Owns a C++ object that a call has returned."""

    # Kept in the class, since the module's names may be gone when Python destroys its last objects.
    _release = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("tilevm_python_release", _library))

    def __init__(self, address: int) -> None:
        self.address = address

    def __del__(self) -> None:
        address, self.address = self.address, 0
        self._release(address)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a kernel, a device or a loaded wafer cannot be copied or pickled")


class Callback:
    """A Python function that C++ calls with a structure. What it raises waits for `raise_pending`."""

    def __init__(self, function: Callable[[Any], object], structure: type[ctypes.Structure]) -> None:
        self._raised: list[BaseException] = []
        relay = _relay(function, self._raised)
        next(relay)
        self._closure = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(structure))(relay.send)
        self.address = ctypes.c_void_p.from_buffer(self._closure).value

    def raise_pending(self) -> None:
        if self._raised:
            raise self._raised.pop()


def _relay(function: Callable[[Any], object], raised: list[BaseException]) -> Generator[int, Any, None]:
    """Calls the function with what each pointer sent to it points to, and yields 1 if that raised, or else 0.

    ctypes discards an exception that leaves a callback. Python raises the KeyboardInterrupt for an earlier
    Ctrl-C on entering a function, before any `try` in it. A generator, in contrast, resumes inside its `try`.
    """
    while True:
        try:
            pointer = yield len(raised)
            while True:
                function(pointer.contents)
                pointer = yield 0
        except GeneratorExit:
            return
        except BaseException as error:
            raised[:] = [error]


def _to_json(value: Any) -> object:
    """What stands for a value that JSON lacks."""
    if isinstance(value, (Handle, Callback)):
        return value.address
    if isinstance(value, bytes):
        return list(value)
    if getattr(value, "ndim", 0) > 0:
        if not value.flags.c_contiguous:
            raise TypeError("the array is not contiguous")
        return value.ctypes.data, value.nbytes
    # One of NumPy's integers.
    return operator.index(value)


_encode = json.JSONEncoder(default=_to_json).encode


class Caller:
    """Makes calls for one package, which has its own exceptions for a bad request and a guest's fault."""

    def __init__(self, usage_error: type[Exception], fault: type[Exception]) -> None:
        self._exceptions = {"usage": usage_error, "fault": fault, "type": TypeError, "memory": MemoryError,
                            "other": RuntimeError}

    def __call__(self, name: str, *arguments: object, release_lock: bool = False) -> Any:
        """With `release_lock`, other Python threads run during the call."""
        call = _call_unlocked if release_lock else _call_locked
        kind, value = json.loads(call(name.encode(), _encode(arguments).encode()))
        if kind != "result":
            raise self._exceptions[kind](value)
        return value
