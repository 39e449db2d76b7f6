"""Builds and runs programs for the IPU, the DPU and the wafer. docs/library.md is the manual."""

from ._calls import GuestFault, UsageError
from .device import Cost, Device, Executed, SymbolInfo, ThreadCost
from .kernel import Kernel
from .schedule import Axis, Grid, GridAxis, Layer, LayerRequest, Schedule, Threads, UseThreads, stack

__all__ = [
    "Axis", "Cost", "Device", "Executed", "Grid", "GridAxis", "GuestFault", "Kernel", "Layer", "LayerRequest",
    "Schedule", "SymbolInfo", "ThreadCost", "Threads", "UsageError", "UseThreads", "stack",
]
