"""What a program is compiled for and runs on."""

from __future__ import annotations

import enum
import os
from dataclasses import dataclass, field

from .errors import refuse


class SdkTarget(enum.IntEnum):
    WSE2 = 0
    WSE3 = 1


class FP16TYPE(enum.IntEnum):
    F16 = 0
    BF16 = 1
    CB16 = 2


@dataclass
class SimfabConfig:
    """Threads and traces are set through TILEVM_OPTIONS, and symbols can be read without a core file."""

    num_threads: int = 16
    suppress_trace: bool = False
    dump_core: bool = False
    core_path: str | os.PathLike[str] | None = None


@dataclass
class SdkExecutionPlatform:
    config: SimfabConfig = field(default_factory=SimfabConfig)
    target: SdkTarget = SdkTarget.WSE3

    def is_simulation(self) -> bool:
        return True

    def is_system(self) -> bool:
        return False


def require_emulator(cmaddr: str | None) -> None:
    if cmaddr:
        raise refuse(f"tilevm cannot reach a real system at '{cmaddr}'; leave the address out to emulate one")


def get_simulator(config: SimfabConfig | None = None,
                  target: SdkTarget = SdkTarget.WSE3) -> SdkExecutionPlatform:
    return SdkExecutionPlatform(config or SimfabConfig(), target)


def get_platform(addr: str | None = None, config: SimfabConfig | None = None,
                 target: SdkTarget = SdkTarget.WSE3, *, cmaddr: str | None = None) -> SdkExecutionPlatform:
    require_emulator(addr or cmaddr)
    return get_simulator(config, target)


def get_system(addr: str) -> SdkExecutionPlatform:
    return get_platform(addr)
