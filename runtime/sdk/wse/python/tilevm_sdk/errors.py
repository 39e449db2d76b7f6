"""Errors, and the exit status of a script that does not catch them."""

from __future__ import annotations

import os
import sys
import traceback
from pathlib import Path
from types import TracebackType

from .native import Fault, UsageError

__all__ = ["Fault", "UsageError", "refuse", "warn"]

_OWN_FOLDER = str(Path(__file__).parent.parent) + os.sep
_warnings_given: set[tuple[str, str]] = set()


def _users_line(frames: traceback.StackSummary) -> str:
    outside = [frame for frame in frames if not frame.filename.startswith(_OWN_FOLDER)]
    return f"{outside[-1].filename}:{outside[-1].lineno}: " if outside else ""


def refuse(message: str) -> UsageError:
    """An error at the line of the host program that made the request."""
    return UsageError(f"{_users_line(traceback.extract_stack())}error: {message}")


def warn(message: str, notes: str = "", subject: str | None = None) -> None:
    """Prints a warning once for each line of the host program. Those with one `subject` count as the same."""
    place = _users_line(traceback.extract_stack())
    key = place, subject or message
    if key not in _warnings_given:
        _warnings_given.add(key)
        sys.stderr.write(f"{place}warning: {message}\n{notes}")


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if not isinstance(error, (Fault, UsageError)):
        _previous_report(kind, error, trace)
        return
    sys.stdout.flush()
    print(str(error).rstrip(), file=sys.stderr)
    place = _users_line(traceback.extract_tb(trace))
    if not str(error).startswith(place):
        print(f"{place}note: the host program was here", file=sys.stderr)
    # An interactive session goes on. A script ends with tilevm's status for a guest's fault, or for bad
    # input.
    if not sys.flags.inspect and not hasattr(sys, "ps1"):
        sys.exit(3 if isinstance(error, Fault) else 2)


_previous_report = sys.excepthook
sys.excepthook = _report
