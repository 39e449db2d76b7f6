"""Custom instructions in Python. docs/custom-instructions.md has the rules.

    from tilevm_plugin import instruction

    @instruction("mul32 out, in, in", cycles=1)
    def multiply(a, b):
        return a * b

tilevm runs this file with a plug-in's path, and with a socket as standard input. It is first sent a line
"SIGNATURE CYCLES REPLACES" for each instruction, with tabs between, and an empty line. It then asks
"NUMBER A B C", and is answered with the results. A line that begins with "!" says what went wrong instead.
"""

from __future__ import annotations

import inspect
import operator
import os
import runpy
import select
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

__all__ = ["instruction"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROLES = {"out", "in", "inout", "imm", "load", "store", "update"}


class _Instruction(NamedTuple):
    listing: str
    function: Callable[..., Any]
    inputs: int
    results: int


_instructions: list[_Instruction] = []


def _one_line(text: str) -> str:
    return " ".join(text.split())


def instruction(signature: str, *, cycles: int = 1, replaces: str = "") -> Callable[[_Function], _Function]:
    """Makes a function the meaning of an instruction.

    It gets the inputs as unsigned integers, and returns an integer for each result, which is cut to 32 bits.
    """
    signature = _one_line(signature)
    roles = [role.strip() for role in signature.partition(" ")[2].split(",")]
    inputs = sum(role not in ("out", "store") for role in roles)
    results = sum(role in ("out", "inout", "store", "update") for role in roles)

    def add(function: _Function) -> _Function:
        try:
            inspect.signature(function).bind(*range(inputs))
        except TypeError:
            # tilevm has the better words for an operand that it does not know.
            if _ROLES.issuperset(roles):
                raise TypeError(f"'{signature}' has {inputs} inputs, which its function must take") from None
        listing = f"{signature}\t{operator.index(cycles)}\t{_one_line(replaces)}"
        _instructions.append(_Instruction(listing, function, inputs, results))
        return function

    return add


def _explain(error: BaseException, path: str) -> tuple[int, str]:
    """The line of the plug-in at which an error arose, or 0, and its message."""
    if isinstance(error, SyntaxError) and error.filename == path:
        return error.lineno or 0, f"SyntaxError: {error.msg}"
    lines = [
        frame.lineno or 0 for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
    ]
    return lines[-1] if lines else 0, _one_line(f"{type(error).__name__}: {error}")


def _answer(request: str, path: str) -> str:
    number, *inputs = map(int, request.split())
    asked = _instructions[number]
    try:
        returned = asked.function(*inputs[: asked.inputs])
        results = returned if isinstance(returned, (tuple, list)) else [returned]
        if len(results) != asked.results:
            return f"!its function returned {len(results)} results, not {asked.results}"
        return " ".join(str(operator.index(result) & 0xFFFFFFFF) for result in results)
    except (Exception, SystemExit) as error:
        line, message = _explain(error, path)
        return f"!{message}" + (f" ({os.path.basename(path)}:{line})" if line else "")


def _load(path: str) -> str:
    sys.path.insert(0, os.path.dirname(path))
    try:
        runpy.run_path(path)
    except (Exception, SystemExit) as error:
        return "!{}\t{}".format(*_explain(error, path))
    if not _instructions:
        return "!0\tthis plug-in adds no instruction: put @instruction(...) before a function"
    return "".join(f"{each.listing}\n" for each in _instructions)


def _end_with_tilevm(socket: int) -> None:
    """Even a function that never returns must not outlive the run."""
    watch = select.poll()
    watch.register(socket, select.POLLHUP)
    watch.poll()
    os._exit(0)


def _serve(path: str) -> None:
    if os.fork() != 0:
        os._exit(0)
    # Ctrl-C is for tilevm, whose debugger may go on afterwards.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    socket = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_tilevm, args=(socket,), daemon=True).start()

    def send(line: str) -> None:
        sys.stdout.flush()
        os.write(socket, f"{line}\n".encode(errors="replace"))

    send(_load(path))
    with open(socket, encoding="ascii", closefd=False) as requests:
        for request in requests:
            send(_answer(request, path))


if __name__ == "__main__":
    sys.modules["tilevm_plugin"] = sys.modules["__main__"]
    _serve(sys.argv[1])
