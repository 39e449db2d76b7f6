"""The calls into libtilevm.so, and the exceptions that they raise."""

import operator

from tilevm_ffi import Caller


class UsageError(RuntimeError):
    """A build failed, or a request cannot be met."""

    __module__ = "tilevm"


class GuestFault(RuntimeError):
    """The program faulted, deadlocked, failed a checker or reached a limit."""

    __module__ = "tilevm"


call = Caller(UsageError, GuestFault)


def unsigned(name: str, value: int) -> int:
    """The value of the keyword `name`, if it fits in 32 bits."""
    if not 0 <= operator.index(value) < 2**32:
        raise UsageError(f"{name}={value} is out of range")
    return int(value)
