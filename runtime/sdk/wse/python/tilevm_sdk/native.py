"""The calls into libtilevm.so, and the exceptions that they raise."""

from tilevm_ffi import Caller


class UsageError(RuntimeError):
    """A request cannot be met."""


class Fault(RuntimeError):
    """The wafer's program faulted, deadlocked, failed a checker or reached a limit."""


call = Caller(UsageError, Fault)
