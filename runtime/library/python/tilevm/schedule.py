"""How a domain is cut into blocks of threads. docs/schedules.md is the manual."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Optional

from ._calls import UsageError, call


class Axis(NamedTuple):
    name: str
    extent: int


class Threads(NamedTuple):
    """A block's size along each axis. A domain ignores the sizes for axes that it lacks."""

    x: int = 256
    y: int = 4
    z: int = 1


class GridAxis(NamedTuple):
    name: str
    extent: int
    threads: int
    blocks: int


def _size(value: int) -> int:
    if not 0 <= operator.index(value) < 2**64:
        raise UsageError(f"{value} cannot be the size of an axis or a block")
    return int(value)


def _sizes(threads: Threads) -> Threads:
    if not isinstance(threads, Sequence) or len(threads) > len(Threads._fields):
        raise UsageError(f"{threads!r} is not a block's sizes: write Threads(8) or Threads(8, 4)")
    return Threads(*map(_size, threads))


class Grid:
    """A domain cut into blocks. The domain maps names to extents, the fastest axis first."""

    def __init__(self, domain: Mapping[str, int], threads: Threads) -> None:
        axes = [Axis(name, _size(extent)) for name, extent in domain.items()]
        self.threads = _sizes(threads)
        if message := call("grid.error", axes, self.threads):
            raise UsageError(message)
        self.axes = tuple(
            GridAxis(name, extent, size, -(-extent // size))
            for (name, extent), size in zip(axes, self.threads)
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """That of a numpy array over the domain, where the fastest axis comes last."""
        return tuple(axis.extent for axis in reversed(self.axes))

    @property
    def points(self) -> int:
        return math.prod(self.shape)

    @property
    def blocks(self) -> int:
        return math.prod(axis.blocks for axis in self.axes)

    @property
    def threads_per_block(self) -> int:
        return math.prod(axis.threads for axis in self.axes)

    def __repr__(self) -> str:
        return f"Grid({({axis.name: axis.extent for axis in self.axes})}, {self.threads})"


@dataclass(frozen=True)
class LayerRequest:
    """What a layer is asked. `next()` gives the choice of the layers below."""

    axes: tuple[Axis, ...]
    next: Callable[[], Grid]

    def use(self, threads: Threads) -> Grid:
        return Grid(dict(self.axes), threads)


# A layer that returns None is passed over.
Layer = Callable[[LayerRequest], Optional[Grid]]


@dataclass(frozen=True)
class UseThreads:
    """The layer that fixes the threads, for every rank."""

    threads: Threads

    def __post_init__(self) -> None:
        _sizes(self.threads)

    def __call__(self, request: LayerRequest) -> Grid:
        return request.use(self.threads)


class Schedule:
    """Chooses a block's size for a domain: the first layer that answers decides, or else the base sizes."""

    def __init__(self, base: Threads = Threads()) -> None:
        self._base = base
        self._layers: tuple[Layer, ...] = ()

    def with_layers(self, first: Layer, *others: Layer) -> "Schedule":
        """This schedule with more layers on top, of which the first listed is asked first."""
        extended = Schedule(self._base)
        extended._layers = (first, *others, *self._layers)
        return extended

    def plan(self, domain: Mapping[str, int]) -> Grid:
        axes = tuple(Axis(axis.name, axis.extent) for axis in Grid(domain, Threads(1, 1, 1)).axes)
        return self._plan_from(0, axes)

    def _plan_from(self, position: int, axes: tuple[Axis, ...]) -> Grid:
        if position == len(self._layers):
            return Grid(dict(axes), self._base)
        request = LayerRequest(axes, lambda: self._plan_from(position + 1, axes))
        answer = self._layers[position](request)
        if answer is not None and not isinstance(answer, Grid):
            raise TypeError(f"a layer returns request.use(threads), request.next() or None, not {answer!r}")
        return answer or request.next()


def stack(first: Layer, *others: Layer) -> Schedule:
    """Layers on the default base."""
    return Schedule().with_layers(first, *others)
